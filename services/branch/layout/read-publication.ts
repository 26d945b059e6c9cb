import { concatMap } from "../../base/index.ts";
import { Memo } from "../../compiler/cache/index.ts";
import { Diagnostics } from "../../compiler/diagnostics/index.ts";
import { readObjects } from "../../compiler/kubernetes/index.ts";
import {
  addressOf,
  DEFAULT_LIMITS,
  deleteIn,
  identityKey,
  LOCK_FILE,
  mapAt,
  type Publication,
  type PublishedObject,
  REPAIR_HINT,
  setIn,
  type ValueMap,
} from "../../compiler/model/index.ts";
import { foldersOf, type StoredFiles } from "./folders.ts";
import { type AppLock, type LockEntry, type RootLock, readAppLock, readRootLock } from "./read-lock.ts";

export interface BranchPublication extends Publication {
  /** Every path that preapply owns on the branch, the lock files included. */
  readonly files: ReadonlySet<string>;
  /** Every file of the branch. */
  readonly contents: ReadonlyMap<string, Uint8Array>;
}

/**
 * What a deploy branch holds. Gives undefined if it has no root lock, and, with errors, if a lock is
 * broken. Only the lock files are read at once. With the `memo` of an earlier call, a folder whose files are the
 * very same arrays gives the very same objects.
 */
export function readPublication(
  files: StoredFiles,
  diagnostics: Diagnostics,
  memo = new Memo(),
): BranchPublication | undefined {
  const locks = readLocks(files, diagnostics, memo);
  if (!locks) return undefined;
  const folders = foldersOf(files, memo);
  const objects = concatMap(locks.apps, ({ app, lock }) =>
    memo.call(publishedObjects, folders.get(app) as StoredFiles, app, lock, memo),
  );
  const uses = new Map(
    locks.apps.filter(({ lock }) => lock.uses.length > 0).map(({ app, lock }) => [app, lock.uses]),
  );
  const { apps, protect, spentConsents, records, remotes } = locks.root;
  const owned = pathsIn(locks, memo);
  return { apps, objects, protect, spentConsents, uses, records, remotes, files: owned, contents: files };
}

/** The `files` of that publication, for a caller that has read only the lock files so far. */
export function ownedPaths(lockFiles: StoredFiles, memo: Memo): ReadonlySet<string> | undefined {
  const locks = readLocks(lockFiles, new Diagnostics(), memo);
  return locks && pathsIn(locks, memo);
}

interface Locks {
  readonly root: RootLock;
  readonly apps: readonly { readonly app: string; readonly lock: AppLock }[];
}

function readLocks(files: StoredFiles, diagnostics: Diagnostics, memo: Memo): Locks | undefined {
  const bytes = files.get(LOCK_FILE);
  const root = bytes && readRootLock({ path: LOCK_FILE, bytes }, diagnostics);
  if (!root) return undefined;

  const apps = root.apps.flatMap((app) => {
    const path = `${app}/${LOCK_FILE}`;
    const bytes = files.get(path);
    if (!bytes) reportMissingLock(path, diagnostics);
    const read = bytes && memo.call(readAppLock, bytes, path);
    diagnostics.addAll(read?.diagnostics ?? []);
    return read?.lock ? { app, lock: read.lock } : [];
  });
  return apps.length === root.apps.length ? { root, apps } : undefined;
}

function pathsIn({ root, apps }: Locks, memo: Memo): Set<string> {
  const ofApps = concatMap(apps, ({ app, lock }) => memo.call(pathsOfApp, lock, app));
  return new Set([LOCK_FILE, ...root.files, ...ofApps]);
}

function pathsOfApp({ files, objects }: AppLock, app: string): string[] {
  return [LOCK_FILE, ...files, ...objects.map(({ file }) => file)].map((name) => `${app}/${name}`);
}

function publishedObjects(folder: StoredFiles, app: string, lock: AppLock, memo: Memo): PublishedObject[] {
  return lock.objects.map((entry) => publishedObject(app, entry, folder, memo));
}

function reportMissingLock(path: string, diagnostics: Diagnostics): void {
  const message = `${path} is missing from the deploy branch, though the root lock lists its app.`;
  diagnostics.error({ code: "invalid-lock", message, hint: REPAIR_HINT });
}

function publishedObject(app: string, entry: LockEntry, files: StoredFiles, memo: Memo): PublishedObject {
  const { address, form, component, node } = entry;
  const file = `${app}/${entry.file}`;
  const bytes = (): Uint8Array | undefined => files.get(file);
  function read(): PublishedManifests | undefined {
    const content = bytes();
    return content && memo.call(readManifests, entry, file, content, memo);
  }
  return {
    app,
    address,
    form,
    component,
    node,
    file,
    bytes,
    manifest: () => read()?.authored,
    applied: () => read()?.applied,
  };
}

interface PublishedManifests {
  readonly applied: ValueMap;
  readonly authored: ValueMap;
}

function readManifests(
  entry: LockEntry,
  path: string,
  bytes: Uint8Array,
  memo: Memo,
): PublishedManifests | undefined {
  const key = identityKey(entry.address);
  // A SOPS file holds several objects, and is parsed once for them all.
  const applied = memo
    .call(manifestsIn, bytes, path)
    .find((object) => identityKey(addressOf(object)) === key);
  return applied && { applied, authored: withoutOrdering(applied, entry.beforeOrdering) };
}

/** The objects in a file of a branch. A broken file has none. */
export function manifestsIn(bytes: Uint8Array, path: string): ValueMap[] {
  return readObjects({ path, bytes }, DEFAULT_LIMITS).objects.map(({ value }) => value);
}

function withoutOrdering(published: ValueMap, beforeOrdering: ValueMap): ValueMap {
  let manifest = published;
  for (const [key, value] of beforeOrdering) {
    const path = ["metadata", "annotations", key];
    manifest = value === null ? deleteIn(manifest, path) : setIn(manifest, path, value);
  }
  const isEmptied = manifest !== published && mapAt(manifest, "metadata", "annotations")?.size === 0;
  return isEmptied ? deleteIn(manifest, ["metadata", "annotations"]) : manifest;
}
