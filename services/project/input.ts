import { liveValuesPath } from "../branch/index.ts";
import type { Memo } from "../compiler/cache/index.ts";
import { type Diagnostic, Diagnostics } from "../compiler/diagnostics/index.ts";
import {
  type AppInput,
  type CompileCache,
  type CompileInput,
  type FilePlan,
  type Override,
  pathsToList,
  planFiles,
  warnIfStrayValues,
  warnOfUninherited,
} from "../compiler/index.ts";
import {
  DEFAULT_LIMITS,
  type EnvironmentSettings,
  type InputFile,
  type Limits,
  type OnProgress,
  type ProjectSettings,
  type Publication,
  type SourceTree,
  type TreeEntry,
} from "../compiler/model/index.ts";
import type { EnvironmentVariables } from "../git/index.ts";
import type { RemoteAccess } from "../remotes/index.ts";
import { signatureTest } from "./approval-key.ts";
import { buildApps } from "./build.ts";
import { warnOfIgnoredFiles } from "./files-read.ts";
import type { HomeRepository } from "./follow/home.ts";
import { findOtherSources } from "./other-sources.ts";
import { gatherPinnedApps, withPinnedApps } from "./pinned-apps.ts";
import { fetchLibrary } from "./remote-library.ts";
import { RemotesOnDemand } from "./remotes.ts";

/** One environment of a project, with the files to render it from. */
export interface EnvironmentSources {
  /** For a pinned environment, the tree of its pin. */
  readonly tree: SourceTree;
  /** The files of each revision that `pins` names. */
  readonly pinnedTrees?: ReadonlyMap<string, SourceTree>;
  readonly project: ProjectSettings;
  readonly environment: EnvironmentSettings;
  /** The live values of the cluster's report, if it has any. They count only under `autoObserve`. */
  readonly liveValues?: Uint8Array;
  readonly overrides?: readonly Override[];
  readonly limits?: Limits;
  /** The process's environment, for finding helm and kustomize and for verifying approvals. */
  readonly variables?: EnvironmentVariables;
  /** What went wrong while all this was looked up, to be reported with the rest. */
  readonly diagnostics?: readonly Diagnostic[];
  readonly cache?: CompileCache;
  /** What `cache` is for the compiler, this is for all that looks at its result. */
  readonly memo?: Memo;
  readonly remoteAccess?: RemoteAccess;
  readonly withProgress?: WithProgress;
  /** Asked only if something is followed. */
  readonly findHome?: () => Promise<HomeRepository>;
  /** For a working tree: tells which of these files git ignores. */
  readonly findIgnored?: (paths: readonly string[]) => Promise<string[]>;
}

export interface RenderRequest
  extends EnvironmentSources,
    Pick<CompileInput, "base" | "holding" | "assumesApproval" | "assumesSafePatches"> {
  readonly previous: Publication | undefined;
  readonly now: Date;
  /** True for a publication, and for a review of one. Every floating remote source then needs its pin. */
  readonly isPublished?: boolean;
  /** For a review alone: every claim's signature passes. Its expiry and what it was issued for still count. */
  readonly assumesSignatures?: boolean;
  /** Looks for definitions outside the apps and the library even if the render shows no sign of lacking one. */
  readonly findsStrayDefinitions?: boolean;
}

/** Runs the compiler for the named environment, and may show how far it is meanwhile. */
export type WithProgress = <Result>(environment: string, work: (onProgress: OnProgress) => Result) => Result;

export async function planEnvironment(
  { tree, project, environment }: Pick<RenderRequest, "tree" | "project" | "environment">,
  diagnostics: Diagnostics,
): Promise<FilePlan> {
  return planFiles(await listEnvironment(tree, environment), environment, project.environments, diagnostics);
}

async function listEnvironment(tree: SourceTree, environment: EnvironmentSettings): Promise<TreeEntry[]> {
  return (await Promise.all(pathsToList(environment).map((path) => tree.list(path)))).flat();
}

/** Does all that needs the outside, so that the compiler need not: reads the files, and runs helm and kustomize. */
export async function gatherInput(request: RenderRequest): Promise<CompileInput> {
  const { tree, project, environment, previous, now, overrides = [], limits = DEFAULT_LIMITS } = request;
  const diagnostics = new Diagnostics([...(request.diagnostics ?? [])]);
  const pinned = await gatherPinnedApps(request, gatherInput, diagnostics);
  const isPinned = (app: string | undefined): boolean => pinned.some(({ name }) => name === app);

  // What is wrong with a pinned app in this tree must not stop it: that may be why it is pinned.
  const ofPlan = new Diagnostics();
  const entries = await listEnvironment(tree, environment);
  const whole = planFiles(entries, environment, project.environments, ofPlan);
  warnOfUninherited(entries, whole, environment, project.environments, ofPlan);
  diagnostics.addAll(ofPlan.all.filter(({ app }) => !isPinned(app)));
  const plan = { ...whole, apps: whole.apps.filter(({ name }) => !isPinned(name)) };
  const otherSources = await findOtherSources(tree, environment, project.environments, plan);
  const planned = pathsToRead(plan);
  const contents = await tree.read([...new Set([...planned, ...plan.strayValues, ...otherSources])]);
  const file = (path: string): InputFile => ({ path, bytes: contents.get(path) as Uint8Array });

  const environmentNames = project.environments.map(({ name }) => name);
  const strays = new Set(
    plan.strayValues.filter((path) => warnIfStrayValues(file(path), environmentNames, diagnostics)),
  );
  const filesRead = new Set(planned.filter((path) => !strays.has(path)));
  const remotes = new RemotesOnDemand(request, diagnostics);
  const [library, observed] = [plan.library.map(file), plan.observed.map(file)];
  if (environment.remoteLibrary.length > 0)
    library.push(...(await fetchLibrary(environment, await remotes.open(), diagnostics)));
  const cluster = { environment, environmentNames, library };
  const builds = await buildApps(plan.apps, request, cluster, remotes);
  for (const { problems, reads } of builds.values()) {
    diagnostics.addAll(problems);
    for (const path of reads) filesRead.add(path);
  }
  const apps = plan.apps.map(
    (app): AppInput => ({
      name: app.name,
      folder: app.folder,
      namespace: app.setting.namespace,
      dependsOn: app.dependsOn,
      sources: builds.get(app)?.sources ?? app.sources.filter((path) => !strays.has(path)).map(file),
      skipped: app.skipped,
      knot8File: app.knot8File === undefined ? undefined : file(app.knot8File),
      values: app.values
        .filter(({ exists }) => exists)
        .map(({ path, shared }) => ({ file: file(path), shared })),
    }),
  );
  warnOfIgnoredFiles((await request.findIgnored?.([...filesRead])) ?? [], diagnostics);
  return {
    environment,
    environmentNames,
    apps: withPinnedApps(apps, pinned, whole.apps),
    library,
    observed,
    reported: reportedFile(request),
    policies: plan.policies.map(file),
    base: request.base,
    otherSources: otherSources.map(file),
    overrides,
    previous,
    now,
    limits,
    holding: request.holding,
    assumesApproval: request.assumesApproval,
    assumesSafePatches: request.assumesSafePatches,
    isSigned: request.assumesSignatures ? () => true : signatureTest(request.variables),
    filesRead: [...filesRead],
    remotes: new Map([
      ...pinned.flatMap(({ pin }) => [...(pin?.input.remotes ?? [])]),
      ...remotes.exactDigests(),
    ]),
    diagnostics: diagnostics.all,
  };
}

function reportedFile({ environment, liveValues }: EnvironmentSources): InputFile | undefined {
  if (!environment.autoObserve || !liveValues) return undefined;
  return { path: liveValuesPath(environment.name), bytes: liveValues };
}

function pathsToRead({ apps, library, observed, policies }: FilePlan): string[] {
  const ofApps = apps.flatMap(({ sources, knot8File, values }) => [
    ...sources,
    ...(knot8File === undefined ? [] : [knot8File]),
    ...values.filter(({ exists }) => exists).map(({ path }) => path),
  ]);
  return [...ofApps, ...library, ...observed, ...policies];
}
