import type { Diagnostics } from "../model/diagnostic.ts";
import type { AppInput, CompileInput, Override } from "../model/input.ts";
import { fillPlaceholders, type Placeholders } from "../model/settings.ts";
import type { InputFile } from "../model/source.ts";
import { isList, isMap, type Value } from "../model/value.ts";
import { resolvePlainScalar } from "../yaml/scalars.ts";
import { Stubs } from "./declarations.ts";
import type { Given } from "./given.ts";
import { readValuesFile, type ValuesFile, valuesAt } from "./values-file.ts";

export interface Layer {
  readonly values: readonly Given[];
  /** True if it is offered to every app, so that only one of them need declare each field. */
  readonly shared: boolean;
}

export interface AppLayers {
  /** From weakest to strongest. */
  readonly layers: readonly Layer[];
  /** The value that wins, by field. */
  readonly merged: ReadonlyMap<string, Given>;
  readonly stubs: Stubs;
}

export function loadLayers(input: CompileInput, diagnostics: Diagnostics): ReadonlyMap<string, AppLayers> {
  const files = new Map<string, ValuesFile>();
  function read(file: InputFile): ValuesFile {
    const content = files.get(file.path) ?? readValuesFile(file, input.limits, diagnostics);
    files.set(file.path, content);
    return content;
  }

  function layersOf(app: AppInput): AppLayers {
    const knot8File = app.knot8File && read(app.knot8File);
    const layers: Layer[] = [
      { values: knot8File?.values ?? [], shared: false },
      ...app.values.map(({ file, shared }) => ({ values: read(file).values, shared })),
      { values: inlineValues(input, app), shared: true },
      ...input.overrides.filter((override) => (override.app ?? app.name) === app.name).map(overrideLayer),
    ];
    const merged = new Map(layers.flatMap(({ values }) => values.map((given) => [given.field, given])));
    return { layers, merged, stubs: new Stubs(knot8File?.manifests ?? []) };
  }
  return new Map(input.apps.map((app) => [app.name, layersOf(app)]));
}

function inlineValues({ environment }: CompileInput, app: AppInput): Given[] {
  const placeholders = { env: environment.name, app: app.folder, name: app.name };
  return environment.set
    .flatMap(valuesAt)
    .map((given) => ({ ...given, value: filled(given.value, placeholders) }));
}

function filled(value: Value, placeholders: Placeholders): Value {
  if (typeof value === "string") return fillPlaceholders(value, placeholders);
  if (isList(value)) return value.map((item) => filled(item, placeholders));
  if (isMap(value)) return new Map([...value].map(([key, child]) => [key, filled(child, placeholders)]));
  return value;
}

function overrideLayer({ app, field, value: text }: Override): Layer {
  const meaning = resolvePlainScalar(text);
  const isText = meaning === null || (typeof meaning === "number" && !Number.isFinite(meaning));
  return { values: [{ field, value: isText ? text : meaning, text }], shared: app === undefined };
}
