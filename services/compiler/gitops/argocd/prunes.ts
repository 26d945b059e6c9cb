import { Memo } from "../../cache/index.ts";
import {
  CLAIM,
  type Dependencies,
  findDependencies,
  isKind,
  podTemplateOf,
  SERVICE,
} from "../../kubernetes/index.ts";
import {
  getIn,
  identityKey,
  isHook,
  itemsAt,
  type PublishedObject,
  type RenderedObject,
} from "../../model/index.ts";
import { isPruneProtected } from "../pruning.ts";
import { appliedWave } from "./authored.ts";
import { gravestOf, type HealthRisk, healthRisks } from "./health.ts";
import { PRUNE_LAST, syncOptionsOf } from "./sync-options.ts";
import type { Waves } from "./waves.ts";

// How Argo CD prunes. A removed object keeps the wave and the options of its live copy. The waves of the removed
// objects are mirrored among themselves, so that the highest goes first, and each prune is then a part of that
// wave of the sync. The next wave starts when the object is gone. With `PruneLast=true` a prune comes after
// the last wave instead, and so makes the sync wait for that wave's health.

/**
 * The claims that need `PruneLast=true`. A claim is gone only when no pod has it, so its prune must not come
 * before the wave that updates or removes those pods. No other object gets the option, and nor does a claim
 * that can do without, since the wait for the last wave may never end.
 */
export function claimsToPruneLast({ links, at }: Dependencies, plan: Waves): Set<number> {
  const uses = links.filter(
    ({ before, after, reason }) =>
      isKind(at(before).address, CLAIM) &&
      (reason === "mount" || (reason === "need" && podTemplateOf(at(after).manifest))),
  );
  // Mirroring can move a prune to any earlier wave, so only the first is safe from it.
  const early = uses.filter(
    ({ before, after, reason }) =>
      plan.compare(before, after) !== 0 || (reason === "mount" && plan.waveAt(before) > plan.firstWave),
  );
  return new Set(early.map(({ before }) => before));
}

/** Far above any computed wave, so that a later render can tell it from one. */
const RAISED_WAVE = 1000;

/** An app's last wave, and those of its objects there that may never be healthy. */
export interface LastWave {
  readonly wave: number;
  readonly unhealthy: readonly RenderedObject[];
}

/**
 * The number that an app's last wave must take to remain the last, if its own is too low. When the end of a
 * chain is removed, its prune would otherwise follow that wave, and wait for its health. Later publications
 * keep the number, because Argo CD may skip this one, and never forgets an object that it must not prune.
 */
export function raisedLastWave(
  objects: readonly RenderedObject[],
  { wave, unhealthy }: LastWave,
  published: readonly PublishedObject[],
): number | undefined {
  const byKey = new Map(published.map((object) => [identityKey(object.address), object]));
  const [sample] = unhealthy.flatMap(({ address }) => byKey.get(identityKey(address)) ?? []);
  const sampleWave = appliedWave(sample?.applied() ?? new Map());
  let highest = sampleWave >= RAISED_WAVE ? sampleWave : wave;

  for (const { address } of objects) byKey.delete(identityKey(address));
  for (const removed of byKey.values()) {
    const manifest = removed.applied();
    if (manifest && !isHook(manifest)) highest = Math.max(highest, appliedWave(manifest));
  }
  return highest > wave ? Math.max(highest, RAISED_WAVE) : undefined;
}

/** A prune that can keep a sync from ending. */
export type BlockedPrune = { readonly pruned: RenderedObject } & (
  | { readonly cause: "health"; readonly risk: HealthRisk }
  | { readonly cause: "mounted"; readonly user: RenderedObject }
  | { readonly cause: "port"; readonly successor: RenderedObject }
);

/** What no wave can help in the sync that takes one app from `before` to `after`, both as published. */
export function findBlockedPrunes(
  before: readonly RenderedObject[],
  after: readonly RenderedObject[],
): BlockedPrune[] {
  const staying = new Map(after.map((object) => [identityKey(object.address), object]));
  const removed = before.filter(
    ({ address, manifest }) => !staying.has(identityKey(address)) && !isHook(manifest),
  );
  const waves = [...new Set(removed.map(({ manifest }) => appliedWave(manifest)))].sort((a, b) => a - b);

  /** The wave in which this sync updates or prunes an object. */
  function turnOf({ address, manifest }: RenderedObject): number {
    const current = staying.get(identityKey(address));
    if (current) return appliedWave(current.manifest);
    if (syncOptionsOf(manifest).includes(PRUNE_LAST)) return Infinity;
    return waves.at(-1 - waves.indexOf(appliedWave(manifest))) as number;
  }

  return removed.flatMap((pruned): BlockedPrune | BlockedPrune[] => {
    if (isPruneProtected(pruned.manifest, "argocd")) return [];
    const turn = turnOf(pruned);
    const successor = takersOfPorts(pruned, after).find((service) => turnOf(service) < turn);
    if (successor) return { pruned, cause: "port", successor };
    const user = mountersOf(pruned, before).find((workload) => turnOf(workload) > turn);
    if (user) return { pruned, cause: "mounted", user };
    const risk = turn === Infinity && gravestOf([...healthRisks(dependenciesOf(after)).values()]);
    return risk ? { pruned, cause: "health", risk } : [];
  });
}

function dependenciesOf(objects: readonly RenderedObject[]): Dependencies {
  return findDependencies(objects, new Memo());
}

function mountersOf(claim: RenderedObject, objects: readonly RenderedObject[]): RenderedObject[] {
  if (!isKind(claim.address, CLAIM)) return [];
  const { links, at } = dependenciesOf(objects);
  const mounts = links.filter(({ before, reason }) => reason === "mount" && at(before) === claim);
  return mounts.map(({ after }) => at(after)).filter(({ manifest }) => !isHook(manifest));
}

function takersOfPorts(service: RenderedObject, objects: readonly RenderedObject[]): RenderedObject[] {
  const freed = nodePortsOf(service);
  if (freed.length === 0) return [];
  return objects.filter((object) => nodePortsOf(object).some((port) => freed.includes(port)));
}

function nodePortsOf({ address, manifest }: RenderedObject): unknown[] {
  if (!isKind(address, SERVICE)) return [];
  return itemsAt(manifest, "spec", "ports")
    .map((port) => getIn(port, ["nodePort"]))
    .filter(Boolean);
}
