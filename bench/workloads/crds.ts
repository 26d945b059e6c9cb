import { dump } from "js-yaml";
import type { Files } from "../support/files.ts";

const COUNT = 20;
const FIELDS_PER_OBJECT = 6;
const DEPTH = 4;

const DESCRIPTION =
  "Says how the operator treats this part of the resource. If it is left out, the value of the parent " +
  "applies. Changing it restarts the pods that the operator manages.";

/** About 10 MB in all. Like the CRDs of large operators, they are deeply nested and mostly descriptions. */
export function largeCrds(folder: string): Files {
  const names = Array.from({ length: COUNT }, (_, index) => `Machine${index}`);
  return Object.fromEntries(names.map((kind) => [`${folder}/${kind}.yaml`, dump(crd(kind))]));
}

function crd(kind: string): object {
  const [group, plural] = ["operators.example.com", `${kind.toLowerCase()}s`];
  const openAPIV3Schema = { type: "object", properties: { spec: schema(DEPTH) } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind, plural },
      versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  };
}

function schema(depth: number): object {
  if (depth === 0) return { description: DESCRIPTION, type: "string" };
  const fields = Array.from({ length: FIELDS_PER_OBJECT }, (_, index) => [
    `field${index}`,
    schema(depth - 1),
  ]);
  return { description: DESCRIPTION, type: "object", properties: Object.fromEntries(fields) };
}
