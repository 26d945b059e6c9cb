import type { Diagnostics } from "../../diagnostics/index.ts";
import type {
  ExternalState,
  Matches,
  ObjectQuery,
  Product,
  Reading,
  SelectorQuery,
} from "../../dialects/dialect.ts";
import { inCluster, kindKey, locate, nameUnknowns, readLabelSelector } from "../../kubernetes/index.ts";
import {
  type Address,
  address,
  describeSelection,
  groupOf,
  identityKey,
  type Place,
  type Residual,
  type Selection,
  Unknown,
  unknownsIn,
  type ValueMap,
} from "../../model/index.ts";
import { type Answers, RecordedAnswers } from "./answers.ts";
import type { RenderScope } from "./context.ts";
import { EntryReader } from "./entry-reader.ts";
import type { ExpandedSource, InventoryEntry, PatchDraft, Topic } from "./expanded-source.ts";
import type { Library } from "./library.ts";
import { isStatusPatch, withPatches } from "./patches.ts";
import { readingOf } from "./readings.ts";

const PENDING: Reading = { value: Unknown.PENDING };

/** Answers one source's questions about the rest of the environment, and records each question in its result. */
export class Reader {
  readonly #scope: RenderScope;
  readonly #library: Library;
  readonly #entries: EntryReader;
  #answers: Answers;
  readonly #result: ExpandedSource;

  constructor(scope: RenderScope, answers: Answers, result: ExpandedSource) {
    this.#scope = scope;
    this.#library = scope.library;
    this.#entries = new EntryReader(scope, (key) => this.patchesOn(key));
    this.#answers = answers;
    this.#result = result;
  }

  /** The Refs that the source has read so far. */
  get refsRead(): Set<ValueMap> {
    return this.#entries.refsRead;
  }

  /** Replaces the inventory with a copy of the answers that were used, so that a cached result does not keep its whole render in memory. */
  close(): Answers {
    this.#answers = new RecordedAnswers(this.#answers, this.#result);
    return this.#answers;
  }

  externalState(): ExternalState {
    this.#result.usesExternalState = true;
    return this.#answers.externalState();
  }

  patchesOn(key: string | undefined): readonly PatchDraft[] {
    const patches = key === undefined ? [] : (this.#ask("patches", key) as readonly PatchDraft[]);
    return patches.length > 0 ? patches.filter((patch) => !isStatusPatch(patch)) : patches;
  }

  /** A product as a cluster would return it. If it is a component, what its expansion published. */
  view({ value, origin, readyWhen }: Product): Reading {
    const { address: written, key } = locate(value, this.#library.schemas);
    if (key !== undefined && this.#library.expanderOf(written, value)) {
      const [published] = this.#ask("object", key) ?? [];
      if (published) return this.#entries.read({ ...published, undecided: undefined, readyWhen });
      if (!this.#answers.isFinal) return PENDING;
    }
    return this.#entries.read({ value, origin, address: written, key, form: "whole", readyWhen });
  }

  /** A patch's target, with at least that patch's fields known. */
  viewPatched(patch: PatchDraft): Reading {
    const { schemas } = this.#library;
    const entries = patch.key === undefined ? [] : this.#ask("object", patch.key);
    if (!entries) return PENDING;
    const target = entries[0] ?? this.#entries.observedEntry(patch.key);
    if (!target || isStatusPatch(patch)) return this.#entries.read(target ?? patch);
    return this.#entries.read({
      ...target,
      ...withPatches(target, [{ ...patch, undecided: undefined }], schemas),
    });
  }

  /** A component that reads itself gets itself as written, at once. */
  read(query: ObjectQuery, at: () => Place, diagnostics: Diagnostics, reader?: InventoryEntry): Reading {
    const { apiVersion, kind, name } = query;
    const namespace = this.#library.schemas.isNamespaced(apiVersion, kind) ? query.namespace : "";
    if (name instanceof Unknown || namespace instanceof Unknown) {
      const residual: Residual = { parts: [{ type: "object", apiVersion, kind, namespace, name }] };
      return { value: Unknown.merge(unknownsIn(namespace, name)).withResidual(() => residual) };
    }
    const object = inCluster(address(apiVersion, kind, namespace, name), this.#library.schemas);
    const key = identityKey(object);
    if (key === reader?.key) return this.#itself(reader, object, key);
    const entries = this.#ask("object", key);
    if (!entries) return { ...PENDING, address: object };
    if (entries[0]) return this.#entries.read(entries[0]);
    if (this.#mayHaveFailed(object) || this.#reportMissing(object, at, diagnostics))
      return { value: Unknown.FAILED, address: object };
    return this.#entries.unrendered(object, key);
  }

  renders(object: Address): boolean {
    const entries = this.#ask("object", identityKey(inCluster(object, this.#library.schemas))) ?? [];
    return entries.some(({ form, undecided }) => !undecided && (form === "whole" || form === "encrypted"));
  }

  select(query: SelectorQuery, at: () => Place, diagnostics: Diagnostics): Matches | Unknown {
    const { apiVersion, kind, selector } = query;
    const namespace = this.#library.schemas.isNamespaced(apiVersion, kind) ? query.namespace : "";
    const residual = (): Residual => ({
      parts: [{ type: "selection", apiVersion, kind, namespace, selector }],
    });
    const unknowns = unknownsIn(namespace, selector);
    if (namespace instanceof Unknown || unknowns.length > 0)
      return Unknown.merge(unknowns).withResidual(residual);

    const requirements = readLabelSelector(selector, query.origin, diagnostics);
    if (!requirements) return Unknown.FAILED;
    const answer = this.#answer({ apiVersion, kind, namespace, requirements }, at, diagnostics);
    return answer instanceof Unknown ? answer.withResidual(residual) : answer;
  }

  #answer(selection: Selection, at: () => Place, diagnostics: Diagnostics): Matches | Unknown {
    const group = groupOf(selection.apiVersion);
    const kind = kindKey({ group, kind: selection.kind });
    const rendered = this.#ask("kind", kind);
    if (!rendered) return Unknown.PENDING;
    if (!this.#library.isClosedKind({ group })) this.#result.selections.push(selection);
    const patches = this.#patchesOnKind(kind);
    const answer = this.#scope.selections.answer(selection, { rendered, patches }, this.#scope);
    for (const ref of answer.refsRead) this.refsRead.add(ref);

    const { matches, isOffline } = answer;
    if (isOffline && !(matches instanceof Unknown)) {
      diagnostics.note({
        code: "selector-offline",
        message: `This selects ${describeSelection(selection)} that the environment renders or \`observed\` records, ${matches.readings.length} in all. It sees nothing else in the cluster.`,
        at: at(),
        hint: "Run `preapply observe` to record what else the cluster has.",
      });
    }
    return matches;
  }

  /** Those on what a selector could match. Any other patch would start a round for nothing, and rounds are limited. */
  #patchesOnKind(kind: string): readonly PatchDraft[] {
    const onRendered = this.#ask("kind's patches", kind) as readonly PatchDraft[];
    const onRecorded = this.#scope.observed.ofKind(kind).flatMap((key) => this.patchesOn(key));
    return onRecorded.length === 0 ? onRendered : [...new Set([...onRendered, ...onRecorded])];
  }

  #itself(component: InventoryEntry, object: Address, key: string): Reading {
    const { schemas } = this.#library;
    const form = schemas.find(object.apiVersion, object.kind)?.builtIn ? "whole" : "consumed";
    return readingOf(
      { address: object, desired: component, form, observation: this.#scope.observed.find(key) },
      schemas,
    );
  }

  /** An object whose name could not be computed may be the one that is missing, and that is the same mistake. */
  #mayHaveFailed(object: Address): boolean {
    const unnamed = this.#ask("unnamed", kindKey(object)) ?? [];
    return unnamed.some(({ value }) => nameUnknowns(value).some(({ failed }) => failed));
  }

  #reportMissing(object: Address, at: () => Place, diagnostics: Diagnostics): boolean {
    const produced = (kind: Address): Address[] =>
      (this.#ask("kind", kindKey(kind)) ?? []).map((entry) => entry.address);
    const problem = this.#library.explainMissing(object, produced);
    if (problem) diagnostics.error({ ...problem, at: at() });
    return problem !== undefined;
  }

  #ask(topic: Topic, key: string): readonly InventoryEntry[] | undefined {
    const answer = this.#answers.ask(topic, key);
    this.#result.lookups.push({ topic, key, answer });
    return answer;
  }
}
