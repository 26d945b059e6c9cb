import type { Memo } from "../../cache/index.ts";
import type { Diagnostics, Problem } from "../../diagnostics/index.ts";
import { isExcludedByArgoCd } from "../../gitops/index.ts";
import {
  type AppLookups,
  type AppMembers,
  CRD,
  deriveForApps,
  holdsSopsFile,
  isCiphertext,
  isCrd,
  isKind,
  JOB,
  type Member,
  membersByApp,
  OPERATION,
  SECRET,
} from "../../kubernetes/index.ts";
import {
  describeAlike,
  describeIdentity,
  getIn,
  isHook,
  mapAt,
  ORDERINGS,
  type Ordering,
  type Path,
  placeOf,
  type RenderedObject,
} from "../../model/index.ts";

/** A problem that an object has under some consumers. */
interface Finding {
  readonly under: readonly Ordering[];
  readonly object: RenderedObject;
  readonly path: Path;
  readonly code: Problem["code"];
  /** Follows the object's name. */
  readonly predicate: string;
  readonly hint: string;
}

type Rule = (member: Member, lookups: AppLookups) => Finding | undefined;

const RULE_BY_KIND: ReadonlyMap<string, Rule> = new Map([
  [CRD.kind, droppedCrdField],
  ["ClusterRole", aggregatedRules],
  ["HorizontalPodAutoscaler", scaledReplicas],
  ["ScaledObject", scaledReplicas],
  [JOB.kind, repeatingJob],
  [SECRET.kind, bareCiphertext],
]);

/**
 * Warns of valid objects that a consumer will not bring about as written. It undoes what the cluster makes of
 * them for ever, or it skips them, or it cannot read them.
 */
export function checkForConsumer(
  objects: readonly RenderedObject[],
  ordering: Ordering,
  memo: Memo,
  diagnostics: Diagnostics,
): void {
  for (const finding of deriveForApps(findingsOf, membersByApp(objects, memo)).flat()) {
    const { under, object, path, code, predicate, hint } = finding;
    if (!under.includes(ordering)) continue;
    diagnostics.forApp(object.app).warning({
      code,
      message: `${describeIdentity(object.address)} ${predicate}`,
      at: placeOf(object.origin, path),
      hint,
      repeatKey: describeAlike(object.address),
    });
  }
}

function findingsOf({ members }: AppMembers, lookups: AppLookups): Finding[] {
  const findings: Finding[] = [];
  for (const member of members) {
    // What is in a residual Graph is kro's to apply.
    if (member.object.form === "residual") continue;
    const finding = RULE_BY_KIND.get(member.address.kind)?.(member, lookups) ?? excludedKind(member);
    const encrypted = sopsFile(member);
    if (finding) findings.push(finding);
    if (encrypted) findings.push(encrypted);
  }
  return findings;
}

function droppedCrdField({ object, address, manifest }: Member): Finding | undefined {
  if (!isCrd(address)) return undefined;
  const path = ["spec", "preserveUnknownFields"];
  if (getIn(manifest, path) !== false) return undefined;
  return {
    under: ["argocd"],
    object,
    path,
    code: "never-in-sync",
    predicate:
      'sets "preserveUnknownFields: false", which the server does not store, so Argo CD syncs it again and again.',
    hint: "Leave the field out. False is the default.",
  };
}

function aggregatedRules({ object, manifest }: Member): Finding | undefined {
  if (!manifest.get("aggregationRule") || !manifest.get("rules")) return undefined;
  return {
    under: ["argocd", "flux"],
    object,
    path: ["rules"],
    code: "never-in-sync",
    predicate: 'sets "rules" although Kubernetes aggregates them, so each undoes the other for ever.',
    hint: 'Leave "rules" out, even if it is empty.',
  };
}

function scaledReplicas({ references }: Member, lookups: AppLookups): Finding | undefined {
  const path = ["spec", "replicas"];
  const workload = references
    .map(({ key }) => lookups.named(key)?.object)
    .find(
      (target) => target && target.form !== "residual" && typeof getIn(target.manifest, path) === "bigint",
    );
  if (!workload) return undefined;
  return {
    under: ["argocd", "flux", "kpt"],
    object: workload,
    path,
    code: "replicas-under-autoscaler",
    predicate: 'sets "spec.replicas" although an autoscaler manages that, so each sync undoes the scaling.',
    hint: "Leave the field out.",
  };
}

function repeatingJob({ object, address, manifest }: Member): Finding | undefined {
  if (!isKind(address, JOB)) return undefined;
  const path = ["spec", "ttlSecondsAfterFinished"];
  const isOfOperation = object.component?.includes(`${OPERATION.group}/${OPERATION.kind}/`);
  if (typeof getIn(manifest, path) !== "bigint" || isOfOperation) return undefined;
  return {
    under: isHook(manifest) ? ["flux", "kpt"] : ["argocd", "flux", "kpt"],
    object,
    path,
    code: "job-repeats",
    predicate: 'has "ttlSecondsAfterFinished", so it is created and run again after each clean-up.',
    hint: "Leave the field out, unless that is what you want.",
  };
}

function excludedKind({ object, address }: Member): Finding | undefined {
  if (!isExcludedByArgoCd(address)) return undefined;
  return {
    under: ["argocd"],
    object,
    path: ["kind"],
    code: "argocd-excludes-kind",
    predicate:
      "is of a kind that Argo CD 3 excludes by default. It is never applied, and its app still counts as synced.",
    hint: 'Take the kind off "resource.exclusions" in the ConfigMap argocd-cm, or apply the object some other way.',
  };
}

/** A SopsSecret is meant to reach the cluster encrypted, where its operator decrypts it. */
function sopsFile({ object, address, manifest }: Member): Finding | undefined {
  const isInFile = object.form === "encrypted";
  const isEncrypted = isInFile || (isKind(address, SECRET) && holdsSopsFile(manifest));
  if (!isEncrypted || address.kind === "SopsSecret") return undefined;
  return {
    under: ["argocd", "kpt"],
    object,
    path: ["kind"],
    code: "sops-not-decrypted",
    predicate: `${isInFile ? "is in" : "holds"} a SOPS file, which only Flux decrypts by itself. Any other consumer applies the ciphertext as the value.`,
    hint: "Give the consumer a plugin that runs sops, or keep the data in a SopsSecret for its operator.",
  };
}

/** As when a tool, or a copy by hand, has dropped the `sops` block. */
function bareCiphertext({ object, address, manifest }: Member): Finding | undefined {
  if (!isKind(address, SECRET) || object.form === "encrypted") return undefined;
  const field = ["data", "stringData"].find((key) =>
    [...(mapAt(manifest, key)?.values() ?? [])].some(isCiphertext),
  );
  if (field === undefined) return undefined;
  return {
    under: ORDERINGS,
    object,
    path: ["kind"],
    code: "sops-not-decrypted",
    predicate: `has SOPS ciphertext in "${field}", but not the "sops" block without which nothing can decrypt it.`,
    hint: "Keep the Secret in a file of its own, exactly as sops wrote it.",
  };
}
