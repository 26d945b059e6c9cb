import type { Dependencies } from "../../kubernetes/index.ts";
import { getIn, type RenderedObject, stringAt } from "../../model/index.ts";
import { mountersByClaim } from "../mounts.ts";

const DEGRADING_KINDS = ["HorizontalPodAutoscaler", "ScaledObject", "CronJob"];
const ROUTE_GROUPS = ["gateway.networking.k8s.io", "route.openshift.io"];

/** Whether health depends on something outside the sync, such as a load balancer, metrics or a person. */
export function mayStayUnhealthy(object: RenderedObject): boolean {
  const { address, manifest } = object;
  switch (address.kind) {
    case "PersistentVolumeClaim":
    case "Ingress":
      return true;
    case "Service":
      return stringAt(manifest, "spec", "type") === "LoadBalancer";
    case "Job":
      return getIn(manifest, ["spec", "suspend"]) === true;
    case "Deployment":
      return getIn(manifest, ["spec", "paused"]) === true;
    default:
      return mayStayDegraded(object);
  }
}

/** Of those, the ones that fail a sync that looks at them. The rest stay Progressing or Suspended. */
export function mayStayDegraded({ address: { kind, group } }: RenderedObject): boolean {
  return DEGRADING_KINDS.includes(kind) || (kind.endsWith("Route") && ROUTE_GROUPS.includes(group));
}

/** Why a sync that waits for an object may never end. */
export interface HealthRisk {
  readonly object: RenderedObject;
  /** False if most clusters do make it healthy. */
  readonly isLikely: boolean;
  /** Completes "It …". */
  readonly why: string;
}

/** By position. A claim that a pod mounts, or that names its volume, is no risk. */
export function healthRisks(dependencies: Dependencies): Map<number, HealthRisk> {
  const mounters = mountersByClaim(dependencies);
  const risks = new Map<number, HealthRisk>();
  dependencies.objects.forEach((object, position) => {
    if (!mayStayUnhealthy(object)) return;
    const isBound = mounters.get(position)?.length || stringAt(object.manifest, "spec", "volumeName");
    if (!isBound) risks.set(position, riskOf(object));
  });
  return risks;
}

function riskOf(object: RenderedObject): HealthRisk {
  switch (object.address.kind) {
    case "PersistentVolumeClaim":
      return { object, isLikely: true, why: "stays Pending until a pod mounts it, in most storage classes" };
    case "Job":
      return { object, isLikely: true, why: "is suspended" };
    case "Deployment":
      return { object, isLikely: true, why: "is paused" };
    case "CronJob":
      return { object, isLikely: false, why: "is Degraded while its latest run has failed" };
    case "HorizontalPodAutoscaler":
    case "ScaledObject":
      return { object, isLikely: false, why: "is healthy only while it has metrics" };
    default:
      return {
        object,
        isLikely: false,
        why: "is healthy only once a controller gives it an address or accepts it",
      };
  }
}

export function gravestOf(risks: readonly HealthRisk[]): HealthRisk | undefined {
  return risks.find(({ isLikely }) => isLikely) ?? risks[0];
}

/** A Deployment turns Degraded at its deadline, which fails the sync and lets a fix in. These never do. */
export function hasNoDeadline({ address }: RenderedObject): boolean {
  return address.group === "apps" && (address.kind === "StatefulSet" || address.kind === "DaemonSet");
}
