import picomatch from "picomatch";
import { VERSION } from "../base/index.ts";
import { hasErrors, Refusal, type ReportedDiagnostic, unlocated } from "../compiler/diagnostics/index.ts";
import { PREVIEW_BRANCH_PREFIX, PROJECT_FILE } from "../compiler/model/index.ts";
import { BRANCH_PREFIX, branchNames, namesClash, type Snapshot, STATE_PREFIX } from "../git/index.ts";
import type { PublishContext } from "./context.ts";
import { findDefaultBranch } from "./default-branch.ts";
import { type Gate, passGates } from "./gates/pass-gates.ts";
import { readStoredReport, type StoredReport } from "./reports/stored.ts";
import { namesBranch, pinnedRevisions, resolveSources } from "./sources.ts";
import { newerFormat, readStates, STATE_FORMAT, type State, type StateRecord } from "./state.ts";
import { areSameSources, type Sources } from "./tasks/sources.ts";
import type { EnvironmentOutline, Outline } from "./tasks/tasks.ts";
import { unlessRewound } from "./trust.ts";

/** A repository at one moment: what should be published, and what is. */
export interface RemoteState {
  readonly snapshot: Snapshot;
  /** The state refs of the repository that is published to, by their commits. */
  readonly states: ReadonlyMap<string, State>;
  readonly defaultBranch: string;
  readonly sourceBranch: string;
  readonly tip: string;
  /** The time by which the gates were decided. */
  readonly now: Date;
  readonly outline: Outline;
  readonly targets: readonly DeployTarget[];
}

/** One environment, with the commits that it should be rendered from and the head of its deploy branch. */
export interface DeployTarget extends EnvironmentOutline {
  /** Undefined if a pin names nothing, or if its gates have let no commit through. */
  readonly sources: Sources | undefined;
  /** What `sources` would be with every gate open. */
  readonly ungated: Sources | undefined;
  /** Undefined if it has no gates. */
  readonly gate?: Gate;
  readonly head: string | undefined;
  /** True if we sign, and the head still needs it. */
  readonly lacksSignature: boolean;
  readonly state: State | undefined;
  readonly reported: StoredReport | undefined;
  /** Why it must not be published, if it must not. */
  readonly obstacles: readonly ReportedDiagnostic[];
}

export async function readRemoteState(context: PublishContext, now = new Date()): Promise<RemoteState> {
  const snapshot = await context.stopwatch.time("fetch", () =>
    context.mirror.snapshot(picomatch([...context.branches])),
  );
  const { name: defaultBranch, tip: defaultTip } = await findDefaultBranch(
    context.mirror.repository,
    snapshot,
  );

  // Only the default branch can say which branch is the source.
  const [defaultOutline, states] = await Promise.all([
    outlineOf(context, defaultTip).then((outline) => requireSource(outline, snapshot)),
    readStates(context.mirror.repository, snapshot.destination),
  ]);
  const sourceBranch = defaultOutline.source ?? defaultBranch;
  const tip = snapshot.source.get(BRANCH_PREFIX + sourceBranch) as string;
  const outline = tip === defaultTip ? defaultOutline : await outlineOf(context, tip);
  const refs = { snapshot, states, defaultBranch, sourceBranch, tip, now };
  return { ...refs, outline, targets: await targetsOf(context, refs, tip, outline) };
}

/** A limit that stops preapply.yaml from being read is an error of that commit, like a mistake in the file. */
export async function outlineOf({ tasks }: PublishContext, commit: string): Promise<Outline> {
  try {
    return await tasks.outline(commit);
  } catch (error) {
    if (error instanceof Refusal) return brokenOutline(error.diagnostic);
    throw error;
  }
}

/** For the default branch's preapply.yaml. With an error there, the default branch stands in for the source. */
export function requireSource(outline: Outline, { source: refs }: Snapshot): Outline {
  if (outline.source === undefined || refs.has(BRANCH_PREFIX + outline.source)) return outline;
  const message = `The source branch "${outline.source}" does not exist.`;
  const hint = 'Push that branch, or correct "source".';
  return brokenOutline(inProjectFile(unlocated("error", { code: "no-source-branch", message, hint })));
}

export function isBroken({ environments, diagnostics }: Outline): boolean {
  return environments.length === 0 && hasErrors(diagnostics);
}

/** The last preapply.yaml that was published from, to stand in for a broken one. */
export async function lastPublishedOutline(
  context: PublishContext,
  { states }: RemoteState,
): Promise<{ commit: string; outline: Outline } | undefined> {
  const commits = [...states.values()].flatMap(({ record }) =>
    record ? (record.tip ?? record.projectCommit) : [],
  );
  const commit = await context.mirror.repository.resolve(...commits);
  return commit === undefined ? undefined : { commit, outline: await outlineOf(context, commit) };
}

function brokenOutline(error: ReportedDiagnostic): Outline {
  return { environments: [], hasPreviews: false, diagnostics: [error] };
}

type RemoteRefs = Omit<RemoteState, "outline" | "targets">;

/** The environments of the project in `project`, which is a commit or a merge result. */
export async function targetsOf(
  context: PublishContext,
  refs: RemoteRefs,
  project: string,
  outline: Outline,
): Promise<DeployTarget[]> {
  const { destination } = refs.snapshot;
  const { states } = refs;
  const pins = outline.environments.flatMap(pinnedRevisions);

  const targets: DeployTarget[] = [];
  for (const environment of outline.environments) {
    const { name, branch } = environment;
    const resolved = await resolveSources(context, refs, project, environment);
    const head = destination.get(BRANCH_PREFIX + branch);
    const own = states.get(destination.get(STATE_PREFIX + name) ?? "");
    const latest = own && (await allowForRenames(context, own, head, [...states.values()]));
    const state = latest && (await unlessRewound(context.mirror.repository, latest, head));
    const reported = await readStoredReport(context.mirror.repository, destination, name);
    const sources = resolved.sources && { ...resolved.sources, liveValues: reported?.liveValues };
    targets.push({
      ...environment,
      sources,
      ungated: sources,
      head,
      lacksSignature: head !== undefined && (await context.mirror.repository.signatures.lacksSignature(head)),
      state,
      reported,
      obstacles: [
        ...(environment.isReviewOnly ? [] : checkBranch(context, refs, branch, pins)),
        ...(branch.startsWith(PREVIEW_BRANCH_PREFIX) ? [keptForPreviews(branch)] : []),
        ...resolved.errors,
        ...(state && state.format > STATE_FORMAT ? [newerFormat(STATE_PREFIX + name).diagnostic] : []),
      ],
    });
  }
  return Promise.all(targets.map((target) => passGates(context, refs, target, targets)));
}

/**
 * An environment that was renamed and then renamed back has an outdated state ref, because the publications in
 * between were recorded under the other name. Those must not be taken for edits by hand, so if another state
 * ref accounts for the branch's head, its record is used.
 */
async function allowForRenames(
  { mirror }: PublishContext,
  own: State,
  head: string | undefined,
  states: readonly State[],
): Promise<State> {
  const { record } = own;
  if (!record || !head || record.deployCommit === head) return own;
  const other = states.find(
    (state) => state.record?.branch === record.branch && state.record.deployCommit === head,
  );
  const isLater = other && (await mirror.repository.isAncestor(record.deployCommit, head));
  return isLater ? { ...own, record: other.record } : own;
}

/** The environments that take their files, or an app's, from this branch, which is not the source branch. */
export function targetsPinnedTo({ targets }: RemoteState, branch: string): DeployTarget[] {
  return targets.filter((target) =>
    pinnedRevisions(target).some((revision) => namesBranch(revision, branch)),
  );
}

/** What the state ref says of the environment's present branch. */
export function recordOf({ state, branch }: DeployTarget): StateRecord | undefined {
  return state?.record?.branch === branch ? state.record : undefined;
}

/** Whether the state agrees with the sources, the deploy head and our version, and no app lags behind. */
export function isCurrent(target: DeployTarget): boolean {
  if (target.isReviewOnly) return true;
  const record = recordOf(target);
  const { sources, head } = target;
  if (!sources && target.gate) return target.obstacles.length === 0;
  if (!record || !sources || target.lacksSignature) return false;
  const hasSources = areSameSources(record, sources);
  return hasSources && record.deployCommit === head && record.version === VERSION && record.held.length === 0;
}

/** preapply.yaml names the branch, and anyone who can merge can edit that file, so the name is checked. */
export function checkBranch(
  context: PublishContext,
  { defaultBranch, sourceBranch, snapshot }: RemoteRefs,
  branch: string,
  pins: readonly string[] = [],
): ReportedDiagnostic[] {
  const sourceBranches = context.mirror.hasOwnDestination ? [] : [sourceBranch, defaultBranch, ...pins];
  if (sourceBranches.includes(branch)) {
    const message = `The branch "${branch}" holds sources or is the default branch, so nothing is published to it.`;
    const hint = `Give the environment a branch of its own in ${PROJECT_FILE}.`;
    return [inProjectFile(unlocated("error", { code: "branch-not-allowed", message, hint }))];
  }
  if (picomatch.isMatch(branch, [...context.branches])) return checkNameIsFree(context, snapshot, branch);
  const message = `The branch "${branch}" is not among those that may be written: ${context.branches.join(", ")}.`;
  const hint = `Choose another in ${PROJECT_FILE}, or add it to "branches" in the service's settings.`;
  return [inProjectFile(unlocated("error", { code: "branch-not-allowed", message, hint }))];
}

function checkNameIsFree(
  { mirror }: PublishContext,
  snapshot: Snapshot,
  branch: string,
): ReportedDiagnostic[] {
  // With one remote, `destination` may be an old reading of every ref but our own.
  const refs = mirror.hasOwnDestination ? snapshot.destination : snapshot.source;
  if (refs.has(BRANCH_PREFIX + branch)) return [];
  const other = branchNames(refs).find((name) => namesClash(name, branch));
  if (other === undefined) return [];
  const message = `The branch "${other}" is in the way of "${branch}", and git cannot have both.`;
  return [unlocated("error", { code: "branch-name-taken", message, hint: `Rename or delete "${other}".` })];
}

function keptForPreviews(branch: string): ReportedDiagnostic {
  const message = `The branch "${branch}" is named like a pull request's preview, which would overwrite it.`;
  const hint = `Choose another in ${PROJECT_FILE}.`;
  return inProjectFile(unlocated("error", { code: "branch-not-allowed", message, hint }));
}

function inProjectFile(diagnostic: ReportedDiagnostic): ReportedDiagnostic {
  return { ...diagnostic, file: PROJECT_FILE };
}
