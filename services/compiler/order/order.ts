import type { Diagnostics } from "../model/diagnostic.ts";
import type { RenderedObject } from "../model/render.ts";
import type { EnvironmentSettings } from "../model/settings.ts";
import { annotateAsBefore, unlessAuthored } from "./annotate.ts";
import { plainApplyOrder } from "./apply-order.ts";
import { orderForArgoCd } from "./argocd/index.ts";
import { mergeSyncOptions, PARTIAL_OPTIONS } from "./argocd/sync-options.ts";
import { findDependencies } from "./dependencies.ts";
import { FLUX_PARTIAL, orderForFlux } from "./flux/index.ts";
import { KPT_PARTIAL, orderForKpt } from "./kpt.ts";
import { sortByKind } from "./sort-by-kind.ts";

/** Puts an environment's objects in apply order, with the annotations that its consumer reads. */
export function orderObjects(
  objects: readonly RenderedObject[],
  environment: EnvironmentSettings,
  diagnostics: Diagnostics,
): RenderedObject[] {
  return orderSorted(sortByKind(objects), environment, diagnostics);
}

/** The same for objects that have been through `sortByKind`. */
export function orderSorted(
  objects: readonly RenderedObject[],
  environment: EnvironmentSettings,
  diagnostics: Diagnostics,
): RenderedObject[] {
  const dependencies = findDependencies(objects);
  switch (environment.ordering) {
    case "argocd":
      return orderForArgoCd(dependencies, diagnostics);
    case "flux":
      return orderForFlux(dependencies, diagnostics);
    case "kpt":
      return orderForKpt(dependencies);
    case "none":
      return plainApplyOrder(dependencies).map((position) => protectPartial(dependencies.at(position)));
  }
}

/** With no consumer named, a patch gets the protection of each: one that prunes it would delete its target. */
function protectPartial(object: RenderedObject): RenderedObject {
  if (object.form !== "partial") return object;
  return annotateAsBefore(object, [
    ...mergeSyncOptions(object.manifest, PARTIAL_OPTIONS),
    ...unlessAuthored(object.manifest, [...FLUX_PARTIAL, ...KPT_PARTIAL]),
  ]);
}
