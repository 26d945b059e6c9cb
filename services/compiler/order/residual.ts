import type { Address } from "../model/identity.ts";
import { itemsAt, mapAt } from "../model/path.ts";
import { addressOf } from "../model/resource.ts";
import type { ValueMap } from "../model/value.ts";

/** The objects that kro will create from a residual Graph. Their fields may be `${...}` expressions. */
export function residualTemplates(graph: ValueMap): ValueMap[] {
  return itemsAt(graph, "spec", "nodes").flatMap((node) => mapAt(node, "template") ?? []);
}

/** The objects that a residual Graph reads. */
export function residualReads(graph: ValueMap): Address[] {
  const refs = itemsAt(graph, "spec", "nodes").flatMap((node) => mapAt(node, "ref") ?? []);
  return refs.map((ref) => addressInGraph(ref, graph));
}

/** A node that names no namespace is in its Graph's, unless its kind has none. */
export function addressInGraph(node: ValueMap, graph: ValueMap): Address {
  const address = addressOf(node);
  return address.namespace ? address : { ...address, namespace: addressOf(graph).namespace };
}
