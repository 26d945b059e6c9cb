import { readObjects } from "../load/objects.ts";
import { withoutAnnotations } from "../load/steering.ts";
import type { Diagnostics } from "../model/diagnostic.ts";
import { describeIdentity, identityKey } from "../model/identity.ts";
import type { Limits } from "../model/limits.ts";
import { getIn, startsWith, stringAt } from "../model/path.ts";
import { addressOf, placeIn, type Resource } from "../model/resource.ts";
import type { Selection } from "../model/selection.ts";
import type { InputFile } from "../model/source.ts";
import { type Path, valuesEqual } from "../model/value.ts";
import type { SchemaCatalog } from "../schema/catalog.ts";
import { inCluster, kindKey } from "./keys.ts";
import {
  isSelectionRecord,
  RECORD_ANNOTATION,
  type Recording,
  readRecording,
  readSelectionRecord,
  selectionKey,
} from "./recording.ts";

/** What is recorded of one object. */
export interface Observation extends Resource {
  readonly key: string;
  /** Set if `observe` wrote it, and so chose its fields. Otherwise it is an ordinary object. */
  readonly recording?: Recording;
}

/** The cluster facts of one environment. */
export class Observed {
  readonly #objects = new Map<string, Observation>();
  readonly #ordinaryByKind = new Map<string, Observation[]>();
  readonly #selections = new Map<string, string[]>();

  constructor(files: readonly InputFile[], schemas: SchemaCatalog, limits: Limits, diagnostics: Diagnostics) {
    for (const input of files) {
      const file = readObjects(input, limits);
      diagnostics.addAll(file.diagnostics);
      for (const object of file.objects) {
        if (isSelectionRecord(object.value)) this.#addSelection(object, schemas, diagnostics);
        else this.#addObject(object, schemas, diagnostics);
      }
    }
  }

  get all(): Observation[] {
    return [...this.#objects.values()];
  }

  find(key: string): Observation | undefined {
    return this.#objects.get(key);
  }

  /** The objects of a kind that were recorded with their labels, so that a selector can test them. */
  ofKind(key: string): readonly Observation[] {
    return this.#ordinaryByKind.get(key) ?? [];
  }

  /** The objects that `observe` found for this very selection. */
  answerTo(selection: Selection): Observation[] | undefined {
    return this.#selections.get(selectionKey(selection))?.flatMap((key) => this.#objects.get(key) ?? []);
  }

  #addSelection(object: Resource, schemas: SchemaCatalog, diagnostics: Diagnostics): void {
    const record = readSelectionRecord(object, diagnostics);
    const members = record?.members.map((member) => identityKey(inCluster(member, schemas)));
    if (record && members) this.#selections.set(record.key, members);
  }

  #addObject(object: Resource, schemas: SchemaCatalog, diagnostics: Diagnostics): void {
    const address = inCluster(addressOf(object.value), schemas);
    const key = identityKey(address);
    const value = withoutAnnotations(object.value, [RECORD_ANNOTATION]);
    const earlier = this.#objects.get(key);
    if (earlier && valuesEqual(earlier.value, value)) return;
    if (earlier || address.name === "") {
      diagnostics.error({
        code: "invalid-observed",
        message: earlier
          ? `${describeIdentity(address)} is also recorded, differently, in ${placeIn(earlier, []).document.file.path}.`
          : "A recorded object needs a name.",
        at: placeIn(object, ["metadata", "name"]),
        hint: earlier ? "Keep one record of each object." : 'Add "metadata.name".',
      });
      return;
    }
    const observation = { key, value, origin: object.origin, recording: readRecording(object, diagnostics) };
    this.#objects.set(key, observation);
    if (observation.recording) return;
    const sameKind = this.#ordinaryByKind.get(kindKey(address)) ?? [];
    sameKind.push(observation);
    this.#ordinaryByKind.set(kindKey(address), sameKind);
  }
}

/** Whether the record is complete at this path, so that what it lacks there is absent from the cluster too. */
export function isCompleteAt({ value, recording }: Observation, path: Path): boolean {
  if (recording) return recording.paths.some((recorded) => startsWith(path, recorded));
  // Only an export has a resourceVersion. A hand-written record may leave out anything but part of a list.
  if (stringAt(value, "metadata", "resourceVersion") !== undefined) return true;
  const firstIndex = path.findIndex((step) => typeof step === "number");
  return firstIndex >= 0 && getIn(value, path.slice(0, firstIndex)) !== undefined;
}
