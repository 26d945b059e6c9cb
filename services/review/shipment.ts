import { type PlannedUpdate, topFolder } from "../branch/index.ts";
import type { Render } from "../compiler/index.ts";
import {
  identityKey,
  type PublishedObject,
  type RenderedObject,
  valuesEqual,
} from "../compiler/model/index.ts";
import { fromBranch, withObjects } from "./baseline.ts";
import { type Match, matchObjects } from "./diff/match.ts";
import type { Merge } from "./render-pair.ts";

/**
 * How a change's own diff relates to what its merge publishes. Usually they are the same. They differ when the
 * deploy branch does not hold the base, because earlier merges were stopped or someone edited it, and when this
 * merge is stopped in whole or in part.
 *
 * The parts add up: `along` takes the branch to where the change's own diff starts, and that diff, less what is
 * `stopped` or `published`, takes it to what the merge publishes.
 */
export interface Shipment {
  /** The deploy branch now. An object that stays is the very one that the merge would publish. */
  readonly branch: Render;
  /** Those of its objects that were read from the branch, if any of them will be shown. */
  readonly standIns: readonly RenderedObject[];
  /** What the merge publishes. */
  readonly published: Render;
  /** Every difference between those two. */
  readonly all: readonly Match[];
  /** Changes that this one does not make, but that its merge publishes. */
  readonly along: readonly Match[];
  /** Of the change's own diff, what the merge does not publish, and what the branch has already. */
  readonly undelivered: ReadonlyMap<Match, "stopped" | "published">;
}

/** Undefined if the merge publishes nothing at all. */
export function shipmentOf(own: readonly Match[], { plan, branch }: Merge): Shipment | undefined {
  if (!plan.update) return undefined;
  const published = plan.update.render;
  // Most apps have no part in the change or in the update, and their objects need no look.
  const apps = new Set([
    ...[...plan.update.write.keys(), ...plan.update.remove].map(topFolder),
    ...own.flatMap(({ before, after }) => [before?.app, after?.app]),
  ]);
  const isInvolved = ({ app }: { readonly app: string }): boolean => apps.has(app);
  const next = published.objects.filter(isInvolved);
  const { staying, standIns } = objectsOfBranch(branch?.objects.filter(isInvolved) ?? [], next, plan.update);
  const objects = [...staying, ...standIns];
  const all = matchObjects(objects, next);
  const shippedKeys = new Set(all.flatMap(keysOf));
  const publishedByKey = byKey(next, new Set([...shippedKeys, ...own.flatMap(keysOf)]));

  const undelivered = new Map<Match, "stopped" | "published">();
  // Each object that ships, as it is before the change's own diff applies to it.
  const starts = new Map([...publishedByKey].filter(([key]) => shippedKeys.has(key)));
  for (const match of own) {
    const keys = keysOf(match);
    if (!isResultOf(match, publishedByKey)) undelivered.set(match, "stopped");
    else if (!keys.some((key) => shippedKeys.has(key))) undelivered.set(match, "published");
    else {
      for (const key of keys) starts.delete(key);
      for (const key of keys) shippedKeys.add(key);
      if (match.before) starts.set(identityKey(match.before.address), match.before);
    }
  }
  const along = matchObjects([...byKey(objects, shippedKeys).values()], [...starts.values()]);
  const onBranch = [...published.objects.filter((object) => !isInvolved(object)), ...objects];
  return {
    branch: withObjects(published, onBranch, branch),
    standIns: along.length > 0 ? standIns : [],
    published,
    all,
    along,
    undelivered,
  };
}

/** Only the files that the update changes are parsed. For the others, the objects of `next` stand. */
function objectsOfBranch(
  onBranch: readonly PublishedObject[],
  next: readonly RenderedObject[],
  { render, write, remove }: PlannedUpdate,
): Record<"staying" | "standIns", RenderedObject[]> {
  const removed = new Set(remove);
  const isChanged = ({ file }: PublishedObject): boolean => write.has(file) || removed.has(file);
  const unchanged = onBranch
    .filter((object) => !isChanged(object))
    .map(({ address }) => identityKey(address));
  return {
    staying: [...byKey(next, new Set(unchanged)).values()],
    standIns: fromBranch(onBranch.filter(isChanged), render),
  };
}

/** Whether the publication has what this change made of the object, and no longer has what it took away. */
function isResultOf({ before, after }: Match, published: ReadonlyMap<string, RenderedObject>): boolean {
  const key = after && identityKey(after.address);
  const oldKey = before && identityKey(before.address);
  if (oldKey !== undefined && oldKey !== key && published.has(oldKey)) return false;
  if (!after) return true;
  const result = published.get(key as string);
  return result?.app === after.app && valuesEqual(result.manifest, after.manifest);
}

function keysOf({ before, after }: Match): string[] {
  return [before, after].flatMap((object) => (object ? identityKey(object.address) : []));
}

function byKey(objects: readonly RenderedObject[], keys: ReadonlySet<string>): Map<string, RenderedObject> {
  if (keys.size === 0) return new Map();
  const entries = objects.map((object) => [identityKey(object.address), object] as const);
  return new Map(entries.filter(([key]) => keys.has(key)));
}
