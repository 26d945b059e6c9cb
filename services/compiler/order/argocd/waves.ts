import type { Diagnostics } from "../../model/diagnostic.ts";
import { getIn, stringAt } from "../../model/path.ts";
import type { RenderedObject } from "../../model/render.ts";
import { CLAIM, CRON_JOB, isKind } from "../../native/kinds.ts";
import { podTemplateOf } from "../../native/pods.ts";
import { rankByArrows } from "../cycles.ts";
import type { Dependencies, Link, Reason } from "../dependencies.ts";
import { authoredPlace, PHASES, type Phase } from "./authored.ts";
import { type Constraint, type Slot, solveWaves } from "./solve.ts";

/** `mount` leads from a workload back to a claim that may stay unbound until the workload runs. */
export interface WaveRule extends Constraint {
  readonly reason: Reason | "mount";
}

export interface WaveSlot extends Slot {
  readonly phase: Phase;
}

export interface WavePlan {
  readonly rules: readonly WaveRule[];
  slotAt(position: number): WaveSlot;
  waveAt(position: number): number;
  /** Negative if Argo CD applies `left` at an earlier step of its app's sync than `right`. */
  compare(left: number, right: number): number;
}

/**
 * Argo CD starts a wave once every object of the one before is healthy. So an object may not be ahead of
 * anything that its health depends on, and whatever may never be healthy goes last, where nothing waits for it.
 */
export function planWaves(dependencies: Dependencies, diagnostics: Diagnostics): WavePlan {
  const slots = dependencies.objects.map((object) => slotFor(object, diagnostics));
  const stated = dependencies.links.flatMap((link) => ruleFor(link, dependencies, slots) ?? []);
  const rules = withoutDoubtfulCycles(slots.length, stated);
  const draft = solve(slots, rules);
  const mounts = mountRules(dependencies, draft);
  return mounts.length === 0 ? draft : solve(slots, [...rules, ...mounts]);
}

function slotFor(object: RenderedObject, diagnostics: Diagnostics): WaveSlot {
  const { phase, wave } = authoredPlace(object, diagnostics);
  return {
    phase,
    sequence: phase === "Sync" ? object.app : `${object.app}/${phase}`,
    pin: object.form === "encrypted" ? (wave ?? 0) : wave,
    // A residual Graph goes late so that an Ingress that it reads can too.
    isLate: mayStayUnhealthy(object) || object.form === "residual",
  };
}

/** Whether health depends on something outside the sync, such as a load balancer, metrics or a person. */
function mayStayUnhealthy({ address, manifest }: RenderedObject): boolean {
  switch (address.kind) {
    case "PersistentVolumeClaim":
    case "Ingress":
    case "HorizontalPodAutoscaler":
    case "ScaledObject":
    case "CronJob":
      return true;
    case "Service":
      return stringAt(manifest, "spec", "type") === "LoadBalancer";
    case "Job":
      return getIn(manifest, ["spec", "suspend"]) === true;
    case "Deployment":
      return getIn(manifest, ["spec", "paused"]) === true;
    default:
      return (
        address.kind.endsWith("Route") &&
        /^(?:gateway\.networking\.k8s|route\.openshift)\.io$/.test(address.group)
      );
  }
}

function ruleFor(link: Link, { at }: Dependencies, slots: readonly WaveSlot[]): WaveRule | undefined {
  const { before, after, reason } = link;
  const first = at(before);
  if (first.app !== at(after).app) return undefined;
  if (reason === "crd" || reason === "controller") return { before, after, reason, gap: 1 };
  const isRisky = mayStayUnhealthy(first);
  if (reason === "likely" && isRisky) return undefined;
  if (reason !== "edge") return { before, after, reason, gap: 0 };
  if (!isRisky || (first.readyWhen && !isKind(first.address, CLAIM)))
    return { before, after, reason, gap: 1 };

  // What was read from it is a literal by now, so the edge is kept only where that costs nothing.
  const canFollow = slots[after]?.isLate && !isKind(at(after).address, CLAIM);
  return canFollow ? { before, after, reason, gap: 0 } : undefined;
}

/** What we only suspect must not undo a wait that the author asked for. */
function withoutDoubtfulCycles(count: number, rules: readonly WaveRule[]): readonly WaveRule[] {
  if (!rules.some(({ reason }) => reason === "likely")) return rules;
  const rankOf = rankByArrows(count, rules);
  const onCycles = new Set(rules.filter(({ before, after }) => rankOf(before) === rankOf(after)));
  const undone = new Set([...onCycles].filter(({ gap }) => gap > 0).map(({ after }) => rankOf(after)));
  return rules.filter(
    (rule) => !(rule.reason === "likely" && onCycles.has(rule) && undone.has(rankOf(rule.after))),
  );
}

/** Ties each claim to the first workload that mounts it. */
function mountRules({ at }: Dependencies, draft: WavePlan): WaveRule[] {
  function compareMounters(left: number, right: number): number {
    const deferredLast = Number(at(left).form === "residual") - Number(at(right).form === "residual");
    return deferredLast || draft.compare(left, right);
  }
  const firstMounters = new Map<number, number>();
  for (const { before: claim, after: user, reason } of draft.rules) {
    if (reason !== "need" || !isKind(at(claim).address, CLAIM) || !startsPods(at(user))) continue;
    const first = firstMounters.get(claim);
    if (first === undefined || compareMounters(user, first) < 0) firstMounters.set(claim, user);
  }
  return [...firstMounters].map(([claim, user]) => ({ before: user, after: claim, reason: "mount", gap: 0 }));
}

/** Whether applying this object starts its pods. For a residual Graph we can only hope so. */
export function startsPods(object: RenderedObject): boolean {
  if (object.form === "residual") return true;
  const isIdle = isKind(object.address, CRON_JOB) || getIn(object.manifest, ["spec", "replicas"]) === 0n;
  return !isIdle && !mayStayUnhealthy(object) && podTemplateOf(object.manifest) !== undefined;
}

function solve(slots: readonly WaveSlot[], rules: readonly WaveRule[]): WavePlan {
  const slotAt = (position: number): WaveSlot => slots[position] as WaveSlot;
  // Pulling a workload forward to a pinned claim would carry it past the author's other waves.
  const solvable = rules.filter(
    ({ before, after, reason }) =>
      slotAt(before).phase === slotAt(after).phase && (reason !== "mount" || slotAt(after).pin === undefined),
  );
  const waves = solveWaves(slots, solvable);
  const phases = slots.map(({ phase }) => PHASES.indexOf(phase));
  const waveAt = (position: number): number => waves[position] as number;
  const compare = (left: number, right: number): number =>
    (phases[left] as number) - (phases[right] as number) || waveAt(left) - waveAt(right);
  return { rules, slotAt, waveAt, compare };
}
