import { concatMap, lazy } from "../../../base/index.ts";
import type { Memo } from "../../cache/index.ts";
import { type Diagnostic, Diagnostics } from "../../diagnostics/index.ts";
import { type AppDependencies, type JoinedDependencies, startsOf } from "../../kubernetes/index.ts";
import {
  isHook,
  type Publication,
  type PublishedObject,
  type RenderedObject,
  type StatedOrder,
} from "../../model/index.ts";
import { type Annotations, annotate } from "../annotate.ts";
import { applyOrder, type StagedApp } from "../apply-order.ts";
import { isKeptByHelm } from "../kept.ts";
import { SYNC_WAVE } from "./authored.ts";
import { ignoreExtraneous } from "./compare-options.ts";
import { reportContradictions } from "./contradictions.ts";
import { asOneApp, deadlockedApps } from "./deadlocks.ts";
import { healthRisks } from "./health.ts";
import { reportHooks } from "./hooks.ts";
import { isTooLargeForClientSide } from "./large-objects.ts";
import { claimsToPruneLast, type LastWave, raisedLastWave } from "./prunes.ts";
import { KEEP_OPTIONS, mergeSyncOptions, PARTIAL_OPTIONS, PRUNE_LAST } from "./sync-options.ts";
import { partOf, planWaves, type Waves } from "./waves.ts";

/** Argo CD syncs each app by itself, so each has waves of its own. */
interface AppOrder extends Required<StagedApp> {
  /** The app's objects with their annotations added, in their original order. */
  readonly objects: readonly RenderedObject[];
  readonly last: LastWave;
}

/** The apps that are numbered together: nearly always just one. */
interface GroupOrder {
  readonly apps: readonly AppOrder[];
  readonly diagnostics: readonly Diagnostic[];
}

/**
 * Each app is planned alone first. It is planned again only if its waves would deadlock with another app's, or
 * if something that was published would be pruned after its last wave.
 */
export function orderForArgoCd(
  { apps }: JoinedDependencies,
  stated: StatedOrder,
  previous: Publication | undefined,
  memo: Memo,
  diagnostics: Diagnostics,
): RenderedObject[] {
  const alone = apps.map((app) => memo.call(orderAlone, app));
  const deadlocks = deadlockedApps(
    concatMap(alone, (group) => group.apps),
    memo,
  );
  const deadlocked = new Set(deadlocks.flat());
  const groups = [
    ...alone.filter((group) => !group.apps.some((app) => deadlocked.has(app))),
    ...deadlocks.map((group) => memo.call(orderTogether, dependenciesOf(group))),
  ];

  const published = lazy(() => memo.groupByApp(previous?.objects ?? []));
  const byApp = new Map<AppDependencies, AppOrder>();
  for (const group of groups) {
    const final = withPrunesInside(group, published, memo);
    diagnostics.addAll(final.diagnostics);
    for (const order of final.apps) byApp.set(order.dependencies, order);
  }

  const orders = apps.map((app) => byApp.get(app) as AppOrder);
  const objects = concatMap(orders, (order) => order.objects);
  return applyOrder(orders, stated, memo).map((position) => objects[position] as RenderedObject);
}

/** Raises the group's last wave if a prune would follow it. */
function withPrunesInside(
  group: GroupOrder,
  published: () => ReadonlyMap<string, readonly PublishedObject[]>,
  memo: Memo,
): GroupOrder {
  const waves = group.apps.flatMap(({ objects, last }) => {
    const own = last.unhealthy[0] && published().get(last.unhealthy[0].app);
    return (own && memo.call(raisedLastWave, objects, last, own)) ?? [];
  });
  if (waves.length === 0) return group;
  const raised = memo.call(orderRaised, dependenciesOf(group.apps), Math.max(...waves));
  // An object whose author gave it a wave stays behind, and then every sync would wait for it.
  const countUnhealthy = ({ apps }: GroupOrder): number => apps.flatMap(({ last }) => last.unhealthy).length;
  return countUnhealthy(raised) < countUnhealthy(group) ? group : raised;
}

function dependenciesOf(orders: readonly AppOrder[]): AppDependencies[] {
  return orders.map(({ dependencies }) => dependencies);
}

// The memo keeps one result for each function, so each way of planning has a function of its own.

function orderAlone(app: AppDependencies): GroupOrder {
  return orderTogether([app]);
}

function orderRaised(apps: readonly AppDependencies[], lastWave: number): GroupOrder {
  return orderTogether(apps, lastWave);
}

function orderTogether(apps: readonly AppDependencies[], lastWave?: number): GroupOrder {
  const diagnostics = new Diagnostics();
  const all = apps.length > 1 ? asOneApp(apps) : (apps[0] as AppDependencies);
  const plan = planWaves(all, diagnostics, lastWave);
  reportContradictions(all, plan, diagnostics);
  const starts = startsOf(apps);
  const orders = apps.map((app) => {
    const waves = partOf(plan, starts.get(app.members) as number, app.objects.length);
    reportHooks(app, waves, diagnostics);
    return orderApp(app, waves);
  });
  return { apps: orders, diagnostics: diagnostics.all };
}

function orderApp(app: AppDependencies, plan: Waves): AppOrder {
  const awaitingKind = new Set(
    app.incoming.filter(({ reason }) => reason === "controller").map(({ after }) => after),
  );
  const prunedLast = claimsToPruneLast(app, plan);
  const waves = new Map<number, Annotations>();
  const objects = app.objects.map((object, position) => {
    const wave = waveAnnotation(object, position, plan, waves);
    const options = syncOptionsFor(object);
    if (awaitingKind.has(position)) options.push("SkipDryRunOnMissingResource=true");
    if (prunedLast.has(position) && object.form === "whole" && !isHook(object.manifest))
      options.push(PRUNE_LAST);
    if (options.length === 0) return annotate(object, wave);
    const comparison = isKeptByHelm(object) ? ignoreExtraneous(object.manifest) : [];
    return annotate(object, new Map([...wave, ...mergeSyncOptions(object.manifest, options), ...comparison]));
  });
  const unhealthy = [...healthRisks(app)].filter(([position]) => plan.isInLastWave(position));
  const last = { wave: plan.lastWave, unhealthy: unhealthy.map(([, { object }]) => object) };
  return { dependencies: app, stages: plan.stages, objects, last };
}

const NO_ANNOTATIONS: Annotations = new Map();

/** A generated object always shows its wave. A hand-written one is touched only if it has to move. */
function waveAnnotation(
  object: RenderedObject,
  position: number,
  plan: Waves,
  annotationsByWave: Map<number, Annotations>,
): Annotations {
  const wave = plan.waveAt(position);
  const isSettled =
    plan.inputAt(position).pinnedWave !== undefined || (wave === 0 && object.component === undefined);
  if (isSettled) return NO_ANNOTATIONS;
  if (!annotationsByWave.has(wave)) annotationsByWave.set(wave, new Map([[SYNC_WAVE, String(wave)]]));
  return annotationsByWave.get(wave) as Annotations;
}

function syncOptionsFor(object: RenderedObject): string[] {
  const options = object.form === "partial" ? [...PARTIAL_OPTIONS] : [];
  if (isKeptByHelm(object)) options.push(...KEEP_OPTIONS);
  if (isTooLargeForClientSide(object.manifest)) options.push("ServerSideApply=true");
  return options;
}
