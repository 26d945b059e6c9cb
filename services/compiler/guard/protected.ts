import { commaList } from "../model/comma-list.ts";
import type { Identity } from "../model/identity.ts";
import { annotationOf } from "../model/resource.ts";
import type { Ordering } from "../model/settings.ts";
import type { ValueMap } from "../model/value.ts";
import { typeName } from "../native/kinds.ts";

/** Kinds whose deletion takes data, or other objects, with it. */
const PROTECTED_KINDS = [
  "Namespace",
  "PersistentVolumeClaim",
  "PersistentVolume",
  "CustomResourceDefinition.apiextensions.k8s.io",
  "*.services.k8s.aws",
  "*.cnrm.cloud.google.com",
  "*.azure.com",
  "*.crossplane.io",
  "*.upbound.io",
];

/** A test for the built-in protected kinds and a project's own: `Kind.group` globs, or `Kind` for a core kind. */
export function protectedKinds(protect: readonly string[]): (identity: Identity) => boolean {
  const builtIn = globsToRegExp(PROTECTED_KINDS);
  const added = globsToRegExp(protect);
  return ({ kind, group }) => {
    const type = typeName({ group, kind });
    // Erring towards protection, a project's bare `StatefulSet` or `Secret.*` matches in any group.
    return builtIn.test(type) || added.test(type) || added.test(kind) || added.test(`${kind}.${group}`);
  };
}

function globsToRegExp(globs: readonly string[]): RegExp {
  const patterns = globs.map((glob) =>
    glob
      .replace(/[.+^$()|[\]\\]/g, "\\$&")
      .replace(/\*+/g, ".*")
      .replaceAll("?", ".")
      .replace(/\{([^{}]*)\}/g, (_, choices: string) => `(?:${choices.replaceAll(",", "|")})`)
      .replace(/[{}]/g, "\\$&"),
  );
  return new RegExp(`^(?:${patterns.join("|")})$`, "i");
}

/** The annotation that keeps each consumer from deleting an object that leaves its folder. */
export const PRUNE_PROTECTION: Readonly<Record<Ordering, string>> = {
  argocd: "argocd.argoproj.io/sync-options: Prune=false",
  flux: "kustomize.toolkit.fluxcd.io/prune: disabled",
  kpt: "client.lifecycle.config.k8s.io/deletion: detach",
  none: "your consumer's annotation against pruning",
};

/** With `ordering: none` the consumer is not known, so any one's annotation counts. */
export function isPruneProtected(manifest: ValueMap, ordering: Ordering): boolean {
  const syncOptions = commaList(annotationOf(manifest, "argocd.argoproj.io/sync-options"));
  const argocd = syncOptions.includes("Prune=false") || syncOptions.includes("Prune=confirm");
  const flux = annotationOf(manifest, "kustomize.toolkit.fluxcd.io/prune") === "disabled";
  const kpt =
    annotationOf(manifest, "client.lifecycle.config.k8s.io/deletion") === "detach" ||
    annotationOf(manifest, "cli-utils.sigs.k8s.io/on-remove") === "keep";
  return { argocd, flux, kpt, none: argocd || flux || kpt }[ordering];
}
