import { Memo } from "../compiler/cache/index.ts";
import { Diagnostics, hasErrors, type ReportedDiagnostic } from "../compiler/diagnostics/index.ts";
import {
  type CompileInput,
  excluder,
  foldersAbove,
  GOLDEN_FILE,
  isDefinition,
  isSourcePath,
  pathIn,
  type Render,
  reportDiagnostics,
} from "../compiler/index.ts";
import { isBuiltInGroup, readObjects } from "../compiler/kubernetes/index.ts";
import {
  addressOf,
  describeIdentity,
  PROJECT_FILE,
  placeIn,
  type RenderedObject,
  type Resource,
  type TreeEntry,
} from "../compiler/model/index.ts";
import { listWherePossible, readWherePossible } from "./files-read.ts";
import { type EnvironmentSources, planEnvironment } from "./input.ts";

/** Saves parsing a file that cannot hold a definition. */
const DEFINITION_WORDS = /ResourceGraphDefinition|koreo\.dev\/|RefType|OperationTemplate/;

/** Without its definition, an instance goes out as a custom resource, and anything else that needs it fails. */
export function mayLackDefinition({ objects, diagnostics }: Render, memo = new Memo()): boolean {
  return hasErrors(diagnostics) || memo.filter(objects, isCustom).length > 0;
}

function isCustom({ address }: RenderedObject): boolean {
  return !isBuiltInGroup(address.group);
}

/** Warns of each definition that lies in no app and no library of any environment. It lists the whole project. */
export async function findStrayDefinitions(
  sources: EnvironmentSources,
  input: CompileInput,
): Promise<ReportedDiagnostic[]> {
  const { tree, project } = sources;
  const entries = await listWherePossible(tree, "");
  const byFile = new Map<string, Resource[]>();
  for (const [path, bytes] of await readWherePossible(tree, pathsOutside(entries, sources, input))) {
    if (!DEFINITION_WORDS.test(new TextDecoder().decode(bytes))) continue;
    const { objects } = readObjects({ path, bytes }, input.limits);
    // A file of tests may define the functions that it tests.
    if (objects.some(({ value }) => value.get("kind") === "FunctionTest")) continue;
    const definitions = objects.filter(({ value }) => isDefinition(addressOf(value)));
    if (definitions.length > 0) byFile.set(path, definitions);
  }

  for (const environment of project.environments) {
    if (byFile.size === 0) break;
    const { apps, library, observed } = await planEnvironment({ ...sources, environment }, new Diagnostics());
    const owned = new Set([...library, ...observed, ...apps.flatMap((app) => app.sources)]);
    const built = new Set(apps.filter(({ tool }) => tool).map(({ folder }) => folder));
    for (const path of byFile.keys()) {
      if (owned.has(path) || foldersAbove(path).some((folder) => built.has(folder))) byFile.delete(path);
    }
  }

  const diagnostics = Diagnostics.under(input.environment);
  for (const [path, [definition]] of byFile) {
    if (!definition) continue;
    diagnostics.warning({
      code: "stray-definition",
      message: `"${path}" defines ${describeIdentity(addressOf(definition.value))}, but is in no app and no library, so nothing is expanded with it.`,
      at: placeIn(definition, ["kind"]),
      hint: "Add its folder to `library`, or to `exclude` if it is not meant for preapply.",
    });
  }
  return reportDiagnostics(diagnostics.all, [...byFile.values()].flat());
}

/** The YAML files outside this environment's apps, apart from golden tests and other projects. */
function pathsOutside(
  entries: readonly TreeEntry[],
  { project }: EnvironmentSources,
  { apps, filesRead }: CompileInput,
): string[] {
  const files = new Set(entries.filter(({ type }) => type === "file").map(({ path }) => path));
  const read = new Set(filesRead);
  const appFolders = new Set(apps.map(({ folder }) => folder));
  const exclusions = project.environments.map(excluder);
  const isSetApart = (folder: string): boolean =>
    folder !== "" &&
    (appFolders.has(folder) || [GOLDEN_FILE, PROJECT_FILE].some((name) => files.has(pathIn(folder, name))));
  return [...files].filter(
    (path) =>
      !read.has(path) &&
      isSourcePath(path) &&
      !path.endsWith(".json") &&
      !foldersAbove(path).some(isSetApart) &&
      !exclusions.some((isExcluded) => isExcluded(path)),
  );
}
