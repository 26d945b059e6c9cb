import type { Diagnostics } from "../../model/diagnostic.ts";
import type { RenderedObject } from "../../model/render.ts";
import { type Annotation, annotate } from "../annotate.ts";
import { applyOrder } from "../apply-order.ts";
import type { Dependencies } from "../dependencies.ts";
import { SYNC_WAVE } from "./authored.ts";
import { reportContradictions } from "./contradictions.ts";
import { isTooLargeForClientSide, mergeSyncOptions, PARTIAL_OPTIONS } from "./sync-options.ts";
import { planWaves, type WavePlan } from "./waves.ts";

export function orderForArgoCd(dependencies: Dependencies, diagnostics: Diagnostics): RenderedObject[] {
  const plan = planWaves(dependencies, diagnostics);
  reportContradictions(dependencies, plan, diagnostics);
  const awaitingKind = new Set(
    dependencies.links.filter(({ reason }) => reason === "controller").map(({ after }) => after),
  );
  return applyOrder(dependencies, plan.compare).map((position) => {
    const object = dependencies.at(position);
    const options = mergeSyncOptions(object.manifest, syncOptionsFor(object, awaitingKind.has(position)));
    return annotate(object, [...waveAnnotation(object, position, plan), ...options]);
  });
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
