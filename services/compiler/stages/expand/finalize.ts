import { concatMap } from "../../../base/index.ts";
import type { Memo } from "../../cache/index.ts";
import { Diagnostics } from "../../diagnostics/index.ts";
import {
  type Dialect,
  type Expansion,
  type ExternalState,
  existenceUnknownsOf,
  type Finalization,
  type SettledEnvironment,
} from "../../dialects/dialect.ts";
import { DIALECTS } from "../../dialects/list.ts";
import type { CompileInput } from "../../input.ts";
import { kindKey } from "../../kubernetes/index.ts";
import {
  addressOf,
  identityKey,
  type OnProgress,
  type Value,
  type ValueMap,
  valuesEqual,
} from "../../model/index.ts";
import { type ExpandedEnvironment, expandEnvironment } from "./expand-environment.ts";
import type { ExpansionCache } from "./expansion-cache.ts";
import { isStatusPatch, withPatches } from "./patches.ts";

/** By dialect. */
export type Finalizations = ReadonlyMap<string, Finalization>;

/** A real project needs two or three. More means that a decision depends on its own result. */
const MOST_PASSES = 8;

/**
 * Expands an environment. This is the outermost of three nested loops, each of which repeats until its result
 * stops changing:
 *
 * 1. Here, each dialect decides what depends on all its components at once, such as which Operations conflict.
 *    A decision may yield objects that other components read, so the environment is expanded again with it.
 * 2. `expandEnvironment` starts again if a component produced a definition or a CRD, which changes the library.
 * 3. `settle` expands again each source that read something which has changed since.
 *
 * With no Operations and no produced definitions, the outer two run once. A repeat is cheap, because the cache
 * gives back every expansion whose reads have the same answers.
 */
export function expandAndFinalize(
  input: CompileInput,
  cache: ExpansionCache,
  memo: Memo,
  diagnostics: Diagnostics,
  onProgress: OnProgress,
): { expanded: ExpandedEnvironment; finalizations: Finalizations } {
  let finalized = new Map<string, Expansion>();
  for (let pass = 1; ; pass++) {
    const found = new Diagnostics();
    const informed: CompileInput & ExternalState = { ...input, finalized };
    const expanded = expandEnvironment(informed, cache, memo, found, onProgress);
    const finalizations = finalize(input, expanded, found);

    const next = new Map([...finalizations.values()].flatMap(({ expansions }) => [...expansions]));
    const isSettled = valuesEqual(effectOf(next), effectOf(finalized));
    if (isSettled || pass === MOST_PASSES) {
      diagnostics.addAll(found.all);
      if (!isSettled) reportUnsettled(diagnostics);
      return { expanded, finalizations };
    }
    finalized = next;
  }
}

function finalize(
  input: CompileInput,
  expanded: ExpandedEnvironment,
  diagnostics: Diagnostics,
): Finalizations {
  const finalizations = new Map<string, Finalization>();
  for (const dialect of DIALECTS) {
    const finalization = input.heldDialects?.includes(dialect.name)
      ? { expansions: new Map(), record: input.previous?.records.get(dialect.name) }
      : dialect.finalize?.(settledFor(dialect, input, expanded), diagnostics);
    if (finalization) finalizations.set(dialect.name, finalization);
  }
  return finalizations;
}

function settledFor(
  dialect: Dialect,
  input: CompileInput,
  expanded: ExpandedEnvironment,
): SettledEnvironment {
  const { apps, inventory, library, observed } = expanded;
  const components = concatMap(apps, (app) => app.components).filter(
    ({ rendered }) => rendered.dialect === dialect.name,
  );
  return {
    input,
    definitions: expanded.definitions.filter(({ value }) => {
      const { group, kind } = addressOf(value);
      return dialect.defines(group, kind);
    }),
    components: components.map(({ rendered: { id, app, address, manifest, origin }, undecided }) => ({
      id,
      app,
      address,
      value: manifest,
      origin,
      existenceUnknowns: existenceUnknownsOf(undecided),
    })),
    record: input.previous?.records.get(dialect.name),
    rendered(object) {
      const key = identityKey(object);
      const entry = inventory.find(key);
      const merged = inventory.patchesOn(key).filter((patch) => !isStatusPatch(patch));
      return entry && withPatches(entry, merged, library.schemas);
    },
    observed: (object) => observed.find(identityKey(object)),
    observedOfKind: (kind) => observed.ofKind(kindKey(kind)).flatMap((key) => observed.find(key) ?? []),
  };
}

function effectOf(expansions: ReadonlyMap<string, Expansion>): ValueMap {
  const effect = ({ products, stays, report }: Expansion): Value => [
    products.map(({ value }) => value),
    stays ?? false,
    report ?? null,
  ];
  return new Map([...expansions].map(([id, expansion]) => [id, effect(expansion)]));
}

function reportUnsettled(diagnostics: Diagnostics): void {
  diagnostics.error({
    code: "value-cycle",
    message: "A component reads an object that it also decides, and the two keep changing each other.",
    hint: "Look for an Operation or an ApplicationInstance that is computed from its own output.",
  });
}

export function recordsOf(finalizations: Finalizations): ValueMap {
  const records = new Map<string, Value>();
  for (const [dialect, { record }] of finalizations) {
    if (record !== undefined) records.set(dialect, record);
  }
  return records;
}
