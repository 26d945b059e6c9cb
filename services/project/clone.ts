import { Diagnostics } from "../compiler/diagnostics/index.ts";
import { hasObjects, isWithin, type Render } from "../compiler/index.ts";
import type { AppPin, EnvironmentSettings, SourceTree } from "../compiler/model/index.ts";
import { checkoutOf, resolvePin } from "./checkout.ts";
import { fetchedBranch, fetchedLiveValues } from "./fetched.ts";
import type { HomeRepository } from "./follow/home.ts";
import type { EnvironmentSources, RenderRequest } from "./input.ts";
import { withCommittedLineEndings } from "./line-endings.ts";
import { optionPaths, type Project, withOptionPaths } from "./project.ts";
import { renderEnvironment } from "./render.ts";

/** Renders an environment with its `pin` and its last publication as the clone around the project has them. */
export async function renderProject(project: Project, environment: EnvironmentSettings): Promise<Render> {
  return renderEnvironment(await renderRequestOf(project, environment));
}

/** The same, but an app with errors is taken as it was last published, so that the healthy ones can be used. */
export async function renderHealthyApps(project: Project, environment: EnvironmentSettings): Promise<Render> {
  return renderEnvironment({ ...(await renderRequestOf(project, environment)), holding: { apps: [] } });
}

/** Whether each of these apps rendered from its own sources. */
export function areHealthy(render: Render, apps: Iterable<string>): boolean {
  const held = new Set(render.held.map(({ app }) => app));
  return hasObjects(render) && [...apps].every((app) => !held.has(app));
}

export async function renderRequestOf(
  project: Project,
  environment: EnvironmentSettings,
): Promise<RenderRequest> {
  const sources = await sourcesOf(project, environment);
  const diagnostics = new Diagnostics([...(sources.diagnostics ?? [])]);
  const previous = (await fetchedBranch(project, environment, diagnostics))?.publication;
  return { ...sources, previous, now: project.options.now ?? new Date(), diagnostics: diagnostics.all };
}

/** The files of a pinned environment come from its pin, here as in the service. */
export async function sourcesOf(
  project: Project,
  environment: EnvironmentSettings,
): Promise<EnvironmentSources> {
  const { overrides, variables, cache, memo, remoteAccess, withProgress } = project.options;
  const diagnostics = new Diagnostics();
  const { name, pin, pinPlace, pins } = environment;
  const pinned =
    pin &&
    (await pinnedTree(project, `environment "${name}"`, { revision: pin, place: pinPlace }, diagnostics));
  const tree = pinned || project.tree;
  const pinnedTrees = new Map<string, SourceTree>();
  for (const each of pins) {
    const found = await pinnedTree(project, `app "${each.app}"`, each, diagnostics);
    if (found) pinnedTrees.set(each.revision, found);
  }
  const isOnDisk = project.isOnDisk && tree === project.tree;
  return {
    tree: isOnDisk ? withCommittedLineEndings(tree, () => findConverted(project)) : tree,
    pinnedTrees,
    project: project.settings,
    environment,
    liveValues: await fetchedLiveValues(project, environment, diagnostics),
    overrides,
    variables,
    cache,
    memo,
    remoteAccess,
    withProgress,
    diagnostics: diagnostics.all,
    findHome: () => findHome(project),
    findIgnored: isOnDisk ? (paths) => findIgnored(project, paths) : undefined,
  };
}

async function findHome({ root, options }: Project): Promise<HomeRepository> {
  const checkout = await checkoutOf(root, options);
  return { addresses: (await checkout?.repository.addresses()) ?? [], prefix: checkout?.prefix ?? "" };
}

/** Nobody expects a path from the command line to be published, so it is left out. */
async function findIgnored(project: Project, paths: readonly string[]): Promise<string[]> {
  const checkout = await checkoutOf(project.root, project.options);
  if (!checkout) return [];
  const { ignoredAmong } = await import("../git/index.ts");
  const given = optionPaths(project);
  const own = paths.filter((path) => isWithin(path, "") && !given.some((root) => isWithin(path, root)));
  return ignoredAmong(checkout, own);
}

async function findConverted({ root, options }: Project): Promise<ReadonlySet<string>> {
  const checkout = await checkoutOf(root, options);
  const { convertedOnCommit } = await import("../git/index.ts");
  return checkout ? convertedOnCommit(checkout) : new Set();
}

async function pinnedTree(
  project: Project,
  subject: string,
  { revision, place }: Omit<AppPin, "app">,
  diagnostics: Diagnostics,
): Promise<SourceTree | undefined> {
  const checkout = await checkoutOf(project.root, project.options);
  const commit = checkout && (await resolvePin(checkout, revision));
  if (checkout && commit) return withOptionPaths(project, checkout.repository.tree(commit, checkout.prefix));
  diagnostics.error({
    code: "pin-not-found",
    message: `The ${subject} is pinned to "${revision}", ${checkout ? "which is no branch, tag or commit of this clone" : "but this folder is not in a git repository"}.`,
    at: place,
    hint: "Run `git fetch --tags`, or correct the pin in preapply.yaml.",
  });
  return undefined;
}
