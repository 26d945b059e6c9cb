import { groupBy, listSome } from "../../../base/index.ts";
import type { Diagnostics, Problem } from "../../diagnostics/index.ts";
import type { Dependencies, DependencyLink } from "../../kubernetes/index.ts";
import {
  type Address,
  ARGO_HOOK,
  annotationOf,
  describeIdentity,
  HELM_HOOK,
  type Place,
  placeOf,
  type RenderedObject,
  type StatedOrder,
} from "../../model/index.ts";
import { isLocalConfig, LOCAL_CONFIG } from "./annotations.ts";
import { linksBetweenApps } from "./apps.ts";
import { planHealthChecks } from "./health.ts";

const SPLIT_HINT =
  "Flux waits only between apps. If the wait matters, move the earlier object into an app of its own.";

/** Reports each dependency, readiness test and hook that Flux will not honour. */
export function reportUnenforced(
  dependencies: Dependencies,
  stated: StatedOrder,
  diagnostics: Diagnostics,
): void {
  const { objects, links, at } = dependencies;
  for (const cycle of linksBetweenApps(dependencies, stated).cycles) {
    reportCycle(cycle, dependencies, stated, diagnostics);
  }

  const inner = links.filter(({ before, after }) => at(before).app === at(after).app);
  const edges = inner.filter(
    ({ before, after, reason }) =>
      reason === "edge" && stageOf(at(before).address) >= stageOf(at(after).address),
  );
  for (const [app, links] of groupBy(edges, ({ after }) => at(after).app)) {
    reportEdges(app, links, dependencies, diagnostics);
  }
  for (const link of inner) {
    if (link.reason === "controller") reportMissingKind(at(link.before), at(link.after), diagnostics);
  }
  for (const objectsOfApp of groupBy(objects, ({ app }) => app).values()) {
    reportHealth(objectsOfApp, diagnostics);
  }
  for (const object of objects) reportAnnotations(object, diagnostics);
}

/** Flux waits after each of its first two stages, and never within the third. */
function stageOf({ kind }: Address): number {
  if (kind === "CustomResourceDefinition" || kind === "Namespace" || kind === "ClusterRole") return 1;
  return kind.endsWith("Class") ? 2 : 3;
}

function describeLink({ before, after, afterEach }: DependencyLink, { at }: Dependencies): string {
  const others = afterEach ? ` and ${afterEach.length - 1} more like it` : "";
  return `${describeIdentity(at(after).address)}${others} after ${describeIdentity(at(before).address)}`;
}

function nameOf({ origin }: RenderedObject): Place {
  return placeOf(origin, ["metadata", "name"]);
}

function reportCycle(
  links: readonly DependencyLink[],
  dependencies: Dependencies,
  stated: StatedOrder,
  diagnostics: Diagnostics,
): void {
  const { at } = dependencies;
  const hasStated = links.some(
    ({ before, after }) => stated.has(at(before).app) || stated.has(at(after).app),
  );
  const outcome = hasStated
    ? "only the dependsOn in preapply.yaml is kept, and not"
    : "their dependsOn is dropped";
  const pairs = groupBy(links, ({ before, after }) => `${at(after).app} needs ${at(before).app}`);
  const reasons = [...pairs].map(([pair, [link]]) => `${pair} (${describeLink(link, dependencies)})`);
  diagnostics.warning({
    code: "flux-dependency-cycle",
    message: `These apps depend on each other in a cycle, on which Flux would wait for ever, so ${outcome}: ${listSome(reasons, "; ")}.`,
    at: nameOf(at((links[0] as DependencyLink).after)),
    hint: "Move what they share into a third app, or pass the values through a Ref, which adds no order.",
  });
}

function reportEdges(
  app: string,
  links: readonly DependencyLink[],
  dependencies: Dependencies,
  diagnostics: Diagnostics,
): void {
  const { at } = dependencies;
  const waits = links.filter(({ before }) => at(before).readyWhen || at(before).address.kind === "Job");
  const listed = [...new Set([...waits, ...links])];
  const problem: Problem = {
    code: "flux-edge-not-enforced",
    message: `Flux applies app ${app} without waiting between its objects, so it will not enforce: ${listSome(
      listed.map((link) => describeLink(link, dependencies)),
      "; ",
    )}.`,
    at: nameOf(at((listed[0] as DependencyLink).after)),
    hint: SPLIT_HINT,
  };
  // Kubernetes retries until a missing ConfigMap arrives, but nothing makes up for a skipped wait for a Job
  // or a `readyWhen`.
  diagnostics.add({ ...problem, severity: waits.length > 0 ? "warning" : "note" });
}

function reportMissingKind(definer: RenderedObject, object: RenderedObject, diagnostics: Diagnostics): void {
  diagnostics.warning({
    code: "flux-kind-not-installed",
    message: `The kind of ${describeIdentity(object.address)} may exist only once ${describeIdentity(definer.address)} has been applied. Flux dry-runs both together, so in a new cluster it would apply neither.`,
    at: placeOf(object.origin, ["kind"]),
    hint: SPLIT_HINT,
  });
}

function reportHealth(objectsOfApp: readonly RenderedObject[], diagnostics: Diagnostics): void {
  const { unchecked } = planHealthChecks(objectsOfApp);
  for (const [why, all] of groupBy(unchecked, ({ why }) => why)) {
    const names = all.map(({ object }) => describeIdentity(object.address));
    diagnostics.note({
      code: "flux-readiness-not-checked",
      message: `Flux cannot check the readyWhen of ${listSome(names)}: ${why}.`,
      at: nameOf(all[0].object),
      hint: "Flux will use its built-in health check instead. To have yours, give each object of that kind a readyWhen on its own fields, in standard CEL.",
    });
  }
}

function reportAnnotations({ address, manifest, origin }: RenderedObject, diagnostics: Diagnostics): void {
  if (isLocalConfig(manifest)) {
    diagnostics.warning({
      code: "flux-skips-object",
      message: `Flux will not apply ${describeIdentity(address)}, which is marked as local configuration.`,
      at: placeOf(origin, ["metadata", "annotations", LOCAL_CONFIG], "key"),
      hint: "Remove the annotation, or exclude the file.",
    });
  }
  const hook = [ARGO_HOOK, HELM_HOOK].find((key) => annotationOf(manifest, key) !== undefined);
  if (hook) {
    diagnostics.warning({
      code: "flux-ignores-hook",
      message: `${describeIdentity(address)} is a hook, but Flux will apply it at once, like any other object.`,
      at: placeOf(origin, ["metadata", "annotations", hook], "key"),
      hint: "If it must not run with the rest of the app, leave it out or move it into an app of its own.",
    });
  }
}
