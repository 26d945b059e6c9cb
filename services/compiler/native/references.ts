import { type Address, identityKey } from "../model/identity.ts";
import { addressOf } from "../model/resource.ts";
import type { ValueMap } from "../model/value.ts";
import { findReferences, type NativeReference } from "./find-references.ts";
import { type Host, hostsCalledBy, type PodTemplate, podTemplateOf } from "./pods.ts";

/** What Kubernetes makes of one manifest, as far as other objects are concerned. */
export interface Facts {
  readonly address: Address;
  readonly key: string;
  readonly pod: PodTemplate | undefined;
  readonly references: readonly NativeReference[];
  readonly hosts: readonly Host[];
}

const NO_HOSTS: readonly Host[] = [];

const cache = new WeakMap<ValueMap, Facts>();

/** Worked out once for each manifest. Pass its address if it is at hand. */
export function factsOf(manifest: ValueMap, knownAddress?: Address): Facts {
  const cached = cache.get(manifest);
  if (cached) return cached;
  const address = knownAddress ?? addressOf(manifest);
  const pod = podTemplateOf(manifest);
  const references = findReferences(manifest, address, pod);
  const facts = {
    address,
    key: identityKey(address),
    pod,
    references,
    hosts: pod ? hostsCalledBy(pod) : NO_HOSTS,
  };
  cache.set(manifest, facts);
  return facts;
}

/** What a manifest names: mounts, sources of variables, accounts, autoscaler targets, backends and so on. */
export function referencesOf(manifest: ValueMap): readonly NativeReference[] {
  return factsOf(manifest).references;
}
