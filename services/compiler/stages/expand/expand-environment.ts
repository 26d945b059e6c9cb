import { concatMap } from "../../../base/index.ts";
import type { Memo } from "../../cache/index.ts";
import { Diagnostics } from "../../diagnostics/index.ts";
import { type EnvironmentValues, loadValues } from "../../fields/index.ts";
import type { AppInput, CompileInput } from "../../input.ts";
import { readObjects } from "../../kubernetes/index.ts";
import {
  addressOf,
  describeIdentity,
  type OnProgress,
  placeIn,
  type Resource,
  valuesEqual,
} from "../../model/index.ts";
import { type AppSource, loadSources } from "../load/index.ts";
import { Observed } from "../observed/index.ts";
import type { RenderScope } from "./context.ts";
import type { ExpansionCache } from "./expansion-cache.ts";
import type { Library } from "./library.ts";
import { librariesAtPins } from "./pinned-libraries.ts";
import { Selections } from "./selections.ts";
import { type Settled, settle } from "./settle.ts";

export interface ExpandedEnvironment extends Settled {
  readonly sources: readonly AppSource[];
  readonly definitions: readonly Resource[];
  readonly library: Library;
  readonly observed: Observed;
  readonly values: EnvironmentValues;
}

/** The most levels of definitions that produce definitions. */
const MOST_PASSES = 6;

/** Loads the sources and settles them. If that produces definitions or CRDs, it starts again with those in the library. */
export function expandEnvironment(
  input: CompileInput,
  cache: ExpansionCache,
  memo: Memo,
  diagnostics: Diagnostics,
  onProgress: OnProgress,
): ExpandedEnvironment {
  const { environment, limits } = input;
  const environments = { current: environment.name, all: input.environmentNames };
  const values = loadValues(input, memo, diagnostics);
  const {
    sources,
    definitions: written,
    definitionsKey,
  } = loadSources(input, values, environments, memo, diagnostics, onProgress);
  const observedFiles = input.observed.map((file) => memo.call(readObjects, file, limits));
  const reportedFile = input.reported && memo.call(readObjects, input.reported, limits);
  const pinnedLibraries = librariesAtPins(
    input,
    (pinned, found) => expandEnvironment(pinned, cache, memo, found, onProgress),
    diagnostics,
  );

  let generated: readonly Resource[] = [];
  for (let pass = 1; ; pass++) {
    const definitions = [...written, ...generated];
    const key = [...definitionsKey, ...generated.map(({ origin }) => origin)];
    const library = cache.library(definitions, key, limits, environment);
    const observedDiagnostics = new Diagnostics();
    const observed = new Observed(observedFiles, library.schemas, observedDiagnostics);
    if (reportedFile) observed.fillFrom(new Observed([reportedFile], library.schemas, observedDiagnostics));
    const scope = { environment, limits, environments, library, observed, selections: new Selections() };
    function scopeOf({ name }: AppInput): RenderScope {
      const pinned = pinnedLibraries.get(name);
      return pinned ? { ...scope, library: pinned, selections: new Selections() } : scope;
    }
    const settled = settle(sources, cache.expander(input, values, scopeOf), memo, onProgress);

    const produced = concatMap(settled.apps, (app) => app.generatedDefinitions);
    const changed = [...produced, ...generated].find(
      (_, index) => !valuesEqual(produced[index]?.value, generated[index]?.value),
    );
    if (!changed || pass === MOST_PASSES) {
      if (changed) reportUnsettled(changed, diagnostics);
      diagnostics.addAll([...library.diagnostics, ...observedDiagnostics.all]);
      for (const app of settled.apps) diagnostics.addAll(app.diagnostics);
      return { ...settled, sources, definitions, library, observed, values };
    }
    generated = produced;
  }
}

function reportUnsettled(definition: Resource, diagnostics: Diagnostics): void {
  diagnostics.error({
    code: "value-cycle",
    message: `${describeIdentity(addressOf(definition.value))} is produced by a component, and changes each time that it is used.`,
    at: placeIn(definition, ["kind"]),
    hint: "Write the definition in the library instead of producing it.",
  });
}
