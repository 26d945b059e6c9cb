import { compareText, groupBy } from "../../../base/index.ts";
import { existenceUnknownsOf, type Matches, type Reading } from "../../dialects/dialect.ts";
import { inCluster, kindKey, nameUnknowns } from "../../kubernetes/index.ts";
import {
  addressOf,
  getIn,
  groupOf,
  hookPrefix,
  type Selection,
  satisfies,
  stringAt,
  Unknown,
  type ValueMap,
} from "../../model/index.ts";
import type { RenderScope } from "./context.ts";
import { awaitsReport, EntryReader } from "./entry-reader.ts";
import type { InventoryEntry, PatchDraft } from "./expanded-source.ts";
import { isStatusPatch } from "./patches.ts";

export interface SelectionAnswer {
  readonly matches: Matches | Unknown;
  /** True if a cluster may have more, since nobody has asked it. */
  readonly isOffline: boolean;
  readonly refsRead: ReadonlySet<ValueMap>;
}

/** All that one round has of a kind. */
export interface OfKind {
  readonly rendered: readonly InventoryEntry[];
  readonly patches: readonly PatchDraft[];
}

/**
 * Answers the label selectors of one render. Many components may select the same many objects. They then share one
 * answer, and the edges to it are followed once, so that little work is left for each pair.
 */
export class Selections {
  /** By the two lists of `OfKind`, so that an answer goes when its round does, and then by selection. */
  readonly #answers = new WeakMap<object, WeakMap<object, Map<string, SelectionAnswer>>>();

  answer(selection: Selection, ofKind: OfKind, scope: RenderScope): SelectionAnswer {
    const byPatches = this.#answers.get(ofKind.rendered) ?? new WeakMap();
    const bySelection = byPatches.get(ofKind.patches) ?? new Map<string, SelectionAnswer>();
    const key = JSON.stringify(selection);
    const answer = bySelection.get(key) ?? answerAnew(selection, ofKind, scope);
    this.#answers.set(ofKind.rendered, byPatches.set(ofKind.patches, bySelection.set(key, answer)));
    return answer;
  }
}

function answerAnew(
  selection: Selection,
  { rendered, patches }: OfKind,
  scope: RenderScope,
): SelectionAnswer {
  const { library, observed } = scope;
  const patchesByKey = groupBy(
    patches.filter((patch) => !isStatusPatch(patch)),
    ({ key }) => key,
  );
  const reader = new EntryReader(scope, (key) => patchesByKey.get(key) ?? []);
  const { refsRead } = reader;
  const group = groupOf(selection.apiVersion);
  const ordinary = observed.ofKind(kindKey({ group, kind: selection.kind }));
  const renderedKeys = new Set(rendered.map((entry) => entry.key));
  const others = ordinary
    .filter((key) => !renderedKeys.has(key))
    .flatMap((key) => reader.observedEntry(key) ?? []);
  const tested = [...rendered, ...others].map((entry) => ({
    entry,
    isMatch: matches(entry, reader.patched(entry).value, selection, scope),
  }));
  const doubts = tested.map(({ isMatch }) => isMatch).filter((isMatch) => isMatch instanceof Unknown);
  if (doubts.length > 0) return { matches: Unknown.merge(doubts), isOffline: false, refsRead };

  const readings = tested.filter(({ isMatch }) => isMatch).map(({ entry }) => reader.read(entry));
  const recorded = observed.answerTo(selection);
  for (const { key, value, isOrdinary } of recorded ?? []) {
    if (renderedKeys.has(key) || isOrdinary) continue;
    readings.push(reader.unrendered(inCluster(addressOf(value), library.schemas), key));
  }
  // That other objects of the kind are rendered says nothing of what a cluster has, unless the kind never
  // reaches one.
  const isConsumed = rendered.length > 0 && rendered.every(({ form }) => form === "consumed");
  const isOffline = !library.isClosedKind({ group }) && !isConsumed && !recorded;
  // Were part of the answer to stand in for a report, losing the report would prune the other matches' objects.
  if (isOffline && (awaitsReport(scope) || readings.length + ordinary.length === 0)) {
    return { matches: new Unknown([{ reason: "selection", selection }]), isOffline, refsRead };
  }
  readings.sort(byAddress);
  const addresses = readings.flatMap(({ address }) => address ?? []);
  return { matches: { readings, addresses }, isOffline, refsRead };
}

/** An entry that is still pending is passed over, since its next version starts another round. */
function matches(
  entry: InventoryEntry,
  patched: ValueMap,
  selection: Selection,
  { library: { schemas } }: RenderScope,
): boolean | Unknown {
  // A hook comes and goes under names that the server chooses.
  if (hookPrefix(patched)) return false;
  const doubts = existenceUnknownsOf(entry.undecided);
  if (entry.key === undefined) doubts.push(...nameUnknowns(patched));

  const namespace = getIn(patched, ["metadata", "namespace"]);
  if (namespace instanceof Unknown) doubts.push(namespace);
  else if (selection.namespace && selection.namespace !== inCluster(entry.address, schemas).namespace)
    return false;

  for (const requirement of selection.requirements) {
    const label = labelOf(patched, requirement.key);
    if (label instanceof Unknown) doubts.push(label);
    else if (!satisfies(requirement, label)) return false;
  }
  if (doubts.some((doubt) => doubt.pending)) return false;
  return doubts.length > 0 ? Unknown.merge(doubts) : true;
}

function labelOf(manifest: ValueMap, key: string): string | Unknown | undefined {
  const steps = [["metadata"], ["metadata", "labels"], ["metadata", "labels", key]];
  const unknown = steps.map((path) => getIn(manifest, path)).find((value) => value instanceof Unknown);
  return unknown ?? stringAt(manifest, "metadata", "labels", key);
}

function byAddress({ address: left }: Reading, { address: right }: Reading): number {
  return (
    compareText(left?.namespace ?? "", right?.namespace ?? "") ||
    compareText(left?.name ?? "", right?.name ?? "")
  );
}
