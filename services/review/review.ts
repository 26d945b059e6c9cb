import { createHash } from "node:crypto";
import { hasErrors } from "../compiler/model/diagnostic.ts";
import { identityKey } from "../compiler/model/identity.ts";
import type { Publication } from "../compiler/model/publication.ts";
import type { Render, RenderedObject } from "../compiler/model/render.ts";
import { valuesEqual } from "../compiler/model/value.ts";
import type { Action, EnvironmentReview, ObjectChange, Review } from "./model.ts";

/** One environment before and after. A side is absent if that revision has no such environment. */
export interface RenderPair {
  readonly base?: Render;
  readonly head?: Render;
  /** What the deploy branch holds now. */
  readonly previous?: Publication;
  /** What the commits under review allow to be deleted. */
  readonly allowDelete?: readonly string[];
}

/** Pass all environments at once where possible, so that each one's secrets are hidden in the others too. */
export function reviewEnvironments(pairs: readonly RenderPair[]): EnvironmentReview[] {
  return pairs.map(reviewEnvironment);
}

export function createReview(parts: Pick<Review, "base" | "head"> & Partial<Review>): Review {
  const { base, head, conflicts = [], diagnostics = [], environments = [], preview } = parts;
  return { version: 1, base, head, conflicts, diagnostics, environments, ...(preview && { preview }) };
}

function reviewEnvironment({ base, head }: RenderPair): EnvironmentReview {
  const { name, branch } = ((head ?? base) as Render).environment;
  const failed = hasErrors(head?.diagnostics ?? []);
  const changes = failed ? [] : changesBetween(base?.objects ?? [], head?.objects ?? []);
  const counts = { added: 0, changed: 0, removed: 0, renamed: 0, moved: 0, reordered: 0 };
  for (const { action } of changes) counts[action]++;
  const state = changes.length > 0 ? "changed" : "unchanged";
  return {
    name,
    branch,
    state: failed ? "failed" : state,
    baseline: "base",
    counts,
    digest: createHash("sha256").update(JSON.stringify(changes)).digest("hex").slice(0, 16),
    hazards: [],
    images: [],
    changes,
    diagnostics: (head?.diagnostics ?? []).map((diagnostic) => ({ ...diagnostic, isNew: true })),
  };
}

function changesBetween(base: readonly RenderedObject[], head: readonly RenderedObject[]): ObjectChange[] {
  const left = new Map(base.map((object) => [identityKey(object.address), object]));
  const changes: ObjectChange[] = [];
  for (const object of head) {
    const before = left.get(identityKey(object.address));
    left.delete(identityKey(object.address));
    if (!valuesEqual(before?.manifest, object.manifest))
      changes.push(change(before ? "changed" : "added", object));
  }
  return [...changes, ...[...left.values()].map((object) => change("removed", object))];
}

function change(action: Action, { app, address }: RenderedObject): ObjectChange {
  const { apiVersion, kind, namespace, name } = address;
  return { action, app, object: { apiVersion, kind, namespace, name }, fields: [], diff: [] };
}
