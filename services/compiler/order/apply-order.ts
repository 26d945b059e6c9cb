import { concatMap } from "../model/concat-map.ts";
import { groupBy } from "../model/group-by.ts";
import { compareText } from "../model/identity.ts";
import { Memo } from "../model/memo.ts";
import type { RenderedObject } from "../model/render.ts";
import { type Arrow, rankByArrows } from "./cycles.ts";
import type { Dependencies } from "./dependencies.ts";

/** The order in which Argo CD applies the kinds of one wave. Other kinds follow. */
const KINDS = `Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy PodDisruptionBudget
  ServiceAccount Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim CustomResourceDefinition
  ClusterRole ClusterRoleBinding Role RoleBinding Service DaemonSet Pod ReplicationController ReplicaSet
  Deployment HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService`.split(/\s+/);

const KIND_RANKS = new Map(KINDS.map((kind, rank) => [kind, rank]));

const sortedApps = new Memo<readonly RenderedObject[]>();

/** By app, kind and name. Starting from this order keeps the result free of the order of the sources. */
export function sortByKind(objects: readonly RenderedObject[]): RenderedObject[] {
  const apps = [...groupBy(objects, ({ app }) => app)].sort(([left], [right]) => compareText(left, right));
  return concatMap(apps, ([, own]) => sortedApps.get(own, [], () => sortApp(own)));
}

function sortApp(objects: readonly RenderedObject[]): RenderedObject[] {
  const ranked = objects.map((object) => ({
    object,
    rank: KIND_RANKS.get(object.address.kind) ?? KINDS.length,
  }));
  ranked.sort(
    ({ object: left, rank: leftRank }, { object: right, rank: rightRank }) =>
      leftRank - rightRank ||
      compareText(left.address.kind, right.address.kind) ||
      compareText(left.address.namespace, right.address.namespace) ||
      compareText(left.address.name, right.address.name) ||
      compareText(left.address.group, right.address.group),
  );
  return ranked.map(({ object }) => object);
}

/**
 * Positions in an order that `kubectl apply` can follow: app after app, within one by `compareStages`,
 * and otherwise each object after what it depends on.
 */
export function applyOrder(
  dependencies: Dependencies,
  compareStages: (left: number, right: number) => number = () => 0,
): number[] {
  const { objects, at } = dependencies;
  const links = dependencies.links.filter(({ reason }) => reason !== "likely" && reason !== "call");
  const appRanks = rankApps(dependencies, links);
  const planned = sortPositions(
    objects.length,
    (left, right) => (appRanks[left] as number) - (appRanks[right] as number) || compareStages(left, right),
  );

  const placeOf = new Int32Array(objects.length);
  planned.forEach((position, place) => {
    placeOf[position] = place;
  });
  const arrows = links
    .filter(({ before, after }) => at(before).app !== at(after).app || compareStages(before, after) <= 0)
    .map(({ before, after }) => ({ before: placeOf[before] as number, after: placeOf[after] as number }));
  if (arrows.every(({ before, after }) => before < after)) return planned;
  const rankOf = rankByArrows(objects.length, arrows);
  const places = sortPositions(objects.length, (left, right) => rankOf(left) - rankOf(right));
  return places.map((place) => planned[place] as number);
}

function sortPositions(count: number, compare: (left: number, right: number) => number): number[] {
  return Array.from({ length: count }, (_, position) => position).sort(compare);
}

/** The rank of each object's app, which is above those of the apps that it depends on. */
export function rankApps({ objects, at }: Dependencies, links: readonly Arrow[]): number[] {
  const numbers = new Map<string, number>();
  for (const { app } of objects) numbers.set(app, numbers.get(app) ?? numbers.size);
  const numberAt = (position: number): number => numbers.get(at(position).app) as number;
  const arrows = links
    .filter(({ before, after }) => at(before).app !== at(after).app)
    .map(({ before, after }) => ({ before: numberAt(before), after: numberAt(after) }));
  const rankOf = rankByArrows(numbers.size, arrows);
  return objects.map((_, position) => rankOf(numberAt(position)));
}
