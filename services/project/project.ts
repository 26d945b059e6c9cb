import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { didYouMean } from "../base/index.ts";
import { Diagnostics } from "../compiler/diagnostics/index.ts";
import type { FilePlan } from "../compiler/index.ts";
import {
  DEFAULT_ENVIRONMENT,
  type EnvironmentSettings,
  type InputFile,
  isSafeSegment,
  type LivePolicy,
  type OperationMode,
  type Ordering,
  type PathSetting,
  PROJECT_FILE,
  type ProjectSettings,
  type SourceTree,
} from "../compiler/model/index.ts";
import type { Checkout, EnvironmentVariables } from "../git/index.ts";
import { DiagnosticsError, UsageError } from "./errors.ts";
import { folderTree } from "./folder-tree.ts";
import { planEnvironment, type RenderRequest } from "./input.ts";
import { withPathsFrom } from "./overlay-tree.ts";
import { loadProject } from "./settings.ts";

/** A project on this machine: a folder, or one git revision of it. */
export interface Project {
  /** The absolute folder that every path starts from. */
  readonly root: string;
  /** False if there is no preapply.yaml, and some loose paths form the one app. */
  readonly hasProjectFile: boolean;
  readonly tree: SourceTree;
  /** True if `tree` is the project's folder, which may hold files that no commit will. */
  readonly isOnDisk?: boolean;
  /** With the options applied. */
  readonly settings: ProjectSettings;
  readonly options: ProjectOptions;
}

/** What the caller adds to preapply.yaml, or puts in its place, for every environment. */
export interface ProjectOptions
  extends Pick<RenderRequest, "overrides" | "cache" | "memo" | "remoteAccess" | "withProgress"> {
  readonly variables: EnvironmentVariables;
  /** The settings to use instead of preapply.yaml. */
  readonly config?: InputFile;
  /** Absolute paths. */
  readonly library?: readonly string[];
  readonly observed?: readonly string[];
  readonly namespace?: string;
  readonly live?: LivePolicy;
  readonly ordering?: Ordering;
  readonly operations?: OperationMode;
  readonly now?: Date;
  /** The revision to take as the last publication. Default: the deploy branch as last fetched. */
  readonly previous?: string;
  /** For a caller that keeps a folder's checkout open. Default: it is opened whenever git is needed. */
  readonly findCheckout?: (folder: string) => Promise<Checkout | undefined>;
}

/** The folder of the nearest preapply.yaml at or above `folder`, within one repository. */
export function findProjectRoot(folder: string): string | undefined {
  if (existsSync(join(folder, PROJECT_FILE))) return folder;
  const isTop = existsSync(join(folder, ".git")) || dirname(folder) === folder;
  return isTop ? undefined : findProjectRoot(dirname(folder));
}

/** The project in `tree`, which is the folder `root` or a git revision of it. Throws if its settings have errors. */
export async function openTree(root: string, tree: SourceTree, options: ProjectOptions): Promise<Project> {
  const { settings, diagnostics } = await loadProject(tree, options.config);
  if (!settings) throw new DiagnosticsError(diagnostics);
  return withOptions({ root, hasProjectFile: true, tree, settings, options });
}

/** The project as its folder has it now. */
export async function openFolder(root: string, options: ProjectOptions): Promise<Project> {
  return { ...(await openTree(root, folderTree(root), options)), isOnDisk: true };
}

/** Paths of `tree` that have no preapply.yaml: one app, in one environment. */
export function openLoosePaths(
  root: string,
  tree: SourceTree,
  paths: readonly string[],
  options: ProjectOptions,
): Project {
  const app = { name: nameOfPaths(root, paths), paths: paths.map((pattern) => ({ pattern })) };
  const settings = { environments: [{ ...DEFAULT_ENVIRONMENT, apps: [app] }] };
  return withOptions({ root, hasProjectFile: false, tree, settings, options });
}

function nameOfPaths(root: string, [only = "", ...others]: readonly string[]): string {
  const isOneFolder =
    others.length === 0 && statSync(resolve(root, only), { throwIfNoEntry: false })?.isDirectory();
  return isOneFolder && isSafeSegment(basename(only)) ? basename(only) : "default";
}

function withOptions(project: Project): Project {
  const { root, options } = project;
  const asSettings = (paths: readonly string[] = []): PathSetting[] =>
    paths.map((path) => ({ pattern: pathFrom(root, path) }));
  const environments = project.settings.environments.map((environment) => ({
    ...environment,
    library: [...environment.library, ...asSettings(options.library)],
    observed: [...environment.observed, ...asSettings(options.observed)],
    namespace: options.namespace ?? environment.namespace,
    namespacePlace: options.namespace === undefined ? environment.namespacePlace : undefined,
    live: options.live ?? environment.live,
    ordering: options.ordering ?? environment.ordering,
    operations: options.operations ?? environment.operations,
  }));
  return {
    ...project,
    tree: withOptionPaths(project, project.tree),
    settings: { ...project.settings, environments },
  };
}

/** The paths that the options add are read from disk, even when the rest comes from a git revision. */
export function withOptionPaths({ root, options }: Project, tree: SourceTree): SourceTree {
  const roots = optionPaths({ root, options });
  return roots.length === 0 ? tree : withPathsFrom(folderTree(root, { followLinks: true }), roots, tree);
}

export function optionPaths({ root, options }: Pick<Project, "root" | "options">): string[] {
  return [...(options.library ?? []), ...(options.observed ?? [])].map((path) => pathFrom(root, path));
}

/** `path` as a tree spells it. One outside the root keeps its `..`. */
export function pathFrom(root: string, path: string): string {
  return relative(root, path).split(sep).join("/");
}

export function environmentNamed(project: Project, name: string): EnvironmentSettings {
  const { environments } = project.settings;
  const found = environments.find((environment) => environment.name === name);
  if (found) return found;
  const names = environments.map((environment) => environment.name);
  const otherwise = project.hasProjectFile
    ? `The environments are ${names.join(", ")}.`
    : `Paths that belong to no app of a ${PROJECT_FILE} have only "default".`;
  throw new UsageError(`There is no environment "${name}". ${didYouMean(name, names, otherwise)}`);
}

/** Which file plays which part in the project's own tree, whatever the environment's `pin`. */
export function planOf({ tree, settings }: Project, environment: EnvironmentSettings): Promise<FilePlan> {
  return planEnvironment({ tree, project: settings, environment }, new Diagnostics());
}
