import { listSome } from "../../base/index.ts";
import { Memo } from "../../compiler/cache/index.ts";
import {
  cascadeOf,
  cascadeOfEdit,
  isApplicationSet,
  isPruneProtected,
  PRUNE_PROTECTION,
} from "../../compiler/gitops/index.ts";
import type { Render } from "../../compiler/index.ts";
import {
  isKind,
  OPERATION,
  residualTemplates,
  type SchemaCatalog,
  scoped,
} from "../../compiler/kubernetes/index.ts";
import {
  type Address,
  addressOf,
  describeIdentity,
  identityKey,
  type ObjectForm,
  type Ordering,
  type ValueMap,
} from "../../compiler/model/index.ts";
import { allows } from "./consent.ts";
import { keepsEverything, type Placed } from "./keeps-everything.ts";
import { protectedKinds } from "./protected.ts";

/** A deletion that needs consent. It is plain data. */
export interface GuardedDeletion {
  readonly reason:
    | "app-removed"
    | "app-emptied"
    | "moved"
    | "owner-changed"
    | "protected-kind"
    | "cascades"
    | "generates-less";
  /** The app that published it. */
  readonly app: string;
  /** Absent when a whole app goes. */
  readonly object?: Address;
  /** One sentence on what would happen. */
  readonly message: string;
  /** The same without its subject, which is the object or else the app: `is removed.` */
  readonly predicate: string;
  /** The narrowest consent that allows it. */
  readonly consent: string;
  /** Whether one of the given consents does. */
  readonly allowed: boolean;
}

type Finding = Omit<GuardedDeletion, "message" | "consent" | "allowed">;

/** An object in a cluster, and what put it there. */
interface ClusterObject {
  readonly app: string;
  readonly address: Address;
  readonly form: ObjectForm;
  readonly component?: string;
  /** The residual Graph that holds it. */
  readonly graph?: Address;
  manifest(): ValueMap | undefined;
  /** With the annotations that ordering added, if `manifest` lacks them. */
  applied?(): ValueMap | undefined;
}

/** What the guard needs to know of the previous publication. */
export interface GuardedPublication {
  readonly objects: readonly ClusterObject[];
  readonly protect?: readonly string[];
}

/** What publishing a render over `previous` would delete that needs consent. The render must have its objects. */
export function guardDeletions(
  previous: GuardedPublication | undefined,
  render: Pick<Render, "environment" | "apps" | "objects" | "held" | "schemas">,
  consents: readonly string[],
  memo = new Memo(),
): GuardedDeletion[] {
  if (!previous) return [];
  // Most changes keep every object where it is. Only the edit of an ApplicationSet can then delete anything.
  const keepsAll = keepsEverything(previous.objects, render.objects, memo);
  const atStake = <Item extends Placed>(objects: readonly Item[]): readonly Item[] =>
    keepsAll ? memo.filter(objects, generatesApplications) : objects;
  const published = atStake(previous.objects);
  if (published.length === 0) return [];

  const { ordering, protect } = render.environment;
  // Otherwise one commit could take a kind off the list and delete its objects.
  const isProtected = protectedKinds([...protect, ...(previous.protect ?? [])]);
  const rendered = atStake(render.objects).map(({ app, address, form, manifest }) => ({
    app,
    address,
    form,
    manifest: () => manifest,
  }));
  const before = clusterObjects(published, render.schemas);
  const after = clusterObjects(rendered, render.schemas);
  const filledApps = new Set(rendered.filter(({ form }) => form !== "partial").map(({ app }) => app));
  const heldApps = new Set(render.held.map(({ app }) => app));

  const findings: Finding[] = [];
  const lostApps = new Map<string, ClusterObject[]>();
  for (const [key, old] of before) {
    if (heldApps.has(old.app)) continue;
    if (!after.has(key) && isOneShot(old) && !isProtected(old.address)) continue;
    if (filledApps.has(old.app)) {
      const finding = judgeObject(old, after.get(key), isProtected);
      if (finding && !survivesPruning(old, ordering)) findings.push(withRemedy(finding, old, ordering));
      findings.push(...judgeEdit(old, after.get(key)));
    } else if (old.form !== "partial") {
      if (!lostApps.has(old.app)) lostApps.set(old.app, []);
      lostApps.get(old.app)?.push(old);
    }
  }
  const apps = [...lostApps].map(([app, lost]) =>
    judgeApp(app, render.apps.includes(app), lost, isProtected),
  );
  return [...apps, ...findings].map((finding) => withConsent(finding, consents));
}

function generatesApplications({ address }: Placed): boolean {
  return isApplicationSet(address);
}

/** The objects of the branch, and those that kro makes from its residual Graphs. */
function clusterObjects(
  objects: readonly ClusterObject[],
  schemas: SchemaCatalog,
): Map<string, ClusterObject> {
  const all = new Map<string, ClusterObject>();
  for (const object of objects) {
    all.set(identityKey(scoped(object.address, schemas)), object);
    const graph = object.form === "residual" ? object.manifest() : undefined;
    if (!graph) continue;
    for (const template of residualTemplates(graph)) {
      const address = addressOf(template);
      all.set(identityKey(scoped(address, schemas)), {
        app: object.app,
        address,
        form: "whole",
        graph: object.address,
        manifest: () => template,
      });
    }
  }
  return all;
}

/** An Operation and its objects are retired once it has finished, which may well empty their app. */
function isOneShot({ address, component = "" }: ClusterObject): boolean {
  const producer = component.split(" > ").at(-1) ?? "";
  return isKind(address, OPERATION) || producer.startsWith(`${OPERATION.group}/${OPERATION.kind}/`);
}

function judgeApp(
  app: string,
  isStillListed: boolean,
  lost: readonly ClusterObject[],
  isProtected: (address: Address) => boolean,
): Finding {
  const addresses = lost.map(({ address }) => address);
  const protectedFirst = [
    ...addresses.filter(isProtected),
    ...addresses.filter((address) => !isProtected(address)),
  ];
  const effect = isStillListed ? "renders to nothing" : "is removed";
  return {
    reason: isStillListed ? "app-emptied" : "app-removed",
    app,
    predicate: `${effect}. It published ${listSome(protectedFirst.map(describeIdentity))}.`,
  };
}

function judgeObject(
  old: ClusterObject,
  now: ClusterObject | undefined,
  isProtected: (address: Address) => boolean,
): Finding | undefined {
  const { app, address: object } = old;
  if (now && now.app !== app) {
    const predicate = `moves from app ${app} to ${now.app}, and ${app} may delete it.`;
    return { reason: "moved", app, object, predicate };
  }
  if (now && ownerOf(now) === ownerOf(old)) return undefined;
  const cascades = cascadeOf(object, old.manifest) !== undefined;
  if (!cascades && !isProtected(object)) return undefined;
  const loss = cascades ? "all that it delivered goes with it" : "its kind is protected";
  if (!now) {
    const predicate = `is deleted from app ${app}, and ${loss}.`;
    return { reason: cascades ? "cascades" : "protected-kind", app, object, predicate };
  }
  const predicate = `passes from ${ownerOf(old)} to ${ownerOf(now)}, which counts as deleting it, and ${loss}.`;
  return { reason: "owner-changed", app, object, predicate };
}

/** An annotation against pruning is no help here, since it is the set's own controller that deletes. */
function judgeEdit(old: ClusterObject, now: ClusterObject | undefined): Finding[] {
  if (!now || !isApplicationSet(old.address) || old.form === "partial" || now.form === "partial") return [];
  const [before, after] = [old.manifest(), now.manifest()];
  const predicate = before && after && cascadeOfEdit(before, after);
  return predicate ? [{ reason: "generates-less", app: old.app, object: old.address, predicate }] : [];
}

function ownerOf({ form, graph }: ClusterObject): string {
  if (graph) return `the residual ${describeIdentity(graph)}`;
  return form === "partial" ? "whatever applies the object it patches" : "the deploy branch";
}

/** Argo CD and Flux read the protection from the live object, so it must be published already. kro ignores it. */
function survivesPruning(old: ClusterObject, ordering: Ordering): boolean {
  if (old.form === "partial") return true;
  const manifest = old.graph ? undefined : (old.applied?.() ?? old.manifest());
  return manifest !== undefined && isPruneProtected(manifest, ordering);
}

function withRemedy(finding: Finding, old: ClusterObject, ordering: Ordering): Finding {
  if (finding.reason !== "moved") return finding;
  const remedy = isOneShot(old)
    ? "The Operation would then run a second time, so leave it where it is until it has finished."
    : `To move it safely, first publish it with ${PRUNE_PROTECTION[ordering]}.`;
  return { ...finding, predicate: `${finding.predicate} ${remedy}` };
}

function withConsent(finding: Finding, consents: readonly string[]): GuardedDeletion {
  const { app, object } = finding;
  const allowed = allows(consents, finding);
  // The consent is printed inside a command, so a name that a shell or our parser would split is not offered.
  const candidates = object ? [`${object.kind}/${object.name}`, app] : [app];
  const consent = candidates.find((candidate) => /^[\p{L}\p{N}_.:@/-]+$/u.test(candidate)) ?? "*";
  const message = `${object ? describeIdentity(object) : `App ${app}`} ${finding.predicate}`;
  return { ...finding, message, consent, allowed };
}
