import type { BranchPublication, HeldSince } from "../branch/index.ts";
import type { Memo } from "../compiler/cache/index.ts";
import { type Diagnostic, sameMistakeKey } from "../compiler/diagnostics/index.ts";
import type { Render } from "../compiler/index.ts";
import { type HeldApp, type SourceTree, withoutPins } from "../compiler/model/index.ts";
import type { RemoteAccess } from "../remotes/index.ts";
import type { EnvironmentReview, RenderPair } from "../review/index.ts";
import { approvalKey } from "./approval-key.ts";
import type { EnvironmentSources, RenderRequest } from "./input.ts";
import { replacedPolicies, underPolicy, underRemotesOf } from "./policy.ts";
import { type DeployBranch, planPublication } from "./publication.ts";
import { renderEnvironment } from "./render.ts";
import { type ChangedFiles, findUnread } from "./unread.ts";

/** One environment as one revision has it. */
export interface ReviewedSources extends EnvironmentSources {
  /** A render of these very sources and settings, if the caller has one. It is used instead of a new one. */
  readonly rendered?: Render;
  /** For a pinned environment, the revision's own files, which it will get once the pin moves. */
  readonly unpinnedTree?: SourceTree;
  /** For a past publication, the apps that it held. */
  readonly heldApps?: readonly HeldApp[];
}

export interface EnvironmentChange {
  /** `unreadable`: the base has this environment, or may have, but its settings or its files cannot be read. */
  readonly base: ReviewedSources | "absent" | "unreadable";
  readonly head: ReviewedSources | "absent";
  /** What was last published. */
  readonly previous: BranchPublication | undefined;
  /** Where a merge would be published. Absent if the change is history, or is not compared with a branch. */
  readonly target?: MergeTarget;
  /** What is wrong with the deploy branch. It fails both renders, as it would fail a publication. */
  readonly diagnostics: readonly Diagnostic[];
  /** What the commits of the change allow to be deleted. */
  readonly allowDelete: readonly string[];
  /** Set if the head is behind a gate. All else is then as it will be once that opens. */
  readonly gate?: {
    /** What the merge publishes without waiting, because it moves a pin or ends a freeze. */
    readonly atOnce?: EnvironmentChange;
  };
}

export interface MergeTarget {
  readonly branch: DeployBranch;
  /** What the branch's own lock files say that it holds. After an edit by hand, that is not `previous`. */
  readonly contents: BranchPublication | undefined;
  /** What commits that are merged already, but not published yet, allow to be deleted. */
  readonly consents: readonly string[];
  readonly held: readonly HeldSince[];
  /** The commit that the branch was last rendered from, if the caller has it. */
  readonly sourceCommit?: string;
  /** True if the service may not write to it. */
  readonly isOffLimits?: boolean;
}

export interface Change {
  readonly environments: readonly EnvironmentChange[];
  /** Absent if two publications are compared, rather than two revisions of the sources. They are needed only after the renders. */
  readonly files?: ChangedFiles | Promise<ChangedFiles>;
  /** True until the change is merged. Its head is then held to the base's policy as well as its own. */
  readonly isProposed: boolean;
  /** Both sides must see one time, or an approval could expire between them. */
  readonly now: Date;
  /** With that of an earlier review, an unchanged object is not looked at again. */
  readonly memo?: Memo;
}

export interface ReviewedChange {
  readonly environments: readonly EnvironmentReview[];
  readonly unread: readonly string[];
  /** The renders that were compared. Unlike the review, they hold secrets. */
  readonly pairs: readonly RenderPair[];
}

/**
 * Renders both sides of a change and compares them. This is the only review: `preapply diff` and the library
 * find the two sides in a clone, and the service finds them in its mirror.
 */
export async function reviewChange(change: Change): Promise<ReviewedChange> {
  const [rendered, files] = await Promise.all([renderPairs(change), change.files]);
  const pairs = rendered.map((pair) => ({ ...pair, changedPaths: files?.paths }));
  const { reviewEnvironments } = await import("../review/index.ts");
  const unread = files ? await findUnread(files, pairs, change.now) : [];
  return { environments: reviewEnvironments(pairs, change.memo), unread, pairs };
}

async function renderPairs(change: Change): Promise<RenderPair[]> {
  const pairs: RenderPair[] = [];
  // A floating remote source is looked up once, or it could move between the two sides.
  const lookups: Lookups = new Map();
  for (const environment of change.environments) {
    const pair = await renderBehindGate(environment, change, lookups);
    if (pair.base || pair.head) pairs.push(pair);
  }
  return pairs;
}

type Lookups = RemoteAccess["lookups"];
type SideRequest = RenderRequest & ReviewedSources;

async function renderBehindGate(
  environment: EnvironmentChange,
  change: Change,
  lookups: Lookups,
): Promise<RenderPair> {
  const { base, head, gate } = environment;
  if (!gate || head === "absent") return renderPair(environment, change, lookups);
  if (!gate.atOnce) return { ...(await renderPair(environment, change, lookups)), gate: {} };

  // The change of pins does not wait, so it must not show among the changes that do.
  const pinnedAlike = typeof base === "string" ? base : withPinsOf(withPinOf(base, head), head);
  const later = await renderPair({ ...environment, base: pinnedAlike }, change, lookups);
  return { ...later, gate: { atOnce: await renderPair(gate.atOnce, change, lookups) } };
}

/** The `pin` that an environment follows now. It passes `after`, and waits only for a freeze. */
export function followedPin({ environment: { pin, gates } }: EnvironmentSources): string | undefined {
  return gates.frozen === undefined ? pin : undefined;
}

function withPinOf(sources: ReviewedSources, other: EnvironmentSources): ReviewedSources {
  const pin = followedPin(other);
  if (pin === undefined) return sources;
  const unpinnedTree = sources.unpinnedTree ?? sources.tree;
  return { ...sources, tree: other.tree, unpinnedTree, environment: { ...sources.environment, pin } };
}

/** These sources, with the apps that `other` pins in place of their own. */
export function withPinsOf(sources: ReviewedSources, other: EnvironmentSources): ReviewedSources {
  const environment = { ...sources.environment, pins: other.environment.pins };
  return { ...sources, environment, pinnedTrees: other.pinnedTrees, rendered: undefined };
}

async function renderPair(
  change: EnvironmentChange,
  { environments, isProposed, now }: Change,
  lookups: Lookups,
): Promise<RenderPair> {
  const { previous, target, allowDelete } = change;
  const readableBase = typeof change.base === "string" ? undefined : change.base;
  const [anyBase] = environments.flatMap(({ base }) => (typeof base === "string" ? [] : base));

  function requestOf(sources: ReviewedSources, policy?: ReviewedSources): SideRequest {
    const judged = underPolicy(sources.environment, policy?.environment);
    const environment = isProposed ? underRemotesOf(judged, anyBase?.environment) : judged;
    const diagnostics = [...(sources.diagnostics ?? []), ...change.diagnostics];
    const isAsRendered = environment === sources.environment && diagnostics.length === 0;
    return {
      ...sources,
      environment,
      previous,
      now,
      diagnostics,
      remoteAccess: { lookups, ...sources.remoteAccess },
      isPublished: target !== undefined,
      // Whatever `onError` says, the healthy apps are reviewed.
      holding: { apps: sources.heldApps ?? [] },
      rendered: isAsRendered ? sources.rendered : undefined,
    };
  }

  const baseRequest = readableBase && {
    ...requestOf(followingAs(readableBase, change.head)),
    base: "itself" as const,
  };
  const base = baseRequest && (await renderSide(baseRequest));
  const pair = { base, isBaseBroken: change.base === "unreadable", previous, allowDelete, isProposed };
  if (change.head === "absent") return pair;

  const judge = isProposed ? readableBase : undefined;
  const policies = judge && (await replacedPolicies(change.head, judge));
  const headRequest = {
    ...requestOf(policies ? { ...change.head, rendered: undefined } : change.head, judge),
    base: base && { objects: base.objects, followed: base.followed, policies },
  };
  const consents = async (): Promise<string[]> => [...allowDelete, ...(target?.consents ?? [])];
  const plan =
    target && (await planPublication({ ...headRequest, previous, branch: target.branch, consents }));
  const head = plan?.render ?? (await renderSide(headRequest));
  return {
    ...pair,
    head,
    merge: plan && {
      plan: target.isOffLimits ? { ...plan, update: undefined } : plan,
      branch: target.contents,
      consents: target.consents,
      held: target.held,
    },
    unpinned: baseRequest && (await renderUnpinned(baseRequest, headRequest)),
    ...(blocksNewOperation(base, head) && (await renderUnblocked(headRequest))),
  };
}

/** A change that turns following on or off delivers nothing by that, so both sides must follow alike. */
function followingAs(base: ReviewedSources, head: EnvironmentChange["head"]): ReviewedSources {
  if (head === "absent") return base;
  const [before, follow] = [base.environment.follow, head.environment.follow];
  if (before === follow || before === "flatten") return base;
  return {
    ...base,
    rendered: undefined,
    environment: { ...base.environment, follow: follow === "none" ? "none" : "review" },
  };
}

async function renderSide(request: SideRequest): Promise<Render> {
  return request.rendered ?? renderEnvironment(request);
}

/** Both sides as they would be with no pin, to show an edit that waits for the pin to move. */
async function renderUnpinned(base: SideRequest, head: SideRequest): Promise<RenderPair["unpinned"]> {
  if (!head.unpinnedTree) return undefined;
  const render = (request: SideRequest): Promise<Render> =>
    renderEnvironment({
      ...request,
      tree: request.unpinnedTree ?? request.tree,
      environment: withoutPins(request.environment),
    });
  return { base: await render(base), head: await render(head) };
}

/** The head as it would be with valid signatures, and with every Operation approved, to show what those would do. */
async function renderUnblocked(head: SideRequest): Promise<Pick<RenderPair, "verified" | "approved">> {
  const hasKey = approvalKey(head.variables) !== undefined;
  return {
    verified: hasKey ? undefined : await renderEnvironment({ ...head, assumesSignatures: true }),
    approved: await renderEnvironment({ ...head, assumesApproval: true }),
  };
}

function blocksNewOperation(base: Render | undefined, head: Render): boolean {
  const blocked = (render: Render | undefined): string[] =>
    (render?.diagnostics ?? []).filter(({ code }) => code === "operation-blocked").map(sameMistakeKey);
  const known = new Set(blocked(base));
  return blocked(head).some((key) => !known.has(key));
}
