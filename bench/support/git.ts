import { execFileSync } from "node:child_process";
import { type Files, folderWith, writeFiles } from "./files.ts";
import { VARIABLES } from "./programs.ts";

export function git(folder: string, args: readonly string[]): string {
  const options = { cwd: folder, env: VARIABLES, stdio: "pipe", maxBuffer: 2 ** 28 } as const;
  return execFileSync("git", args, options).toString().trimEnd();
}

/** A bare repository whose `main` holds these files, and a checkout of it. */
export function remoteWith(files: Files): { remote: string; checkout: string } {
  const [remote, checkout] = [folderWith("remote"), folderWith("checkout")];
  git(remote, ["init", "--bare", "--initial-branch=main"]);
  git(checkout, ["init", "--initial-branch=main"]);
  git(checkout, ["remote", "add", "origin", remote]);
  commit(checkout, files);
  git(checkout, ["push", "origin", "main"]);
  return { remote, checkout };
}

export function commit(checkout: string, files: Files): string {
  writeFiles(checkout, files);
  git(checkout, ["add", "--all"]);
  git(checkout, ["commit", "--quiet", "--message", "Change"]);
  return git(checkout, ["rev-parse", "HEAD"]);
}
