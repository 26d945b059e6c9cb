import { Buffer } from "node:buffer";
import { concatMap, listSome } from "../../../base/index.ts";
import type { Memo } from "../../cache/index.ts";
import { Diagnostics, hasErrors } from "../../diagnostics/index.ts";
import { isDefinition } from "../../dialects/list.ts";
import type { EnvironmentValues } from "../../fields/index.ts";
import type { AppInput, CompileInput } from "../../input.ts";
import {
  createCatalog,
  type EnvironmentNames,
  isCrd,
  isEncrypted,
  type ObjectsFile,
  readControlAnnotations,
  sourceReader,
} from "../../kubernetes/index.ts";
import {
  addressOf,
  describeIdentity,
  groupOf,
  type InputFile,
  type OnProgress,
  type Place,
  PUBLISHED_ORIGIN,
  type PublishedObject,
  placeIn,
  type Resource,
  stringAt,
  Unknown,
  type ValueMap,
  valuesEqual,
  wholeFile,
} from "../../model/index.ts";
import { writeYaml } from "../../yaml/index.ts";
import { withoutUninstallHooks } from "./uninstall-hooks.ts";

export interface LoadedSources {
  /** Every object of every app, in a fixed order. */
  readonly sources: readonly AppSource[];
  /** The definitions and CRDs that are written in the library and the apps, with their values set. */
  readonly definitions: readonly Resource[];
  /** All that `definitions` was made from, by which the cache recognises them. */
  readonly definitionsKey: readonly unknown[];
}

export function loadSources(
  input: CompileInput,
  values: EnvironmentValues,
  environments: EnvironmentNames,
  memo: Memo,
  diagnostics: Diagnostics,
  onProgress: OnProgress,
): LoadedSources {
  const total = input.apps.reduce((sum, { sources }) => sum + sources.length, input.library.length);
  let done = 0;
  const reader = sourceReader(input.environment);
  function read(file: InputFile): ObjectsFile {
    onProgress("reading file", ++done, total);
    const written = memo.call(reader, file, input.limits);
    const result = memo.call(withoutUninstallHooks, written, input.environment.ordering);
    diagnostics.addAll(result.diagnostics);
    return result;
  }

  const definitions: Resource[] = [];
  const definitionsKey: unknown[] = [];
  for (const written of input.library.flatMap((file) => read(file).objects)) {
    const definition = asDefinition(written, environments, diagnostics);
    if (definition) {
      definitions.push(definition);
      definitionsKey.push(written);
    } else if (!isDefinitionOrCrd(written)) {
      warnOfObjectInLibrary(written, diagnostics);
    }
  }

  const emptyApps: AppInput[] = [];
  const apps = input.apps.map((app) => {
    if (app.isHeld) return withDefinitions(publishedSources(app.name, input));
    const files = app.sources.map(read);
    const own = memo.call(sourcesOfApp, files, app.name, app.delivered);
    if (own.sources.length === 0 && !files.some((file) => hasErrors(file.diagnostics))) emptyApps.push(app);
    return own;
  });
  const sources = concatMap(apps, (app) => app.sources);
  const isExplained = hasErrors(input.diagnostics ?? []) || hasErrors(diagnostics.all);
  if (sources.length === 0 && !isExplained) warnOfNoSources(input, diagnostics);
  for (const app of emptyApps) {
    // If the whole environment is empty, that has been said, and only a file that was skipped adds to it.
    if (sources.length > 0 || app.skipped?.length) warnOfEmptyApp(app, input, diagnostics.forApp(app.name));
  }
  // Expanding each source reports its mistakes, so they are not collected here as well.
  const unreported = new Diagnostics();
  for (const { app, object } of concatMap(apps, (each) => each.definitions)) {
    if (!asDefinition(object, environments, unreported)) continue;
    const valued = withValues(object, app, values, diagnostics);
    definitions.push(asDefinition(valued, environments, unreported) ?? valued);
    definitionsKey.push(object, ...(valued === object ? [] : valuesKeyOf(app, input)));
  }
  return { sources, definitions, definitionsKey };
}

interface AppSources {
  readonly sources: readonly AppSource[];
  /** Those of them that are definitions or CRDs, of this environment or another. */
  readonly definitions: readonly AppSource[];
}

function sourcesOfApp(
  files: readonly ObjectsFile[],
  app: string,
  delivered: AppInput["delivered"],
): AppSources {
  const sources = concatMap(files, (file) => sourcesIn(file, app));
  for (const object of delivered ?? []) sources.push({ app, object });
  return withDefinitions(withoutRepeatedNamespaces(sources));
}

function withDefinitions(sources: readonly AppSource[]): AppSources {
  // Whatever else was published is no definition, or it would have been consumed.
  const definitions = sources.filter(({ object, encryptedFile, published }) =>
    published ? isCrd(published.address) : !encryptedFile && isDefinitionOrCrd(object),
  );
  return { sources, definitions };
}

/** A patch is left out, since it is no object that others could read. */
function publishedSources(app: string, { previous }: CompileInput): AppSource[] {
  const own = previous?.objects.filter((object) => object.app === app && object.form !== "partial") ?? [];
  return own.flatMap((published) => {
    const value = published.manifest();
    return value ? { app, object: { value, origin: PUBLISHED_ORIGIN }, published } : [];
  });
}

function sourcesIn({ input, objects, isEncrypted: isSopsFile }: ObjectsFile, app: string): AppSource[] {
  return objects.map((object, index) => {
    if (!input.build || !isEncrypted(object.value))
      return { app, object, encryptedFile: isSopsFile ? input : undefined };
    // An encrypted object that kustomize printed gets a file of its own.
    const bytes = Buffer.from(writeYaml(object.value));
    return { app, object, encryptedFile: { path: `${input.path} ${app} ${index}`, bytes } };
  });
}

/** Files that can each be applied alone often begin with the same Namespace. */
function withoutRepeatedNamespaces(sources: readonly AppSource[]): AppSource[] {
  const byName = new Map<string | undefined, ValueMap[]>();
  return sources.filter(({ object: { value }, encryptedFile }) => {
    if (encryptedFile || value.get("kind") !== "Namespace" || value.get("apiVersion") !== "v1") return true;
    const name = stringAt(value, "metadata", "name");
    const namesakes = byName.get(name) ?? [];
    if (namesakes.some((earlier) => valuesEqual(earlier, value))) return false;
    byName.set(name, [...namesakes, value]);
    return true;
  });
}

function warnOfNoSources({ environment }: CompileInput, diagnostics: Diagnostics): void {
  const place = environment.apps[0]?.paths[0]?.place;
  diagnostics.warning({
    code: "no-sources",
    message: `No Kubernetes object was found${place ? ` for the environment "${environment.name}"` : ""}, so the render is empty.`,
    at: place,
    hint: "Check the paths and `exclude`. In a folder, only .yaml, .yml, .json, .koreo and .k files are read.",
  });
}

/** An app with no files at all, or with only a README, was emptied on purpose. */
function warnOfEmptyApp(
  { name, sources, skipped = [] }: AppInput,
  { environment }: CompileInput,
  diagnostics: Diagnostics,
): void {
  const [source] = sources;
  const path = skipped[0] ?? source?.path;
  if (path === undefined) return;
  const effect = environment.publish ? ", so it is published as empty" : "";
  const lead = `The app "${name}" has files but yields no object${effect}`;
  const isBuilt = source?.build !== undefined;
  diagnostics.warning({
    code: "empty-app",
    message: skipped.length > 0 ? `${lead}. Not read: ${listSome(skipped)}.` : `${lead}.`,
    at: isBuilt ? undefined : wholeFile(path),
    hint: isBuilt
      ? "Its chart or kustomization builds to nothing. If that is meant, `exclude` the app in this environment."
      : "Only manifests, charts and kustomizations are rendered. Commit what these files generate, or `exclude` them.",
  });
}

function isDefinitionOrCrd({ value }: Resource): boolean {
  const type = { group: groupOf(stringAt(value, "apiVersion") ?? ""), kind: stringAt(value, "kind") ?? "" };
  return isDefinition(type) || isCrd(type);
}

function asDefinition(
  written: Resource,
  environments: EnvironmentNames,
  diagnostics: Diagnostics,
): Resource | undefined {
  if (!isDefinitionOrCrd(written)) return undefined;
  const { object, isIncluded, isExpanded } = readControlAnnotations(written, environments, diagnostics);
  return isIncluded && (isExpanded || isCrd(addressOf(object.value))) ? object : undefined;
}

function withValues(
  definition: Resource,
  app: string,
  values: EnvironmentValues,
  diagnostics: Diagnostics,
): Resource {
  function readRef(_kind: string, _name: string, _field: unknown, at: Place): { value: Unknown } {
    diagnostics.error({
      code: "ref-in-definition",
      message: "This value is for a field of a definition, and definitions are loaded before any Ref exists.",
      at,
      hint: "Read the Ref inside the definition, or declare the field on an instance.",
    });
    return { value: Unknown.FAILED };
  }
  const unreported = new Diagnostics();
  const schemas = createCatalog([], [], unreported);
  return values.forApp(app).apply(definition, { schemas, readRef }, unreported).object;
}

function warnOfObjectInLibrary(object: Resource, diagnostics: Diagnostics): void {
  diagnostics.warning({
    code: "object-in-library",
    message: `${describeIdentity(addressOf(object.value))} is no definition and no CRD, and nothing in the library is emitted.`,
    at: placeIn(object, ["kind"]),
    hint: "Move it into an app to deploy it, or into `observed` if it describes the cluster.",
  });
}

/** All that the values of one app come from, for the cache to compare by identity. */
function valuesKeyOf(app: string, { apps, environment, overrides }: CompileInput): readonly unknown[] {
  const { folder, knot8File, values = [], pin } = apps.find(({ name }) => name === app) ?? {};
  const { set } = pin?.input.environment ?? environment;
  return [
    JSON.stringify([folder, overrides, set.map(({ path }) => path)]),
    set[0]?.document.file.text,
    knot8File?.bytes,
    ...values.flatMap(({ file }) => [file.path, file.bytes]),
  ];
}

/** One object of an app, as written. */
export interface AppSource {
  readonly app: string;
  readonly object: Resource;
  readonly encryptedFile?: InputFile;
  /** Set if the app is held, and this is one of the objects that it last published. */
  readonly published?: PublishedObject;
}
