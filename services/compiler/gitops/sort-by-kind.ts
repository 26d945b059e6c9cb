import { compareText, concatMap, groupBy } from "../../base/index.ts";
import type { Memo } from "../cache/index.ts";
import type { RenderedObject } from "../model/index.ts";

/** The order in which Argo CD applies the kinds of one wave. Other kinds follow. */
const KINDS = `Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy PodDisruptionBudget
  ServiceAccount Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim CustomResourceDefinition
  ClusterRole ClusterRoleBinding Role RoleBinding Service DaemonSet Pod ReplicationController ReplicaSet
  Deployment HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService`.split(/\s+/);

const KIND_RANKS = new Map(KINDS.map((kind, rank) => [kind, rank]));

/**
 * Sorts by app, kind and name. Ordering starts from this, so that its result does not depend on the order of
 * the source files.
 */
export function sortByKind(objects: readonly RenderedObject[], memo: Memo): RenderedObject[] {
  const apps = [...memo.groupByApp(objects)].sort(([left], [right]) => compareText(left, right));
  return concatMap(apps, ([, own]) => memo.call(sortApp, own));
}

function sortApp(objects: readonly RenderedObject[]): RenderedObject[] {
  const kinds = [...groupBy(objects, ({ address }) => address.kind)];
  kinds.sort(([left], [right]) => rankOf(left) - rankOf(right) || compareText(left, right));
  return concatMap(kinds, ([, ofKind]) => ofKind.sort(compareNames));
}

function rankOf(kind: string): number {
  return KIND_RANKS.get(kind) ?? KINDS.length;
}

function compareNames({ address: left }: RenderedObject, { address: right }: RenderedObject): number {
  return (
    compareText(left.namespace, right.namespace) ||
    compareText(left.name, right.name) ||
    compareText(left.group, right.group)
  );
}
