import { concatMap } from "../../../base/index.ts";
import { type Identity, identityKey } from "../../model/index.ts";
import type { Draft, Inventory, NodeGroup, Produced } from "../expand/index.ts";

const NONE: readonly Draft[] = [];

/**
 * Gives the drafts that come directly before a draft. Edges name drafts as they were produced, so `drafts` must
 * have at least those that have been patched since.
 */
export function predecessors(
  drafts: readonly Draft[],
  inventory: Inventory,
): (draft: Draft) => readonly Draft[] {
  const edges = new ObjectEdges(inventory);
  const current = new Map(drafts.filter((draft) => draft.amends).map((draft) => [draft.amends, draft]));
  const lists = new Map<NodeGroup | undefined, readonly Draft[]>();
  return ({ group }) => {
    if (current.size === 0) return edges.before(group);
    const list = lists.get(group) ?? edges.before(group).map((draft) => current.get(draft) ?? draft);
    lists.set(group, list);
    return list;
  };
}

/** Turns the edges between nodes into edges between objects. */
class ObjectEdges {
  readonly #inventory: Inventory;
  readonly #before = new Map<NodeGroup, readonly Draft[]>();

  constructor(inventory: Inventory) {
    this.#inventory = inventory;
  }

  /** The drafts, as first produced, that come directly before a node's objects. The objects of one node share the list. */
  before(group: NodeGroup | undefined): readonly Draft[] {
    if (!group) return NONE;
    const only = group.after[0];
    if (!group.parent && group.after.length <= 1) {
      // Most nodes come after one other at most, which leaves nothing to merge.
      if (!only) return NONE;
      if ("members" in only && only.yields && only !== group) return only.members;
    }
    let drafts = this.#before.get(group);
    if (!drafts) {
      this.#before.set(group, NONE);
      const direct = concatMap(group.after, (after) => this.#objectsOf(after, group));
      const all = new Set([...this.before(group.parent), ...direct]);
      // Reading one's own object, or the component that one is part of, orders nothing.
      for (const member of group.members) all.delete(member);
      drafts = [...all];
      this.#before.set(group, drafts);
    }
    return drafts;
  }

  #objectsOf(after: NodeGroup | Identity, reader: NodeGroup): readonly Draft[] {
    if ("members" in after) return after.yields ? after.members : this.before(after);
    const entry = this.#find(after);
    if (!entry) return NONE;
    if (entry.form !== "consumed") return [entry];
    const groups = [...entry.groups];
    return groups.some((group) => encloses(group, reader)) ? NONE : groups.flatMap((group) => group.members);
  }

  #find(identity: Identity): Produced | undefined {
    const keys = [
      identity,
      { ...identity, namespace: "" },
      { ...identity, namespace: identity.namespace || "default" },
    ];
    return keys.map((key) => this.#inventory.find(identityKey(key))).find(Boolean);
  }
}

function encloses(outer: NodeGroup, inner: NodeGroup | undefined): boolean {
  return inner !== undefined && (inner === outer || encloses(outer, inner.parent));
}
