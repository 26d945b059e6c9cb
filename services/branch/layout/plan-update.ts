import { concatMap, listSome } from "../../base/index.ts";
import { Memo } from "../../compiler/cache/index.ts";
import type { Diagnostics } from "../../compiler/diagnostics/index.ts";
import {
  addressOf,
  type BranchFiles,
  identityKey,
  KUSTOMIZATION_FILE,
  LOCK_FILE,
} from "../../compiler/model/index.ts";
import { allFilesOf, type Folders, foldersOf, type StoredFiles, topFolder } from "./folders.ts";
import { type BranchPublication, manifestsIn } from "./read-publication.ts";

export interface BranchUpdate {
  /** Every file that the branch or folder has now. Content is read only when there is no publication. */
  readonly existing: ReadonlyMap<string, Uint8Array>;
  /** What `readPublication` found in `existing`. */
  readonly previous: BranchPublication | undefined;
  readonly next: Folders;
  /** Whether the user has agreed that we take over files that no lock lists. */
  readonly adopt: boolean;
}

/** All other files stay as they are. */
export interface FileChanges {
  readonly remove: readonly string[];
  /** The files that are new or different. */
  readonly write: BranchFiles;
}

/**
 * What makes the branch hold `next`. Gives undefined, with an error, if that would take over a branch or a file
 * that is not ours. With the `memo` of an earlier call, the very same two folders are not compared again.
 */
export function planUpdate(
  update: BranchUpdate,
  diagnostics: Diagnostics,
  memo = new Memo(),
): FileChanges | undefined {
  const { existing, previous, next, adopt } = update;
  const { foreign, stale, write } = compareFiles(update, memo);
  const manifests = previous ? new Map<string, string[]>() : findManifests(foreign, existing);
  const inTheWay = findInTheWay(foreign, next);

  if (!adopt && manifests.size > 0) {
    diagnostics.error({
      code: "branch-not-ours",
      message: `The branch has manifests but no ${LOCK_FILE}, so something else writes it: ${listSome([...manifests.keys()])}.`,
      hint: "Choose another branch, or take this one over with `preapply publish --adopt`.",
    });
    return undefined;
  }
  if (!adopt && inTheWay.length > 0) {
    diagnostics.error({
      code: "file-not-ours",
      message: `The render would replace files that preapply did not write: ${listSome(inTheWay)}.`,
      hint: "Remove them from the branch, or take them over with `preapply publish --adopt`.",
    });
    return undefined;
  }

  const superseded = findSuperseded(manifests, next, diagnostics);
  const adopted = [...inTheWay, ...superseded].filter((path) => !hasFile(next, path));
  return { remove: [...new Set([...stale, ...adopted])].sort(), write };
}

interface Comparison {
  /** Files that are not ours. */
  readonly foreign: readonly string[];
  /** Ours, but no longer wanted. */
  readonly stale: readonly string[];
  readonly write: BranchFiles;
}

function compareFiles({ existing, previous, next }: BranchUpdate, memo: Memo): Comparison {
  const folders = foldersOf(existing, memo);
  const compared = [...folders].map(([name, files]) => memo.call(compareFolder, files, next.get(name)));
  const added = concatMap(next, ([name, files]) => (folders.has(name) ? [] : [...files]));
  return {
    foreign: memo.call(pathsMissingFrom, existing, previous?.files),
    stale: concatMap(compared, ({ unwanted }) => unwanted).filter((path) => previous?.files.has(path)),
    write: new Map([...concatMap(compared, ({ differing }) => differing), ...added]),
  };
}

function compareFolder(
  existing: StoredFiles,
  next: BranchFiles | undefined,
): { unwanted: string[]; differing: [path: string, content: string | Uint8Array][] } {
  const differing = [...(next ?? [])].filter(([path, content]) => {
    const bytes = existing.get(path);
    return !bytes || !Buffer.from(content).equals(bytes);
  });
  return { unwanted: pathsMissingFrom(existing, next), differing };
}

function pathsMissingFrom(files: StoredFiles, other: { has(path: string): boolean } | undefined): string[] {
  return [...files.keys()].filter((path) => !other?.has(path));
}

/** Hidden folders hold settings, such as CI workflows. */
export function mayHoldManifests(path: string): boolean {
  return /\.(?:ya?ml|json)$/.test(path) && !/(?:^|\/)\.[^/]*\//.test(path);
}

/** The identity keys in each file that has some. */
function findManifests(paths: readonly string[], files: BranchFiles): Map<string, string[]> {
  const manifests = new Map<string, string[]>();
  for (const path of paths) {
    if (!mayHoldManifests(path)) continue;
    const content = files.get(path) ?? "";
    const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
    const keys = manifestsIn(bytes, path).map(addressOf).map(identityKey);
    if (keys.length > 0) manifests.set(path, keys);
  }
  return manifests;
}

/** Files at one of our paths, where we need a folder, or inside a folder that has the name of our file. */
function findInTheWay(foreign: readonly string[], next: Folders): string[] {
  return foreign.filter((path) => {
    const firstTwoSteps = path.split("/", 2).join("/");
    return next.has(path) || hasFile(next, firstTwoSteps) || hasFile(next, topFolder(path));
  });
}

/**
 * An adopted file in an app's folder goes if we now publish all its objects: a consumer would otherwise
 * see each twice. Any other stays, since deleting it would prune its objects.
 */
function findSuperseded(
  manifests: ReadonlyMap<string, readonly string[]>,
  folders: Folders,
  diagnostics: Diagnostics,
): string[] {
  if (manifests.size === 0) return [];
  const next = allFilesOf(folders);
  const published = new Set([...findManifests([...next.keys()], next).values()].flat());
  const superseded: string[] = [];
  const kept: string[] = [];
  for (const [path, keys] of manifests) {
    if (next.has(path)) continue;
    const isInApp = next.has(`${topFolder(path)}/${LOCK_FILE}`);
    (isInApp && keys.every((key) => published.has(key)) ? superseded : kept).push(path);
  }
  if (kept.length > 0) {
    diagnostics.warning({
      code: "unowned-manifests",
      message: `These manifests stay on the branch, and preapply will not update them: ${listSome(kept)}.`,
      hint: "Move their objects into the sources, then delete the files from the branch.",
    });
  }
  warnIfUnlisted(kept, next, diagnostics);
  return superseded;
}

/** Flux reads only what a folder's kustomization file lists, and ours lists only what we render. */
function warnIfUnlisted(kept: readonly string[], next: BranchFiles, diagnostics: Diagnostics): void {
  const unlisted = kept.filter((path) => next.has(`${topFolder(path)}/${KUSTOMIZATION_FILE}`));
  if (unlisted.length === 0) return;
  diagnostics.warning({
    code: "unlisted-manifests",
    message: `Flux will no longer read these manifests, so a Kustomization that applied them will prune their objects: ${listSome(unlisted)}.`,
    hint: "Suspend that Kustomization, or turn its pruning off, until the objects are in the sources.",
  });
}

function hasFile(folders: Folders, path: string): boolean {
  return folders.get(topFolder(path))?.has(path) ?? false;
}
