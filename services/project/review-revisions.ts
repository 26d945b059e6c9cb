import { isGated } from "../branch/index.ts";
import { Diagnostics, type ReportedDiagnostic, sameMistakeKey } from "../compiler/diagnostics/index.ts";
import { CompileCache } from "../compiler/index.ts";
import { hasPins, listingOnce, PROJECT_FILE, type SourceTree, withoutPins } from "../compiler/model/index.ts";
import type { Checkout } from "../git/index.ts";
import type { Review, Revision } from "../review/index.ts";
import { checkoutOf, resolvePin } from "./checkout.ts";
import { sourcesOf } from "./clone.ts";
import { DiagnosticsError, ProjectError, UsageError } from "./errors.ts";
import { fetchedBranch } from "./fetched.ts";
import type { EnvironmentSources } from "./input.ts";
import { altersRender, mergeTargetOf } from "./merge-target.ts";
import { environmentNamed, openFolder, openTree, type Project, type ProjectOptions } from "./project.ts";
import {
  type EnvironmentChange,
  followedPin,
  type ReviewedSources,
  reviewChange,
  withPinsOf,
} from "./review.ts";
import { consentsBetween, type Revisions, resolveRevisions, type WantedRevisions } from "./revisions.ts";

export interface RevisionsToReview extends WantedRevisions {
  /** Default: all that either revision has. */
  readonly environments?: readonly string[];
}

/** A revision's project, or why it has none. */
interface OpenedRevision {
  readonly project?: Project;
  readonly diagnostics?: readonly ReportedDiagnostic[];
  /** True if it has no preapply.yaml at all. */
  readonly isAbsent?: boolean;
}

/** Reviews two revisions of the clone around `root`, as if the head were a pull request into the base. */
export async function reviewRevisions(
  root: string,
  wanted: RevisionsToReview,
  given: ProjectOptions,
): Promise<Review> {
  const checkout = await checkoutOf(root, given);
  if (!checkout) {
    throw new ProjectError("A review compares git revisions, and this folder is not in a git repository.");
  }
  const { createReview } = await import("../review/index.ts");
  const revisions = await resolveRevisions(checkout, wanted);
  const sides = { base: revisions.base, head: revisions.head };
  // The two sides have most of their sources in common.
  const options = { ...given, cache: given.cache ?? new CompileCache(), findCheckout: async () => checkout };
  const baseTree = treeOfCommit(checkout, revisions.base);
  const base = baseTree ? await openRevision(root, baseTree, options) : { isAbsent: true };
  const head = await openRevision(root, treeOfCommit(checkout, revisions.head), options);

  if (head.isAbsent && base.isAbsent) {
    throw new UsageError(
      `Neither revision has a ${PROJECT_FILE} here. Run \`preapply init\` to start a project, or give settings for both with --config.`,
    );
  }
  if (!head.project) {
    // A mistake in the settings that were given for both sides is not the base's.
    const known = new Set(options.config ? [] : base.diagnostics?.map(sameMistakeKey));
    const diagnostics = head.diagnostics?.map((each) => ({
      ...each,
      isNew: !known.has(sameMistakeKey(each)),
    }));
    return createReview({ ...sides, diagnostics });
  }

  const allowDelete = await consentsBetween(checkout, revisions);
  const names = new Set(wanted.environments ?? environmentNames(head, base));
  const changes: EnvironmentChange[] = [];
  for (const name of names) {
    changes.push(
      await changeOf(name, checkout, { ...base, commit: revisions.base.commit }, head.project, allowDelete),
    );
  }
  const now = options.now ?? new Date();
  const trees = { base: baseTree, head: head.project.tree };
  const unreviewed = [head, base].flatMap(({ project }) =>
    project ? environmentsOutside(names, project) : [],
  );
  const files = pathsBetween(checkout, revisions).then((paths) => ({
    ...trees,
    unreviewed,
    paths: paths.filter((path) => path !== options.config?.path),
  }));
  const { environments, unread } = await reviewChange({
    environments: changes,
    files,
    isProposed: true,
    now,
    memo: options.memo,
  });
  return createReview({ ...sides, environments, unread });
}

async function pathsBetween(checkout: Checkout, { base, head, tip }: Revisions): Promise<string[]> {
  const { changedInWorkingTree, changedPaths } = await import("../git/index.ts");
  const from = base.commit ?? undefined;
  return head.commit === null
    ? changedInWorkingTree(checkout, from, tip)
    : changedPaths(checkout, from, head.commit);
}

/** Each with the revision's own files, whatever its `pin`. */
function environmentsOutside(
  names: ReadonlySet<string>,
  { tree, settings, options }: Project,
): EnvironmentSources[] {
  return settings.environments
    .filter(({ name }) => !names.has(name))
    .map((environment) => ({
      tree,
      project: settings,
      environment,
      variables: options.variables,
      remoteAccess: options.remoteAccess,
    }));
}

function treeOfCommit({ repository, prefix }: Checkout, { commit }: Revision): SourceTree | undefined {
  return commit === null ? undefined : repository.tree(commit, prefix);
}

/** With no tree, it is the working tree. */
async function openRevision(
  root: string,
  tree: SourceTree | undefined,
  options: ProjectOptions,
): Promise<OpenedRevision> {
  try {
    const project = await (tree ? openTree(root, tree, options) : openFolder(root, options));
    // The environments list much the same folders.
    return { project: { ...project, tree: listingOnce(project.tree) } };
  } catch (error) {
    if (!(error instanceof DiagnosticsError)) throw error;
    const { diagnostics } = error;
    return { diagnostics, isAbsent: diagnostics.some(({ code }) => code === "no-project") };
  }
}

function environmentNames(...revisions: readonly OpenedRevision[]): Set<string> {
  const environments = revisions.flatMap(({ project }) => project?.settings.environments ?? []);
  return new Set(environments.map(({ name }) => name));
}

async function changeOf(
  name: string,
  checkout: Checkout,
  base: OpenedRevision & Pick<Revision, "commit">,
  head: Project,
  allowDelete: readonly string[],
): Promise<EnvironmentChange> {
  const before = base.project && (await sourcesNamed(base.project, name));
  const after = await sourcesNamed(head, name);
  // If neither side has it, this throws the error that every command gives for a misspelt name.
  const environment = (after ?? before)?.environment ?? environmentNamed(head, name);

  const diagnostics = new Diagnostics();
  const branch = await fetchedBranch(head, environment, diagnostics);
  const [source, nextSource] = await Promise.all(
    [before, after].map((side) => {
      const pin = side?.environment.pin;
      return pin === undefined ? base.commit : resolvePin(checkout, pin);
    }),
  );
  const commits = base.commit && source && { project: base.commit, source, nextSource: nextSource ?? source };
  const isComparable = branch && commits && !altersRender(head.options);
  const isBaseUnreadable = !base.project && !base.isAbsent;
  const isBehindGate = after !== undefined && environment.publish && isGated(environment.gates);
  const waitsIn = [before, after].some((side) => side && isGated(side.environment.gates)) ? name : undefined;
  const change: EnvironmentChange = {
    base: before ?? (isBaseUnreadable ? "unreadable" : "absent"),
    head: after ?? "absent",
    previous: branch?.publication,
    target: isComparable
      ? await mergeTargetOf(checkout, branch, commits, head.settings.source, waitsIn)
      : undefined,
    diagnostics: diagnostics.all,
    allowDelete,
  };
  return isBehindGate ? { ...change, gate: { atOnce: await changeOfPins(checkout, head, change) } } : change;
}

/**
 * What a change of `pin` or `pins` does to the commit that a gated environment has now. A clone has no reports, so
 * it cannot tell which commit passes when a freeze ends.
 */
async function changeOfPins(
  checkout: Checkout,
  { root, options }: Project,
  change: EnvironmentChange,
): Promise<EnvironmentChange | undefined> {
  const { base, head, target } = change;
  if (typeof base === "string" || head === "absent" || target?.sourceCommit === undefined) return undefined;
  const pin = followedPin(head);
  const pinsOf = ({ environment }: ReviewedSources): string =>
    JSON.stringify(environment.pins.map(({ app, revision }) => [app, revision]).sort());
  if (pinsOf(base) === pinsOf(head) && (pin === undefined || pin === followedPin(base))) return undefined;

  const { name } = head.environment;
  async function sourcesAt(commit: string | undefined): Promise<ReviewedSources | undefined> {
    if (commit === undefined) return undefined;
    const { project } = await openRevision(root, checkout.repository.tree(commit, checkout.prefix), options);
    const environment = project?.settings.environments.find((each) => each.name === name);
    return project && environment && sourcesOf(project, withoutPins(environment));
  }
  const present = await sourcesAt(target.sourceCommit);
  const next = pin === undefined ? present : await sourcesAt(await resolvePin(checkout, pin));
  return present && next && { ...change, base: withPinsOf(present, base), head: withPinsOf(next, head) };
}

async function sourcesNamed(project: Project, name: string): Promise<ReviewedSources | undefined> {
  const environment = project.settings.environments.find((each) => each.name === name);
  if (!environment) return undefined;
  const sources = await sourcesOf(project, environment);
  if (!hasPins(environment)) return sources;
  const unpinned = await sourcesOf(project, withoutPins(environment));
  return { ...sources, unpinnedTree: unpinned.tree };
}
