import { buffer } from "node:stream/consumers";
import { run } from "./run.ts";

// A reader such as `head` may close the pipe early, which is no failure of ours.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

process.exitCode = await run(process.argv.slice(2), {
  cwd: process.cwd(),
  env: process.env,
  isInteractive: {
    get stdin(): boolean {
      return process.stdin.isTTY === true;
    },
    stdout: process.stdout.isTTY === true,
    stderr: process.stderr.isTTY === true,
  },
  readStdin: () => buffer(process.stdin),
  out: (data) => process.stdout.write(data),
  err: (text) => process.stderr.write(text),
});
