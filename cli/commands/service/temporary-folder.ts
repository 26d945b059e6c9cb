import { spawn } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Its input ends when the process that started it does. It retries, since a git command may still be writing. */
const REMOVE_WHEN_ORPHANED = `process.stdin.resume().on("end", () =>
  require("node:fs").rmSync(process.argv[1], { recursive: true, force: true, maxRetries: 5 }));`;

/**
 * Runs work in a folder that is removed afterwards, even if this process is killed. A second process sees to
 * that. A signal handler would miss SIGKILL, and would make Ctrl-C wait for the end of a render.
 */
export async function inTemporaryFolder(work: (folder: string) => Promise<void>): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), "preapply-"));
  const remover = spawn(process.execPath, ["--eval", REMOVE_WHEN_ORPHANED, folder], {
    env: {},
    stdio: ["pipe", "ignore", "ignore"],
    // Ctrl-C goes to a whole process group.
    detached: true,
    windowsHide: true,
  });
  // If it cannot start, only a killed process leaves the folder behind.
  remover.on("error", () => {});
  try {
    await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true }).finally(() => remover.kill());
  }
}
