import { groupBy } from "../../base/index.ts";
import type { Memo } from "../../compiler/cache/index.ts";
import type { BranchFiles } from "../../compiler/model/index.ts";

// Each app has a folder at the top of a branch, and a change touches few of them. So the files are handled a folder at
// a time. With a memo, a folder that has not changed is the very same map, and nothing is worked out for it again.

/** A branch's files by `topFolder`. Each keeps its whole path. */
export type Folders<Files extends BranchFiles = BranchFiles> = ReadonlyMap<string, Files>;

export type StoredFiles = ReadonlyMap<string, Uint8Array>;

/** For a file at the root, that is its own name. */
export function topFolder(path: string): string {
  const end = path.indexOf("/");
  return end < 0 ? path : path.slice(0, end);
}

export function foldersOf(files: StoredFiles, memo: Memo): Folders<StoredFiles> {
  return memo.call(sortIntoFolders, files, memo);
}

function sortIntoFolders(files: StoredFiles, memo: Memo): Folders<StoredFiles> {
  const folders = new Map<string, StoredFiles>();
  for (const [name, paths] of groupBy(files.keys(), topFolder)) {
    const contents = paths.map((path) => files.get(path) as Uint8Array);
    folders.set(name, memo.call(folderWith, contents, paths));
  }
  return folders;
}

function folderWith(contents: readonly Uint8Array[], paths: readonly string[]): StoredFiles {
  return new Map(paths.map((path, index) => [path, contents[index] as Uint8Array]));
}

export function allFilesOf(folders: Folders): BranchFiles {
  return new Map([...folders.values()].flatMap((files) => [...files]));
}
