import { mkdirSync, readdirSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { layOutFolders, planUpdate, readPublication } from "../../../services/branch/index.ts";
import {
  Diagnostics,
  hasErrors,
  type ReportedDiagnostic,
} from "../../../services/compiler/diagnostics/index.ts";
import { foldersAbove, type Render, reportDiagnostics } from "../../../services/compiler/index.ts";
import { folderTree } from "../../../services/project/index.ts";
import { failure } from "../../exit.ts";

/** Updates a folder as `publish` would a branch: files of an earlier render are replaced, and others stay. */
export async function writeFolder(render: Render, folder: string): Promise<ReportedDiagnostic[]> {
  mkdirSync(folder, { recursive: true });
  const tree = folderTree(folder);
  const entries = await tree.list("");
  const next = layOutFolders(render);

  const links = new Set(entries.filter(({ type }) => type !== "file").map(({ path }) => path));
  const link = [...next.values()]
    .flatMap((files) => [...files.keys()])
    .flatMap((path) => [path, ...foldersAbove(path)])
    .find((path) => links.has(path));
  if (link !== undefined) {
    throw failure(`${join(folder, link)} is a symbolic link, which --out does not write through.`);
  }

  const diagnostics = new Diagnostics();
  const existing = await tree.read(entries.filter(({ type }) => type === "file").map(({ path }) => path));
  const previous = readPublication(existing, diagnostics);
  const update = hasErrors(diagnostics.all)
    ? undefined
    : planUpdate({ existing, previous, next, adopt: false }, diagnostics);
  if (!update) {
    const hint = "Give --out an empty folder, or one that an earlier render wrote.";
    return reportDiagnostics(
      diagnostics.all.map((diagnostic) => ({ ...diagnostic, hint })),
      [],
    );
  }

  for (const path of update.remove) rmSync(join(folder, path));
  for (const emptied of new Set(update.remove.map((path) => dirname(join(folder, path))))) {
    if (emptied !== folder && readdirSync(emptied).length === 0) rmdirSync(emptied);
  }
  for (const [path, content] of update.write) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return reportDiagnostics(diagnostics.all, []);
}
