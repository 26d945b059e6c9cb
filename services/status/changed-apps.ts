import { Buffer } from "node:buffer";
import { groupBy } from "../base/index.ts";
import { type BranchPublication, type PlannedUpdate, topFolder } from "../branch/index.ts";
import { describeImageChanges, imagesInFiles } from "./images.ts";

/** An app whose folder a publication changes. */
export interface ChangedApp {
  readonly app: string;
  /** `restored`: it gets back the files of the last publication, after an edit by hand. */
  readonly action: "added" | "changed" | "removed" | "restored";
  /** As `describeImageChanges` gives them. Empty for an app that no message has room for. */
  readonly images: readonly string[];
}

export const MOST_DESCRIBED_APPS = 50;

/** Sorted by name. `onBranch` has the files that the update is made to, and `previous` is the last publication. */
export function changedApps(
  { write, remove, render }: PlannedUpdate,
  previous: BranchPublication | undefined,
  onBranch: ReadonlyMap<string, Uint8Array>,
): ChangedApp[] {
  const [before, after] = [new Set(previous?.apps), new Set(render.apps)];
  const pathsByFolder = groupBy([...write.keys(), ...remove], topFolder);
  const apps = [...pathsByFolder.keys()].filter((app) => before.has(app) || after.has(app)).sort();

  function isAsPublished(path: string): boolean {
    const [old, next] = [previous?.contents.get(path), write.get(path)];
    return old && next !== undefined ? Buffer.from(next).equals(old) : !old && next === undefined;
  }

  return apps.map((app, index) => {
    if (!after.has(app)) return { app, action: "removed", images: [] };
    const paths = pathsByFolder.get(app) ?? [];
    const imagesIn = (files: ReadonlyMap<string, string | Uint8Array>): string[] =>
      imagesInFiles(paths.map((path) => [path, files.get(path) ?? ""]));
    const images =
      index < MOST_DESCRIBED_APPS ? describeImageChanges(imagesIn(onBranch), imagesIn(write)) : [];
    if (!before.has(app)) return { app, action: "added", images };
    return { app, action: paths.every(isAsPublished) ? "restored" : "changed", images };
  });
}
