import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export type Files = Readonly<Record<string, string>>;

const scratch = mkdtempSync(join(tmpdir(), "preapply-bench-"));

export function readWorkload(path: string): string {
  return readFileSync(new URL(`../workloads/${path}`, import.meta.url), "utf8");
}

export function folderWith(name: string, files: Files = {}): string {
  const folder = mkdtempSync(join(scratch, `${name}-`));
  writeFiles(folder, files);
  return folder;
}

export function writeFiles(folder: string, files: Files): void {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}

export function cleanUp({ keep }: { readonly keep: boolean }): void {
  if (keep) console.error(`The workloads are in ${scratch}.`);
  else rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
}
