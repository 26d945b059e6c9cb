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
  const lists = new Map<readonly Draft[], readonly Draft[]>();
  return ({ group }) => {
    const produced = edges.before(group);
    if (current.size === 0) return produced;
    const list = lists.get(produced) ?? produced.map((draft) => current.get(draft) ?? draft);
    lists.set(produced, list);
    return list;
  };
}

/** Turns the edges between nodes into edges between objects. */
class ObjectEdges {
  readonly #inventory: Inventory;
  readonly #before = new Map<NodeGroup, readonly Draft[]>();
  readonly #matches = new Map<readonly Identity[], readonly Draft[]>();
  readonly #sets = new Map<readonly Draft[], ReadonlySet<Draft>>();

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
      drafts = this.#merge(
        [this.before(group.parent), ...group.after.map((after) => this.#objectsOf(after, group))],
        group,
      );
      this.#before.set(group, drafts);
    }
    return drafts;
  }

  /** If one list has it all, that very list is given, so that nodes which come after the same objects share it. */
  #merge(lists: readonly (readonly Draft[])[], { members }: NodeGroup): readonly Draft[] {
    const [only = NONE, ...others] = lists.filter((list) => list.length > 0);
    if (others.length === 0) {
      const set = this.#sets.get(only) ?? new Set(only);
      this.#sets.set(only, set);
      if (!members.some((member) => set.has(member))) return only;
    }
    const all = new Set(concatMap(lists, (list) => list));
    // Reading one's own object, or the component that one is part of, orders nothing.
    for (const member of members) all.delete(member);
    return [...all];
  }

  #objectsOf(after: NodeGroup["after"][number], reader: NodeGroup): readonly Draft[] {
    if ("members" in after) return after.yields ? after.members : this.before(after);
    if ("addresses" in after) return this.#matchesOf(after.addresses, reader);
    const entry = this.#find(after);
    if (!entry) return NONE;
    if (entry.form !== "consumed") return [entry];
    const groups = [...entry.groups];
    return groups.some((group) => encloses(group, reader)) ? NONE : groups.flatMap((group) => group.members);
  }

  #matchesOf(addresses: readonly Identity[], reader: NodeGroup): readonly Draft[] {
    let drafts = this.#matches.get(addresses);
    if (drafts) return drafts;
    drafts = [...new Set(concatMap(addresses, (address) => this.#objectsOf(address, reader)))];
    // Which objects a component stands for depends on the reader.
    if (addresses.every((address) => this.#find(address)?.form !== "consumed"))
      this.#matches.set(addresses, drafts);
    return drafts;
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
