import { existenceUnknownsOf, type Reading } from "../../dialects/dialect.ts";
import { inCluster } from "../../kubernetes/index.ts";
import { type Address, addressOf, isPreview, type Resource, type ValueMap } from "../../model/index.ts";
import type { Observed } from "../observed/index.ts";
import type { RenderScope } from "./context.ts";
import type { InventoryEntry, PatchDraft } from "./expanded-source.ts";
import type { Library } from "./library.ts";
import { onceReady } from "./once-ready.ts";
import { withPatches } from "./patches.ts";
import { readingOf, unknownReading } from "./readings.ts";

/** Shows objects as a cluster would return them: with the patches on them, and with what was observed. */
export class EntryReader {
  /** The Refs that it has shown so far. */
  readonly refsRead = new Set<ValueMap>();
  readonly #library: Library;
  readonly #observed: Observed;
  readonly #awaitsReport: boolean;
  readonly #patchesOn: (key: string | undefined) => readonly PatchDraft[];

  constructor(scope: RenderScope, patchesOn: (key: string | undefined) => readonly PatchDraft[]) {
    this.#library = scope.library;
    this.#observed = scope.observed;
    this.#awaitsReport = awaitsReport(scope);
    this.#patchesOn = patchesOn;
  }

  /** What was observed of it counts only if it was ready then. */
  read(entry: InventoryEntry): Reading {
    const reading = this.#readyOrNot(entry);
    if (!entry.readyWhen?.expressions.length) return reading;
    return { ...reading, value: onceReady(reading.value, this.#library.readinessTests.of(entry.readyWhen)) };
  }

  patched(entry: InventoryEntry): Resource {
    return withPatches(entry, this.#patchesOn(entry.key), this.#library.schemas);
  }

  unrendered(object: Address, key: string): Reading {
    const ordinary = this.observedEntry(key);
    if (ordinary) return this.read(ordinary);
    const observation = this.#observed.find(key);
    if (!observation) return unknownReading(object);
    return readingOf(
      { address: object, desired: undefined, form: "whole", observation },
      this.#library.schemas,
    );
  }

  /** An ordinary recorded object reads like a rendered one. What `observe` wrote is only the fields it chose. */
  observedEntry(key: string | undefined): InventoryEntry | undefined {
    const observation = key === undefined ? undefined : this.#observed.find(key);
    if (!observation?.isOrdinary) return undefined;
    return { ...observation, address: addressOf(observation.value), form: "whole", isRecord: true };
  }

  #readyOrNot(entry: InventoryEntry): Reading {
    const { schemas } = this.#library;
    const object = entry.key === undefined ? undefined : inCluster(entry.address, schemas);
    if (object && entry.undecided) return unknownReading(object, existenceUnknownsOf(entry.undecided));
    const desired = this.patched(entry);
    if (this.#library.isClosedKind(entry.address)) this.refsRead.add(desired.value);
    const observation = entry.key === undefined ? undefined : this.#observed.find(entry.key);
    const { form, isRecord } = entry;
    const awaitsReport = this.#awaitsReport;
    return readingOf({ address: object, desired, form, observation, isRecord, awaitsReport }, schemas);
  }
}

/** Whether a report will answer each selector and each test for an annotation. None covers a preview's namespace. */
export function awaitsReport({ environment }: RenderScope): boolean {
  return environment.autoObserve && !isPreview(environment);
}
