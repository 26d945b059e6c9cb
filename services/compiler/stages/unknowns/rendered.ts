import { concatMap } from "../../../base/index.ts";
import type { Memo } from "../../cache/index.ts";
import { identityKey, type RenderedObject } from "../../model/index.ts";
import type { Draft, ExpandedApp } from "../expand/index.ts";
import { Inventory } from "../expand/index.ts";
import { predecessors } from "./edges.ts";

type Replacements = ReadonlyMap<Draft, readonly Draft[]>;
type Before = (draft: Draft) => readonly Draft[];

const NO_KEYS: readonly string[] = [];

/** The objects to publish for the drafts, each with the keys of those that come before it. */
export function renderedObjects(
  drafts: readonly Draft[],
  apps: readonly ExpandedApp[],
  replacements: Replacements,
  before: Before,
  memo: Memo,
): RenderedObject[] {
  // An edge to an object that is read may lead elsewhere tomorrow, though the app has not changed.
  const readers = apps.filter(({ hasOutsideEdges }) => hasOutsideEdges);
  const entangled = new Set([...readers, ...replacements.keys()].map(({ app }) => app));
  return concatMap(memo.groupByApp(drafts), ([app, own]) =>
    entangled.has(app) ? objectsOfApp(own, replacements, before) : memo.call(objectsOfSelfContainedApp, own),
  );
}

/** With nothing replaced and no edge to another source, the rest of the environment has no bearing on it. */
function objectsOfSelfContainedApp(drafts: readonly Draft[]): RenderedObject[] {
  return objectsOfApp(drafts, new Map(), predecessors(drafts, new Inventory([], true)));
}

function objectsOfApp(
  drafts: readonly Draft[],
  replacements: Replacements,
  before: Before,
): RenderedObject[] {
  const published = (draft: Draft): readonly Draft[] => replacements.get(draft) ?? [draft];
  const keyLists = new Map<readonly Draft[], readonly string[]>();
  function keysBefore(draft: Draft): readonly string[] {
    const earlier = before(draft);
    if (earlier.length === 0) return NO_KEYS;
    if (earlier.length === 1) return published(earlier[0] as Draft).map(writtenKey);
    const keys = keyLists.get(earlier) ?? [...new Set(concatMap(earlier, published).map(writtenKey))];
    keyLists.set(earlier, keys);
    return keys;
  }
  if (replacements.size === 0) return drafts.map((draft) => asRendered(draft, keysBefore(draft)));

  const objects = new Map<Draft, RenderedObject>();
  for (const draft of drafts) {
    for (const object of published(draft)) {
      let dependsOn = keysBefore(draft);
      if (object.form === "residual") {
        // A residual Graph stands for several drafts, and comes after all that any of them came after.
        const merged = new Set([...(objects.get(object)?.dependsOn ?? []), ...dependsOn]);
        dependsOn = [...merged].filter((key) => key !== identityKey(object.address));
      }
      objects.set(object, asRendered(object, dependsOn));
    }
  }
  return [...objects.values()];
}

/** A draft's own key has `default` where it names no namespace. */
function writtenKey({ address, key }: Draft): string {
  return address.namespace !== "" && key !== undefined ? key : identityKey(address);
}

function asRendered(draft: Draft, dependsOn: readonly string[]): RenderedObject {
  const { app, address, form, component, node, value, origin, readyWhen, encryptedFile } = draft;
  return {
    app,
    address,
    form,
    component,
    node,
    manifest: value,
    origin,
    dependsOn,
    readyWhen,
    encryptedFile,
  };
}
