import { groupBy } from "../../../base/index.ts";
import type { Diagnostics } from "../../diagnostics/index.ts";
import { type Dependencies, isKind, SERVICE } from "../../kubernetes/index.ts";
import { isHook, type RenderedObject } from "../../model/index.ts";
import { compareStages, type SyncStage } from "../apply-order.ts";
import { mountersByClaim } from "../mounts.ts";
import { authoredOrder, PHASES, type SyncPhase } from "./authored.ts";
import { type HealthRisk, healthRisks, mayStayDegraded, mayStayUnhealthy } from "./health.ts";
import { type WaveRule, type WaveRules, waveRules } from "./rules.ts";
import { solveWaves, type WaveInput } from "./solve.ts";

export interface PhasedWaveInput extends WaveInput {
  readonly phase: SyncPhase;
  readonly isHook: boolean;
}

export interface Waves {
  /** By position. */
  readonly stages: readonly SyncStage[];
  /** Of the Sync phase. */
  readonly firstWave: number;
  readonly lastWave: number;
  isInLastWave(position: number): boolean;
  inputAt(position: number): PhasedWaveInput;
  waveAt(position: number): number;
  /** Negative if Argo CD applies `left` at an earlier step of its app's sync than `right`. */
  compare(left: number, right: number): number;
}

export interface WavePlan extends Waves, WaveRules {}

/**
 * Plans the waves of one app. Argo CD starts a wave once every object of the previous wave is healthy. So an
 * object must not be ahead of anything that its health depends on, and an object that may never become
 * healthy goes last, where nothing waits for it.
 *
 * The waves are solved twice if there are claims, because only a first plan shows which workload is the first
 * to mount each claim. Given `lastWave`, the last wave takes that number.
 */
export function planWaves(dependencies: Dependencies, diagnostics: Diagnostics, lastWave?: number): WavePlan {
  const inputs = dependencies.objects.map((object) => waveInputFor(object, diagnostics));
  const { rules, skipped } = waveRules(dependencies);
  let plan = solve(inputs, { rules, skipped });
  const bindings = bindingRules(dependencies, plan);
  if (bindings.length > 0) plan = solve(inputs, { rules: [...rules, ...bindings], skipped });

  if (lastWave === undefined) return withRisksAfterHook(dependencies, inputs, plan);
  const movesUp = (position: number): boolean =>
    plan.isInLastWave(position) && !plan.inputAt(position).isHook;
  const raised = inputs.map((input, position) => (movesUp(position) ? { ...input, isLate: true } : input));
  return solve(raised, plan, lastWave);
}

/**
 * The objects that may stay unhealthy, and that the sync looks at only because a hook shares the last wave with
 * them. In a sync of several steps, Argo CD then waits for all of that wave. In a sync of one step it waits only
 * for the hook, but fails if anything is Degraded by then.
 */
export function risksBesideHook(dependencies: Dependencies, plan: Waves): HealthRisk[] {
  const { objects } = dependencies;
  if (!objects.some((_, position) => plan.isInLastWave(position) && plan.inputAt(position).isHook)) return [];
  const isOneStep = objects.every((_, position) => plan.isInLastWave(position));
  return [...healthRisks(dependencies)]
    .filter(
      ([position, { object }]) => plan.isInLastWave(position) && (!isOneStep || mayStayDegraded(object)),
    )
    .map(([, risk]) => risk);
}

/**
 * Moves what may stay unhealthy to a wave after the hook, unless some must stay, since the new wave would wait for
 * them. A LoadBalancer Service may: one that a workload calls is waited for in any app with waves.
 */
function withRisksAfterHook(
  dependencies: Dependencies,
  inputs: readonly PhasedWaveInput[],
  plan: WavePlan,
): WavePlan {
  if (risksBesideHook(dependencies, plan).length === 0) return plan;
  const moved = solve(inputs, plan, plan.lastWave + 1);
  const staying = [...healthRisks(dependencies).keys()].filter(
    (position) => plan.isInLastWave(position) && moved.waveAt(position) <= plan.lastWave,
  );
  return staying.every((position) => isKind(dependencies.at(position).address, SERVICE)) ? moved : plan;
}

function waveInputFor(object: RenderedObject, diagnostics: Diagnostics): PhasedWaveInput {
  const { phase, wave } = authoredOrder(object, diagnostics);
  return {
    phase,
    isHook: isHook(object.manifest),
    sequence: phase,
    pinnedWave: object.form === "encrypted" ? (wave ?? 0) : wave,
    // A residual Graph goes late, so that an Ingress that the Graph reads can go late too.
    isLate: mayStayUnhealthy(object) || object.form === "residual",
  };
}

/**
 * Keeps each claim from being synced ahead of the first workload that mounts it. A claim that nothing mounts
 * goes last without a rule, unless a residual Graph reads it. In that case the Graph, and everything that
 * needs the Graph, must move to the last wave with the claim.
 */
function bindingRules(dependencies: Dependencies, firstPlan: WavePlan): WaveRule[] {
  const { objects, at } = dependencies;
  const mounters = mountersByClaim(dependencies);
  if (mounters.size === 0) return [];
  const readByGraph = new Set(
    firstPlan.rules.filter(({ after }) => at(after).form === "residual").map(({ before }) => before),
  );
  const sequences = groupBy(objects.keys(), (position) => firstPlan.inputAt(position).sequence);

  function compareMounters(left: number, right: number): number {
    const deferredLast = Number(at(left).form === "residual") - Number(at(right).form === "residual");
    return deferredLast || firstPlan.compare(left, right);
  }
  function notLaterThan(claim: number, workloads: readonly number[]): readonly number[] {
    if (workloads.length > 0) return workloads.toSorted(compareMounters).slice(0, 1);
    const { pinnedWave, sequence } = firstPlan.inputAt(claim);
    return readByGraph.has(claim) && pinnedWave === undefined ? (sequences.get(sequence) ?? []) : [];
  }
  return [...mounters].flatMap(([claim, workloads]) =>
    notLaterThan(claim, workloads).map(
      (before): WaveRule => ({ before, after: claim, reason: "binding", gap: 0 }),
    ),
  );
}

function solve(
  inputs: readonly PhasedWaveInput[],
  { rules, skipped }: WaveRules,
  lastWave?: number,
): WavePlan {
  const inputAt = (position: number): PhasedWaveInput => inputs[position] as PhasedWaveInput;
  // Pulling a workload forward to a pinned claim would carry it past the author's other waves.
  const solvable = rules.filter(
    ({ before, after, reason }) =>
      inputAt(before).phase === inputAt(after).phase &&
      (reason !== "binding" || inputAt(after).pinnedWave === undefined),
  );
  const waves = solveWaves(inputs, solvable, new Map(lastWave === undefined ? [] : [["Sync", lastWave]]));
  const stages = inputs.map(({ phase }, position) => ({
    phase: PHASES.indexOf(phase),
    wave: waves[position] as number,
  }));
  return { rules, skipped, ...wavesOf(stages, inputAt) };
}

/** The waves of one of several apps that were planned together, by its own positions. */
export function partOf(all: Waves, start: number, count: number): Waves {
  if (count === all.stages.length) return all;
  return wavesOf(all.stages.slice(start, start + count), (position) => all.inputAt(start + position));
}

function wavesOf(stages: readonly SyncStage[], inputAt: Waves["inputAt"]): Waves {
  const stageAt = (position: number): SyncStage => stages[position] as SyncStage;
  const ofSync = stages.filter((_, position) => inputAt(position).phase === "Sync");
  const lastWave = ofSync.reduce((last, { wave }) => Math.max(last, wave), -Infinity);
  return {
    stages,
    firstWave: ofSync.reduce((first, { wave }) => Math.min(first, wave), Infinity),
    lastWave,
    isInLastWave: (position) => inputAt(position).phase === "Sync" && stageAt(position).wave === lastWave,
    inputAt,
    waveAt: (position) => stageAt(position).wave,
    compare: (left, right) => compareStages(stageAt(left), stageAt(right)),
  };
}
