import { type Address, address } from "./identity.ts";
import { ARGO_HOOK } from "./metadata.ts";
import { type Origin, placeOf } from "./origin.ts";
import { stringAt } from "./path.ts";
import type { Focus, Place } from "./source.ts";
import type { Path, ValueMap } from "./value.ts";

/** A Kubernetes object, written in a source or produced by a component, with the origin of its fields. */
export interface Resource {
  readonly value: ValueMap;
  readonly origin: Origin;
}

/** Parts that are missing, unknown or no string come out empty. */
export function addressOf(manifest: ValueMap): Address {
  const metadata = manifest.get("metadata");
  return address(
    stringAt(manifest, "apiVersion") ?? "",
    stringAt(manifest, "kind") ?? "",
    stringAt(metadata, "namespace") ?? "",
    stringAt(metadata, "name") ?? hookName(manifest),
  );
}

/** Argo CD creates a hook anew on each sync, so one may leave its name to the server. It then goes by `prefix*`. */
export function hookPrefix(manifest: ValueMap): string | undefined {
  const isUnnamedHook =
    stringAt(manifest, "metadata", "name") === undefined && annotationOf(manifest, ARGO_HOOK) !== undefined;
  return isUnnamedHook ? stringAt(manifest, "metadata", "generateName") : undefined;
}

function hookName(manifest: ValueMap): string {
  const prefix = hookPrefix(manifest);
  return prefix ? `${prefix}*` : "";
}

export function annotationOf(manifest: ValueMap, key: string): string | undefined {
  return stringAt(manifest, "metadata", "annotations", key);
}

export function placeIn(resource: Resource, path: Path, focus?: Focus): Place {
  return placeOf(resource.origin, path, focus);
}
