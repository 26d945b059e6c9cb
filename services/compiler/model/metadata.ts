import { deleteIn, mapAt } from "./path.ts";
import { EMPTY_MAP, isMap, type Path, type ValueMap } from "./value.ts";

export const NAME_PATH: Path = ["metadata", "name"];
export const NAMESPACE_PATH: Path = ["metadata", "namespace"];
export const ANNOTATIONS_PATH: Path = ["metadata", "annotations"];

/** The annotations that make an object a hook. */
export const ARGO_HOOK = "argocd.argoproj.io/hook";
export const HELM_HOOK = "helm.sh/hook";

/** Empty if it is missing, unknown or no map. */
export function metadataOf(manifest: ValueMap): ValueMap {
  const metadata = manifest.get("metadata");
  return isMap(metadata) ? metadata : EMPTY_MAP;
}

/** Empty if they are missing, unknown or no map. */
export function annotationsOf(manifest: ValueMap): ValueMap {
  const annotations = metadataOf(manifest).get("annotations");
  return isMap(annotations) ? annotations : EMPTY_MAP;
}

/** A copy without these annotations, and without the map itself if they were all that it held. */
export function withoutAnnotations(manifest: ValueMap, keys: readonly string[]): ValueMap {
  const stripped = keys.reduce((value, key) => deleteIn(value, [...ANNOTATIONS_PATH, key]), manifest);
  const isEmptied = stripped !== manifest && mapAt(stripped, ...ANNOTATIONS_PATH)?.size === 0;
  return isEmptied ? deleteIn(stripped, ANNOTATIONS_PATH) : stripped;
}
