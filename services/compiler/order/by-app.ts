import { groupBy } from "../model/group-by.ts";
import type { RenderedObject } from "../model/render.ts";
import type { Dependencies, Link } from "./dependencies.ts";

/** One app's objects and the links among them, with positions of its own. */
export interface AppDependencies extends Dependencies {
  readonly links: Link[];
  /** The positions of those whose kind a controller has yet to define, in this app or another. */
  readonly awaitingKind: number[];
  /** The position in the environment of its first object. */
  readonly start: number;
}

/** The objects must be sorted by app. */
export function splitByApp({ objects, links, at }: Dependencies): AppDependencies[] {
  const apps = new Map<string, AppDependencies>();
  let start = 0;
  for (const [name, own] of groupBy(objects, ({ app }) => app)) {
    const ownAt = (position: number): RenderedObject => own[position] as RenderedObject;
    apps.set(name, { objects: own, links: [], at: ownAt, awaitingKind: [], start });
    start += own.length;
  }
  for (const { before, after, reason } of links) {
    const app = apps.get(at(after).app) as AppDependencies;
    if (reason === "controller") app.awaitingKind.push(after - app.start);
    if (at(before).app === at(after).app)
      app.links.push({ before: before - app.start, after: after - app.start, reason });
  }
  return [...apps.values()];
}
