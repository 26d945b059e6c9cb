import { Memo } from "../../compiler/cache/index.ts";
import {
  DIAGNOSTIC_CODES,
  Diagnostics,
  errorsIn,
  hasErrors,
  type ReportedDiagnostic,
} from "../../compiler/diagnostics/index.ts";
import { controllerOf } from "../../compiler/gitops/index.ts";
import {
  admitFollowed,
  type Compilation,
  type CompileInput,
  NOTHING_FOLLOWED,
  type Render,
  reportDiagnostics,
  validateFollowed,
} from "../../compiler/index.ts";
import {
  describeIdentity,
  type FollowedObject,
  placeIn,
  placeOf,
  type RenderedObject,
  resourceOf,
  type Unfollowed,
} from "../../compiler/model/index.ts";
import type { EnvironmentSources } from "../input.ts";
import type { Task } from "./task.ts";
import { type Walk, walkDeliveries } from "./walk.ts";

/** Adds to a render what Flux and Argo CD apply on account of its objects, as the `follow` setting says. */
export async function withFollowed(
  render: Compilation,
  input: CompileInput,
  sources: EnvironmentSources,
): Promise<Render> {
  const deliverers = deliverersIn(render, sources).filter(({ form }) => form !== "partial");
  if (deliverers.length === 0) return { ...render, ...NOTHING_FOLLOWED };
  const diagnostics = Diagnostics.under(render.environment);
  if (render.environment.follow === "none") {
    if (!render.environment.isStandalone) warnOfFollowOff(deliverers, diagnostics);
    return withDiagnostics({ ...render, ...NOTHING_FOLLOWED }, diagnostics);
  }

  const walk = await walkDeliveries(render, input, sources);
  const followed = walk.followed();
  validateFollowed(followed, render.schemas, diagnostics);
  const unfollowed = walk.tasks.flatMap(
    (task) => reportUnfollowed(task, diagnostics.forApp(task.object.app)) ?? [],
  );
  warnOfMissingDependencies(walk, diagnostics);
  const filesRead = new Set([...render.filesRead, ...walk.filesRead]);
  const trackers = walk.tasks
    .filter(({ isOfHome }) => isOfHome && sources.project.source === undefined)
    .map(({ object, branches }) => ({ object, branches: [...branches].sort() }));
  const whole = { ...render, ...NOTHING_FOLLOWED, followed, unfollowed, trackers, filesRead: [...filesRead] };
  // A held app's errors must not spare the others admission, since those are published.
  const ofUnheld = diagnostics.all.filter(({ app }) => render.held.every((held) => held.app !== app));
  if (followed.length === 0 || hasErrors(ofUnheld)) return withDiagnostics(whole, diagnostics);

  admitFollowed(whole, input, diagnostics);
  return withDiagnostics(
    { ...whole, diagnostics: render.diagnostics.filter(outlastsFollowing) },
    diagnostics,
  );
}

/** The objects on whose account Flux or Argo CD applies more. */
export function deliverersIn(
  { objects }: Compilation,
  { memo = new Memo() }: EnvironmentSources,
): RenderedObject[] {
  return memo.filter(objects, isDeliverer);
}

export function isDeliverer({ address }: Pick<RenderedObject, "address">): boolean {
  return controllerOf(address) !== undefined;
}

/** Admission is run again with the followed objects, and repeats all but the errors for which apps are held. */
function outlastsFollowing({ severity, code }: ReportedDiagnostic): boolean {
  return severity === "error" || !DIAGNOSTIC_CODES.admission.some((repeated) => repeated === code);
}

function warnOfFollowOff(deliverers: readonly RenderedObject[], diagnostics: Diagnostics): void {
  const subject = deliverers.length === 1 ? "1 object tells" : `${deliverers.length} objects tell`;
  diagnostics.warning({
    code: "follow-off",
    message: `${subject} Flux or Argo CD to apply more, and that is neither checked nor reviewed.`,
    at: placeOf((deliverers[0] as RenderedObject).origin, ["kind"]),
    hint: "Set `follow: review` in preapply.yaml. It changes nothing that is published.",
  });
}

/** Flux would wait for ever, while the review shows what it delivers as if it were applied. */
function warnOfMissingDependencies(walk: Walk, diagnostics: Diagnostics): void {
  // What could not be followed may deliver any object, though a chart seldom holds a Kustomization.
  const isInDoubt = (kind: string): boolean =>
    walk.tasks.some(({ object, failure }) => failure && object.address.kind === kind);
  for (const { object, deliverer, parent } of walk.tasks) {
    const awaited = parent?.cluster ? [] : (controllerOf(object.address)?.waitsFor?.(deliverer) ?? []);
    for (const [index, dependency] of awaited.entries()) {
      if (walk.knows(dependency) || isInDoubt(dependency.kind)) continue;
      diagnostics.forApp(object.app).warning({
        code: "followed-dependency-missing",
        message: `${describeIdentity(object.address)} is applied only after ${describeIdentity(dependency)}, which is not among the environment's objects.`,
        at: placeIn(deliverer, ["spec", "dependsOn", index, "name"]),
        hint: "Correct the name or the namespace. If only the cluster has it, put a copy in `observed`.",
      });
    }
  }
}

function reportUnfollowed(task: Task, diagnostics: Diagnostics): Unfollowed | undefined {
  const { object, deliverer, failure, caveats } = task;
  const name = describeIdentity(object.address);
  const reasons = failure ? [failure] : caveats;
  if (failure?.mistakes) diagnostics.within(`what ${name} delivers`).addAll(failure.mistakes);
  else {
    for (const { path, because, hint } of reasons) {
      diagnostics.warning({
        code: failure ? "not-followed" : "followed-in-part",
        message: `${name} is ${failure ? "not followed" : "followed only in part"}, because ${because}.`,
        at: placeIn(deliverer, path),
        hint,
      });
    }
  }
  const unset = task.delivered?.unset;
  if (unset) {
    diagnostics.warning({
      code: "unset-variable",
      message: `${name} may not apply what is meant, because ${unset.because}.`,
      at: placeIn(deliverer, unset.path),
      hint: unset.hint,
    });
  }
  for (const [current, path] of task.floating) {
    diagnostics.note({
      code: "followed-floating",
      message: `${name} names a range or a branch, and is followed at ${current}. That may change without a commit here.`,
      at: placeIn(deliverer, path),
      hint: "Name an exact version, so that each upgrade is reviewed.",
    });
  }
  const [reason] = reasons;
  return (
    reason && {
      object,
      isPartial: !failure,
      because: reason.because,
      digest: task.digest,
      omitted: task.omitted,
    }
  );
}

function withDiagnostics(render: Render, diagnostics: Diagnostics): Render {
  const reported = reportAmong(render, render.followed, diagnostics).map((each) => ({
    ...each,
    isAfterRender: true as const,
  }));
  const errors = errorsIn(diagnostics.all);
  const faultyApps = new Set(errors.map(({ app }) => app));
  return { ...render, faultyApps, diagnostics: [...render.diagnostics, ...reported] };
}

/** Locates diagnostics, and keeps the render's secrets out of them. */
export function reportAmong(
  render: Compilation,
  followed: readonly FollowedObject[],
  { all }: Diagnostics,
): ReportedDiagnostic[] {
  if (all.length === 0) return [];
  const resources = [...render.objects, ...followed, ...render.components].map(resourceOf);
  return reportDiagnostics(all, resources);
}
