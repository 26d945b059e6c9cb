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
  return itemsAt(graph, "spec", "nodes")
    .flatMap((node) => mapAt(node, "ref") ?? [])
    .map(addressOf);
}
