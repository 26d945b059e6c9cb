import { deepStrictEqual, strictEqual } from "node:assert";
import { load } from "js-yaml";

interface Manifest {
  readonly kind: string;
  readonly metadata: { readonly name: string; annotations?: Record<string, string> };
}

/** Sync waves and field declarations, for which the peers have nothing. */
const OWN_ANNOTATION = /^(argocd\.argoproj\.io|field\.knot8\.io)\//;

/** Throws unless two YAML streams hold the same `count` objects. A library reads them, not our own reader. */
export function assertSameObjects(actual: string, expected: string, count: number): void {
  const [actualObjects, expectedObjects] = [objectsIn(actual), objectsIn(expected)];
  strictEqual(actualObjects.size, count);
  strictEqual(expectedObjects.size, count);
  for (const [key, object] of expectedObjects) deepStrictEqual(actualObjects.get(key), object);
}

function objectsIn(stream: string): Map<string, Manifest> {
  const documents = stream.split(/^---$/m).filter((text) => /^kind:/m.test(text));
  const objects = documents.map((text) => withoutOwnAnnotations(load(text) as Manifest));
  return new Map(objects.map((object) => [`${object.kind} ${object.metadata.name}`, object]));
}

function withoutOwnAnnotations(object: Manifest): Manifest {
  const { annotations = {}, ...metadata } = object.metadata;
  const others = Object.entries(annotations).filter(([key]) => !OWN_ANNOTATION.test(key));
  return { ...object, metadata: { ...metadata, annotations: Object.fromEntries(others) } };
}
