import { compareText } from "../../base/index.ts";
import { Memo } from "../../compiler/cache/index.ts";
import type { Render } from "../../compiler/index.ts";
import {
  type BranchFiles,
  FLUX_FOLDER,
  type InputFile,
  identityKey,
  isSafeSegment,
  KUSTOMIZATION_FILE,
  LOCK_FILE,
  objectFileName,
  type RenderedObject,
} from "../../compiler/model/index.ts";
import { YamlWriter } from "../../compiler/yaml/index.ts";
import { spentConsents } from "../guard/consent.ts";
import { fluxFileOf, fluxFiles, writeKustomization } from "./flux.ts";
import { allFilesOf, type Folders, foldersOf } from "./folders.ts";
import type { BranchPublication } from "./read-publication.ts";
import { type PlacedObject, writeAppLock, writeRootLock } from "./write-lock.ts";

/** The files of a deploy branch. The render must have its objects. A held app keeps its files of `previous`. */
export function layOut(render: Render, previous?: BranchPublication): BranchFiles {
  return allFilesOf(layOutFolders(render, previous));
}

/** The same by folder. With the `memo` of an earlier call, an app whose objects are the very same is not written again. */
export function layOutFolders(render: Render, previous?: BranchPublication, memo = new Memo()): Folders {
  const isForFlux = render.environment.ordering === "flux";
  const ofFlux = new Map<string, string | Uint8Array>(isForFlux ? fluxFiles(render, memo) : []);
  const folders = new Map<string, BranchFiles>(isForFlux ? [[FLUX_FOLDER, ofFlux]] : []);
  const objectsByApp = memo.groupByApp(render.objects);
  for (const app of render.apps) {
    if (!isSafeSegment(app)) throw new Error(`An app named ${JSON.stringify(app)} reached the layout.`);
    if (render.held.some((held) => held.app === app)) {
      folders.set(app, publishedFiles(previous, app, memo));
      // The health checks in its Flux Kustomization came from its sources too.
      const kustomization = publishedFiles(previous, FLUX_FOLDER, memo).get(fluxFileOf(app));
      if (kustomization && isForFlux) ofFlux.set(fluxFileOf(app), kustomization);
    } else {
      const objects = objectsByApp.get(app) ?? [];
      folders.set(app, memo.call(layOutApp, objects, app, isForFlux, render.uses.get(app) ?? []));
    }
  }
  // A held app is still made from the remote sources that it was published with.
  const kept = render.held.length > 0 ? previous?.remotes : undefined;
  const remotes = new Map([...(kept ?? []), ...(render.remotes ?? [])]);
  const lock = writeRootLock(render, [...ofFlux.keys()], spentConsents(render, previous), remotes);
  return folders.set(LOCK_FILE, new Map([[LOCK_FILE, lock]]));
}

function publishedFiles(previous: BranchPublication | undefined, folder: string, memo: Memo): BranchFiles {
  if (!previous) throw new Error("An app is held, but the layout was given no publication.");
  const files = foldersOf(previous.contents, memo).get(folder) ?? [];
  return new Map([...files].filter(([path]) => previous.files.has(path)));
}

function layOutApp(
  objects: readonly RenderedObject[],
  app: string,
  isForFlux: boolean,
  uses: readonly string[],
): BranchFiles {
  const writer = new YamlWriter();
  const files = new Map<string, string | Uint8Array>();
  const placed = placeObjects(objects);
  for (const { object, file } of placed) {
    files.set(`${app}/${file}`, object.encryptedFile?.bytes ?? writer.write(object.manifest));
  }
  if (isForFlux)
    files.set(`${app}/${KUSTOMIZATION_FILE}`, writeKustomization(placed.map(({ file }) => file)));
  return files.set(`${app}/${LOCK_FILE}`, writeAppLock(placed, isForFlux ? [KUSTOMIZATION_FILE] : [], uses));
}

/** Sorted by file, so that a change of wave does not reorder the lock. */
function placeObjects(objects: readonly RenderedObject[]): PlacedObject[] {
  const placed = objects.map((object) => ({ object, file: objectFileName(object.address) })).sort(byFile);
  return shareEncryptedFiles(placed.map(separateFromTwins)).sort(byFile);
}

function byFile(left: PlacedObject, right: PlacedObject): number {
  return (
    compareText(left.file, right.file) ||
    compareText(identityKey(left.object.address), identityKey(right.object.address))
  );
}

/** Two kinds of one group may differ only in case, which a file's name does not show. */
function separateFromTwins(placed: PlacedObject, index: number, all: readonly PlacedObject[]): PlacedObject {
  const { object, file } = placed;
  const hasTwin = all[index - 1]?.file === file || all[index + 1]?.file === file;
  return hasTwin ? { object, file: objectFileName(object.address, true) } : placed;
}

/** A SOPS file cannot be split, so it takes the name of the first of its objects. */
function shareEncryptedFiles(objects: readonly PlacedObject[]): PlacedObject[] {
  const names = new Map<InputFile["path"], string>();
  return objects.map((placed) => {
    const source = placed.object.encryptedFile?.path;
    if (source === undefined) return placed;
    const file = names.get(source) ?? placed.file;
    names.set(source, file);
    return { object: placed.object, file };
  });
}
