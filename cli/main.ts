import { run } from "./run.ts";
import type { Terminal } from "./terminal.ts";

const terminal: Terminal = {
  cwd: process.cwd(),
  env: process.env,
  isInteractive: {
    get stdin(): boolean {
      return process.stdin.isTTY === true;
    },
    stdout: process.stdout.isTTY === true,
    stderr: process.stderr.isTTY === true,
  },
  readStdin: async () => Buffer.concat(await process.stdin.toArray()),
  out: (data) => process.stdout.write(data),
  err: (text) => process.stderr.write(text),
};

// A reader such as `head` may close the pipe early, which is no failure of ours.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

void run(process.argv.slice(2), terminal).then((status) => {
  // Once all output is written there is no need to wait while Node frees its heap.
  process.once("beforeExit", () => process.exit(status));
});
