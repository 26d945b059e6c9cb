import { kindKey } from "./keys.ts";
import type { Entry, Outcome, PatchDraft, Produced, Topic } from "./outcome.ts";

const NOTHING: readonly never[] = [];

/** What the last round produced, for the next one to read. */
export class Inventory {
  readonly #outcomes: readonly Outcome[];
  readonly #objects = new Map<string, Produced[]>();
  readonly #patches = new Map<string, PatchDraft[]>();
  readonly #unnamed = new Map<string, Produced[]>();
  #kinds: Map<string, Produced[]> | undefined;
  #isFinal: boolean;

  constructor(outcomes: readonly Outcome[], isFinal: boolean) {
    this.#outcomes = outcomes;
    this.#isFinal = isFinal;
    for (const outcome of outcomes) {
      for (const entry of readableEntries(outcome)) {
        if (entry.key === undefined) add(this.#unnamed, kindKey(entry.address), entry);
        else add(this.#objects, entry.key, entry);
      }
      for (const patch of outcome.patches) add(this.#patches, patch.key, patch);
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
  ask(topic: Topic, key: string): readonly Entry[] | undefined {
    if (topic === "patches") return this.patchesOn(key);
    if (topic === "unnamed") return this.#unnamed.get(key) ?? NOTHING;
    const entries = topic === "object" ? this.#objects.get(key) : this.#byKind().get(key);
    return entries ?? (this.#isFinal ? NOTHING : undefined);
  }

  /** The first object or component with this identity key. */
  find(key: string): Produced | undefined {
    return this.#objects.get(key)?.[0];
  }

  patchesOn(key: string): readonly PatchDraft[] {
    return this.#patches.get(key) ?? NOTHING;
  }

  /** The entries of each identity that has several. */
  duplicates(): (readonly Produced[])[] {
    return [...this.#objects.values()].filter((entries) => entries.length > 1);
  }

  #byKind(): Map<string, Produced[]> {
    if (this.#kinds) return this.#kinds;
    this.#kinds = new Map();
    for (const entry of this.#outcomes.flatMap(readableEntries))
      add(this.#kinds, kindKey(entry.address), entry);
    return this.#kinds;
  }
}

function readableEntries({ drafts, components }: Outcome): readonly Produced[] {
  return components.length === 0
    ? drafts
    : [...components.filter((component) => !component.stays), ...drafts];
}

function add<Item>(index: Map<string, Item[]>, key: string | undefined, entry: Item): void {
  if (key === undefined) return;
  const entries = index.get(key);
  if (entries) entries.push(entry);
  else index.set(key, [entry]);
}
