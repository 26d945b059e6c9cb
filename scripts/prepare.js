import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));

/** Runs npm in the project's root, and ends this process if that fails. */
export function npm(...args) {
  const { status } = spawnSync("npm", args, {
    cwd: ROOT,
    stdio: "inherit",
    shell: process.platform === "win32",
  });
  if (status !== 0) process.exit(status ?? 1);
}

/** Makes a fresh clone ready to run. It needs nothing but Node. */
export function installAndBuild() {
  if (modifiedAt("node_modules/.package-lock.json") < modifiedAt("package-lock.json")) {
    npm("ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund");
  }
  npm("run", "--silent", "build");
}

function modifiedAt(path) {
  return statSync(ROOT + path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}
