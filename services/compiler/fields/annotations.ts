import type { Path } from "../model/value.ts";

export const FIELD_PREFIX = "field.knot8.io/";
export const ANNOTATIONS: Path = ["metadata", "annotations"];

/** The field that an annotation declares, if it declares one. */
export function fieldNameOf(annotation: string): string | undefined {
  return annotation.startsWith(FIELD_PREFIX) ? annotation.slice(FIELD_PREFIX.length) : undefined;
}

/** Tells a manifest from a map of values, which may well have a field called `kind`. */
export function hasManifestKeys(map: ReadonlyMap<string, unknown>): boolean {
  return ["apiVersion", "kind", "metadata"].filter((key) => map.has(key)).length >= 2;
}
