import type { Diagnostics } from "../model/diagnostic.ts";
import { describeIdentity } from "../model/identity.ts";
import { placeIn } from "../model/resource.ts";
import { positionOf } from "../model/source.ts";
import type { Inventory } from "../world/inventory.ts";
import type { Component, Draft, Entry } from "../world/outcome.ts";
import { spanOf } from "../yaml/locate.ts";

const NAME = ["metadata", "name"];

/** Two objects with one identity would overwrite each other in the cluster. */
export function reportDuplicates(inventory: Inventory, diagnostics: Diagnostics): void {
  for (const entries of inventory.duplicates()) {
    // Two that each depend on a cluster's answer may well exclude each other.
    const [first, ...others] = entries.filter((entry) => !entry.undecided);
    for (const other of others) {
      const span = spanOf(placeIn(first as Entry, NAME));
      diagnostics.error({
        code: "duplicate-object",
        message: `${describeIdentity(other.address)} is produced twice: here ${producerOf(other)}, and at ${span.file.path}:${positionOf(span).line} ${producerOf(first as Entry)}.`,
        at: placeIn(other, NAME),
        hint: "Give one of them another name or namespace, or remove one.",
      });
    }
  }
}

function producerOf(entry: Entry): string {
  if (entry.form === "consumed") return `in the app "${(entry as Component).rendered.app}"`;
  const { app, node, root } = entry as Draft;
  return node === undefined ? `in the app "${app}"` : `by node "${node}" of ${describeIdentity(root)}`;
}
