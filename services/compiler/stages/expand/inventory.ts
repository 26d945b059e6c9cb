import { kindKey } from "../../kubernetes/index.ts";
import type { ExpandedSource, InventoryEntry, PatchDraft, Produced, Topic } from "./expanded-source.ts";

const NOTHING: readonly never[] = [];

/** What the last round produced, for the next one to read. */
export class Inventory {
  readonly #results: readonly ExpandedSource[];
  /** The first entry of each identity, and apart from that all the entries of those that have several. */
  readonly #objects = new Map<string, Produced>();
  readonly #repeated = new Map<string, Produced[]>();
  readonly #patches = new Map<string, PatchDraft[]>();
  /** Only those on an entry. */
  readonly #patchesByKind = new Map<string, PatchDraft[]>();
  readonly #unnamed = new Map<string, Produced[]>();
  #kinds: Map<string, Produced[]> | undefined;
  #isFinal: boolean;

  constructor(results: readonly ExpandedSource[], isFinal: boolean) {
    this.#results = results;
    this.#isFinal = isFinal;
    for (const result of results) {
      for (const component of result.components) {
        if (!component.stays) this.#add(component);
      }
      for (const draft of result.drafts) this.#add(draft);
      for (const patch of result.patches) if (patch.key !== undefined) add(this.#patches, patch.key, patch);
    }
    for (const [key, patches] of this.#patches) {
      for (const patch of this.#objects.has(key) ? patches : [])
        add(this.#patchesByKind, kindKey(patch.address), patch);
    }
  }

  get isFinal(): boolean {
    return this.#isFinal;
  }

  /** From now on, what is missing is missing for good rather than pending. */
  makeFinal(): void {
    this.#isFinal = true;
  }

  /** Undefined means that a later round may still produce it. */
  ask(topic: Topic, key: string): readonly InventoryEntry[] | undefined {
    if (topic === "patches") return this.patchesOn(key);
    if (topic === "kind's patches") return this.#patchesByKind.get(key) ?? NOTHING;
    if (topic === "unnamed") return this.#unnamed.get(key) ?? NOTHING;
    const entries = topic === "object" ? this.#entriesOf(key) : this.#byKind().get(key);
    return entries ?? (this.#isFinal ? NOTHING : undefined);
  }

  /** The first object or component with this identity key. */
  find(key: string): Produced | undefined {
    return this.#objects.get(key);
  }

  patchesOn(key: string): readonly PatchDraft[] {
    return this.#patches.get(key) ?? NOTHING;
  }

  /** The entries of each identity that has several. */
  duplicates(): (readonly Produced[])[] {
    return [...this.#repeated.values()];
  }

  #add(entry: Produced): void {
    const { key } = entry;
    if (key === undefined) add(this.#unnamed, kindKey(entry.address), entry);
    else if (!this.#objects.has(key)) this.#objects.set(key, entry);
    else if (this.#repeated.has(key)) add(this.#repeated, key, entry);
    else this.#repeated.set(key, [this.#objects.get(key) as Produced, entry]);
  }

  #entriesOf(key: string): readonly Produced[] | undefined {
    const first = this.#objects.get(key);
    return first && (this.#repeated.get(key) ?? [first]);
  }

  #byKind(): Map<string, Produced[]> {
    if (this.#kinds) return this.#kinds;
    this.#kinds = new Map();
    for (const entry of this.#results.flatMap(readableEntries))
      add(this.#kinds, kindKey(entry.address), entry);
    return this.#kinds;
  }
}

function readableEntries({ drafts, components }: ExpandedSource): readonly Produced[] {
  return components.length === 0
    ? drafts
    : [...components.filter((component) => !component.stays), ...drafts];
}

function add<Item>(index: Map<string, Item[]>, key: string, entry: Item): void {
  const entries = index.get(key);
  if (entries) entries.push(entry);
  else index.set(key, [entry]);
}
