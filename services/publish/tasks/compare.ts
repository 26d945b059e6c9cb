import type { BranchPublication } from "../../branch/index.ts";
import { Diagnostics, hasErrors } from "../../compiler/diagnostics/index.ts";
import { changedPaths } from "../../git/index.ts";
import {
  type EnvironmentChange,
  type MergeTarget,
  type ReviewedChange,
  type ReviewedSources,
  reviewChange,
} from "../../project/index.ts";
import { dependencyGraph, type Effect, effectOf, type RenderPair } from "../../review/index.ts";
import { filesAt, publicationAt } from "./deploy-branch.ts";
import { stagePreview } from "./preview.ts";
import type {
  ComparedEnvironment,
  CompareRequest,
  Comparison,
  Graphs,
  PreviewRequest,
  StagedPreview,
} from "./tasks.ts";
import type { Trust, Workspace } from "./workspace.ts";

/** The preview and the graphs of a comparison are usually asked for next, and then need no second render. */
const lastCompared = new WeakMap<
  Workspace,
  { readonly key: string; readonly pairs: readonly RenderPair[] }
>();

export async function compare(workspace: Workspace, request: CompareRequest): Promise<Comparison> {
  const { environments, unread, pairs } = await review(workspace, request);
  lastCompared.set(workspace, { key: JSON.stringify(request), pairs });
  return { environments, unread, effects: request.isPullRequest ? effectsOf(pairs) : new Map() };
}

function effectsOf(pairs: readonly RenderPair[]): Comparison["effects"] {
  const effects = new Map<string, Effect>();
  for (const pair of pairs) {
    const sides = [pair.base, pair.head].flatMap((render) => render?.environment ?? []);
    const guarded = sides.find(({ approvers }) => approvers.length > 0);
    if (guarded) effects.set(guarded.name, effectOf(pair));
  }
  return effects;
}

export async function preview(
  workspace: Workspace,
  request: PreviewRequest,
): Promise<StagedPreview | undefined> {
  return stagePreview(workspace, request, await pairsOf(workspace, request.compared), request.compared.now);
}

export async function drawGraphs(workspace: Workspace, request: CompareRequest): Promise<Graphs> {
  const pairs = await pairsOf(workspace, request);
  lastCompared.delete(workspace);
  const rendered = pairs.flatMap(({ head }) => (head && !hasErrors(head.diagnostics) ? head : []));
  return Object.fromEntries(
    rendered.map((render) => [render.environment.name, dependencyGraph(render, workspace.memo)]),
  );
}

async function pairsOf(workspace: Workspace, request: CompareRequest): Promise<readonly RenderPair[]> {
  const last = lastCompared.get(workspace);
  return (last?.key === JSON.stringify(request) ? last : await review(workspace, request)).pairs;
}

async function review(workspace: Workspace, request: CompareRequest): Promise<ReviewedChange> {
  const { revisions, isPullRequest, now } = request;
  const environments: EnvironmentChange[] = [];
  for (const environment of request.environments) {
    environments.push(await changeOf(workspace, environment, isPullRequest ? "untrusted" : "trusted"));
  }
  const { repository } = workspace;
  const files = revisions && {
    paths: await changedPaths({ repository, prefix: "" }, revisions.base, revisions.head),
    base: repository.tree(revisions.base),
    head: repository.tree(revisions.head),
  };
  return reviewChange({ environments, files, isProposed: isPullRequest, now, memo: workspace.memo });
}

async function changeOf(
  workspace: Workspace,
  compared: ComparedEnvironment,
  trust: Trust,
): Promise<EnvironmentChange> {
  const { name, base, isBaseBroken, head, published, allowDelete, isOfPin, heldApps, target, gate } =
    compared;
  // A past publication holds nothing that waits for a pin.
  const showsUnpinned = target && base?.projectCommit !== head?.projectCommit;

  async function open(side: "base" | "head"): Promise<ReviewedSources | "absent"> {
    const sources = compared[side];
    const environment = sources && (await workspace.environment(name, sources, trust));
    if (!sources || !environment) return "absent";
    // A publication had the approval key, so an untrusted review may reuse only a render that did not need it.
    const staged = workspace.staged(name, sources);
    const isReusable = trust === "trusted" || !staged?.usesExternalState;
    const isPinned =
      sources.sourceCommit !== sources.projectCommit || environment.environment.pins.length > 0;
    // In a change to the pinned branch, the lines to link to are the change's own.
    if (isOfPin) return { ...environment, environment: { ...environment.environment, pin: undefined } };
    return {
      ...environment,
      rendered: isReusable ? staged : undefined,
      unpinnedTree: isPinned && showsUnpinned ? workspace.repository.tree(sources.projectCommit) : undefined,
      heldApps: heldApps?.[side],
    };
  }

  const diagnostics = new Diagnostics();
  // An edit may have broken the lock, and is then left out.
  const edited = await publicationAt(workspace, compared.overwritten);
  const previous = edited ?? (await publicationAt(workspace, published, diagnostics));
  return {
    base: isBaseBroken || edited ? "unreadable" : await open("base"),
    head: await open("head"),
    previous,
    target: target && (await mergeTargetOf(workspace, target, previous)),
    diagnostics: diagnostics.all,
    allowDelete,
    gate: gate && { atOnce: gate.atOnce && (await changeOf(workspace, gate.atOnce, trust)) },
  };
}

async function mergeTargetOf(
  workspace: Workspace,
  { head, isWritable, consents, held }: NonNullable<ComparedEnvironment["target"]>,
  previous: BranchPublication | undefined,
): Promise<MergeTarget> {
  const contents = (await publicationAt(workspace, head)) ?? previous;
  const isEdited = previous && contents && contents !== previous;
  const owner = isEdited ? { ...previous, files: new Set([...previous.files, ...contents.files]) } : previous;
  return {
    branch: { files: await filesAt(workspace, head), owner },
    contents,
    consents,
    held,
    isOffLimits: !isWritable,
  };
}
