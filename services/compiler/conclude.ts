import type { EnvironmentCache } from "./cache.ts";
import type { Circumstances, Conclusion, Dialect, Expansion, Settlement } from "./dialects/dialect.ts";
import { DIALECTS } from "./dialects/list.ts";
import { concatMap } from "./model/concat-map.ts";
import { Diagnostics } from "./model/diagnostic.ts";
import { defaultedKey, identityKey } from "./model/identity.ts";
import type { CompileInput } from "./model/input.ts";
import type { OnProgress } from "./model/progress.ts";
import type { RenderedObject } from "./model/render.ts";
import { addressOf } from "./model/resource.ts";
import { type Value, type ValueMap, valuesEqual } from "./model/value.ts";
import { type ExpandedEnvironment, expandEnvironment } from "./world/expand-environment.ts";
import { doubtsOf, kindKey } from "./world/keys.ts";
import { isStatusPatch, withPatches } from "./world/patches.ts";

/** By dialect. */
type Conclusions = ReadonlyMap<string, Conclusion>;

/** A conclusion may yield an object that a component reads, which changes the conclusion, but not for ever. */
const MOST_PASSES = 8;

/** Settles the environment and lets each dialect conclude. If that decides anything, it starts again with that in view. */
export function expandAndConclude(
  input: CompileInput,
  cache: EnvironmentCache,
  diagnostics: Diagnostics,
  onProgress: OnProgress,
): { expanded: ExpandedEnvironment; conclusions: Conclusions } {
  let concluded = new Map<string, Expansion>();
  for (let pass = 1; ; pass++) {
    const found = new Diagnostics();
    const informed: CompileInput & Circumstances = { ...input, concluded };
    const expanded = expandEnvironment(informed, cache, found, onProgress);
    const conclusions = conclude(input, expanded, found);

    const next = new Map([...conclusions.values()].flatMap(({ expansions }) => [...expansions]));
    const isSettled = valuesEqual(effectOf(next), effectOf(concluded));
    if (isSettled || pass === MOST_PASSES) {
      diagnostics.addAll(found.all);
      if (!isSettled) reportRestless(diagnostics);
      return { expanded, conclusions };
    }
    concluded = next;
  }
}

function conclude(input: CompileInput, expanded: ExpandedEnvironment, diagnostics: Diagnostics): Conclusions {
  const conclusions = new Map<string, Conclusion>();
  for (const dialect of DIALECTS) {
    const conclusion = dialect.conclude?.(settlementFor(dialect, input, expanded), diagnostics);
    if (conclusion) conclusions.set(dialect.name, conclusion);
  }
  return conclusions;
}

function settlementFor(dialect: Dialect, input: CompileInput, expanded: ExpandedEnvironment): Settlement {
  const { outcomes, inventory, library, observed } = expanded;
  const components = concatMap(outcomes, (outcome) => outcome.components).filter(
    ({ rendered }) => rendered.dialect === dialect.name,
  );
  return {
    input,
    definitions: expanded.definitions.filter(({ value }) => {
      const { group, kind } = addressOf(value);
      return dialect.defines(group, kind);
    }),
    components: components.map(({ rendered: { id, address, manifest, origin }, undecided }) => ({
      id,
      address,
      value: manifest,
      origin,
      doubts: doubtsOf(undecided),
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

function reportRestless(diagnostics: Diagnostics): void {
  diagnostics.error({
    code: "value-cycle",
    message: "A component reads an object that it also decides, and the two keep changing each other.",
    hint: "Look for an Operation or an ApplicationInstance that is computed from its own output.",
  });
}

export function recordsOf(conclusions: Conclusions): ValueMap {
  const records = new Map<string, Value>();
  for (const [dialect, { record }] of conclusions) {
    if (record !== undefined) records.set(dialect, record);
  }
  return records;
}

export function withConcludedOrder(
  objects: readonly RenderedObject[],
  conclusions: Conclusions,
): readonly RenderedObject[] {
  const order = [...conclusions.values()].flatMap((conclusion) => conclusion.order ?? []);
  if (order.length === 0) return objects;

  const written = new Map(objects.map(({ address }) => [defaultedKey(address), identityKey(address)]));
  const earlier = new Map<string, string[]>();
  for (const { object, after } of order) {
    const key = written.get(defaultedKey(after));
    if (key !== undefined)
      earlier.set(defaultedKey(object), [...(earlier.get(defaultedKey(object)) ?? []), key]);
  }
  return objects.map((object) => {
    const added = earlier.get(defaultedKey(object.address));
    return added ? { ...object, dependsOn: [...new Set([...object.dependsOn, ...added])] } : object;
  });
}
