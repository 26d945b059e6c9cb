import { commaList } from "../../../base/index.ts";
import type { Diagnostics } from "../../diagnostics/index.ts";
import type { Dependencies } from "../../kubernetes/index.ts";
import {
  ANNOTATIONS_PATH,
  ARGO_HOOK,
  annotationOf,
  describeIdentity,
  HELM_HOOK,
  type Place,
  placeOf,
  type RenderedObject,
} from "../../model/index.ts";
import { hookPhasesOf } from "./authored.ts";
import { gravestOf, type HealthRisk, healthRisks } from "./health.ts";
import { risksBesideHook, type Waves } from "./waves.ts";

/** Helm's get this far only from a component's template or a SOPS file. */
const DELETE_PHASES = ["PreDelete", "PostDelete", "pre-delete", "post-delete"];

/** Warns of the hooks of one app that Argo CD will not run when their author expects. */
export function reportHooks(app: Dependencies, waves: Waves, diagnostics: Diagnostics): void {
  const hooks = app.objects.filter((_, position) => waves.inputAt(position).isHook);
  if (hooks.length === 0) return;
  for (const hook of hooks) {
    reportDeleteHook(hook, diagnostics);
    reportInstallHook(hook, diagnostics);
  }
  const postSync = hooks.find(({ manifest }) => hookPhasesOf(manifest).includes("PostSync"));
  if (postSync) reportWait(postSync, app, diagnostics);
  const last = app.objects.find(
    (_, position) => waves.isInLastWave(position) && waves.inputAt(position).isHook,
  );
  if (last) reportSharedWave(last, risksBesideHook(app, waves), diagnostics);
}

function reportSharedWave(
  hook: RenderedObject,
  risks: readonly HealthRisk[],
  diagnostics: Diagnostics,
): void {
  const risk = gravestOf(risks);
  if (!risk) return;
  diagnostics.add({
    severity: risk.isLikely ? "warning" : "note",
    code: "hook-may-wait",
    message: `${describeIdentity(hook.address)} is a hook in the last wave, so the sync depends on the health of that wave. ${describeIdentity(risk.object.address)} could not be moved to a later one, and ${risk.why}.`,
    at: hookPlace(hook),
    hint: "Unless that object is healthy in your cluster, give it a later sync wave than the hook, or move it into an app of its own.",
  });
}

function reportWait(hook: RenderedObject, app: Dependencies, diagnostics: Diagnostics): void {
  const risk = gravestOf([...healthRisks(app).values()]);
  if (!risk) return;
  diagnostics.add({
    severity: risk.isLikely ? "warning" : "note",
    code: "hook-may-wait",
    message: `${describeIdentity(hook.address)} is a PostSync hook, so it waits until the whole app is healthy, and no later commit is synced meanwhile. ${describeIdentity(risk.object.address)} ${risk.why}.`,
    at: hookPlace(hook),
    hint: "Unless that object does become healthy in your cluster, move it into an app of its own, or make the hook a Sync hook with a later wave than what it needs.",
  });
}

function reportDeleteHook(hook: RenderedObject, diagnostics: Diagnostics): void {
  const phase = hookPhasesOf(hook.manifest).find((one) => DELETE_PHASES.includes(one));
  if (!phase) return;
  diagnostics.warning({
    code: "delete-hook",
    message: `${describeIdentity(hook.address)} is a ${phase} hook. An Application from \`preapply bootstrap\` leaves its workloads running when it is deleted, so the hook would run beside them. If the app's folder or branch has gone, the Application stays terminating.`,
    at: hookPlace(hook),
    hint: "Remove the hook, unless you write your own Applications and delete each before its app.",
  });
}

function reportInstallHook(hook: RenderedObject, diagnostics: Diagnostics): void {
  const { address, manifest } = hook;
  const runs = address.kind === "Job" || address.kind === "Pod";
  if (!runs || annotationOf(manifest, ARGO_HOOK) !== undefined) return;
  const events = commaList(annotationOf(manifest, HELM_HOOK));
  const install = events.find((event) => event.endsWith("-install"));
  if (!install || events.some((event) => event.endsWith("-upgrade"))) return;
  diagnostics.warning({
    code: "install-hook-repeats",
    message: `${describeIdentity(address)} is a ${install} hook, which Helm runs once. Argo CD runs it again whenever the app changes.`,
    at: hookPlace(hook),
    hint: "If it is not safe to repeat, turn it off in the chart's values after the first sync.",
  });
}

function hookPlace({ manifest, origin }: RenderedObject): Place {
  const key = annotationOf(manifest, ARGO_HOOK) === undefined ? HELM_HOOK : ARGO_HOOK;
  return placeOf(origin, [...ANNOTATIONS_PATH, key]);
}
