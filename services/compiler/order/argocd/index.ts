import { concatMap } from "../../model/concat-map.ts";
import { type Diagnostic, Diagnostics } from "../../model/diagnostic.ts";
import { Memo } from "../../model/memo.ts";
import type { RenderedObject } from "../../model/render.ts";
import { type Annotation, annotate } from "../annotate.ts";
import { applyOrder } from "../apply-order.ts";
import { type AppDependencies, splitByApp } from "../by-app.ts";
import type { Dependencies } from "../dependencies.ts";
import { SYNC_WAVE } from "./authored.ts";
import { reportContradictions } from "./contradictions.ts";
import { isTooLargeForClientSide, mergeSyncOptions, PARTIAL_OPTIONS } from "./sync-options.ts";
import { compareStages, planWaves, type Stage, type WavePlan } from "./waves.ts";

/** Argo CD syncs each app by itself, so each has waves of its own. */
interface AppOrder {
  readonly stages: readonly Stage[];
  /** Annotated, at the positions that they had. */
  readonly objects: readonly RenderedObject[];
  readonly diagnostics: readonly Diagnostic[];
}

const appOrders = new Memo<AppOrder>();

export function orderForArgoCd(dependencies: Dependencies, diagnostics: Diagnostics): RenderedObject[] {
  const orders = splitByApp(dependencies).map((app) => {
    const basis: unknown[] = [app.awaitingKind.join()];
    for (const { before, after, reason } of app.links) basis.push(before, after, reason);
    return appOrders.get(app.objects, basis, () => orderApp(app));
  });
  for (const order of orders) diagnostics.addAll(order.diagnostics);
  const objects = concatMap(orders, (order) => order.objects);
  const stages = concatMap(orders, (order) => order.stages);
  const compare = (left: number, right: number): number =>
    compareStages(stages[left] as Stage, stages[right] as Stage);
  return applyOrder(dependencies, compare).map((position) => objects[position] as RenderedObject);
}

function orderApp(app: AppDependencies): AppOrder {
  const diagnostics = new Diagnostics();
  const plan = planWaves(app, diagnostics);
  reportContradictions(app, plan, diagnostics);
  const awaitingKind = new Set(app.awaitingKind);
  const objects = app.objects.map((object, position) => {
    const options = mergeSyncOptions(object.manifest, syncOptionsFor(object, awaitingKind.has(position)));
    return annotate(object, [...waveAnnotation(object, position, plan), ...options]);
  });
  return { stages: plan.stages, objects, diagnostics: diagnostics.all };
}

/** A generated object always shows its wave. A hand-written one is touched only if it has to move. */
function waveAnnotation(object: RenderedObject, position: number, plan: WavePlan): Annotation[] {
  const wave = plan.waveAt(position);
  const isSettled = plan.slotAt(position).pin !== undefined || (wave === 0 && object.component === undefined);
  return isSettled ? [] : [[SYNC_WAVE, String(wave)]];
}

function syncOptionsFor({ form, manifest }: RenderedObject, awaitsKind: boolean): string[] {
  const options = form === "partial" ? [...PARTIAL_OPTIONS] : [];
  if (isTooLargeForClientSide(manifest)) options.push("ServerSideApply=true");
  if (awaitsKind) options.push("SkipDryRunOnMissingResource=true");
  return options;
}
