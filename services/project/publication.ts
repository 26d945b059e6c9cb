import { MachineFault } from "../base/index.ts";
import {
  type BranchPublication,
  type GuardedDeletion,
  guardDeletions,
  layOutFolders,
  type PublicationPlan,
  planUpdate,
  unspentConsents,
} from "../branch/index.ts";
import { Memo } from "../compiler/cache/index.ts";
import { Diagnostics, hasErrors } from "../compiler/diagnostics/index.ts";
import { CompileCache, hasObjects, type Render, reportDiagnostics } from "../compiler/index.ts";
import type { HeldApp } from "../compiler/model/index.ts";
import { gatherInput, type RenderRequest } from "./input.ts";
import { compileInput } from "./render.ts";

/** A deploy branch as it is now. */
export interface DeployBranch {
  readonly files: ReadonlyMap<string, Uint8Array>;
  /** Says which of the files are ours. After an edit by hand, it differs from the previous publication. */
  readonly owner: BranchPublication | undefined;
}

export interface PublicationRequest extends RenderRequest {
  readonly previous: BranchPublication | undefined;
  readonly branch: DeployBranch;
  /** Whether files that no lock lists may be taken over. */
  readonly adopt?: boolean;
  /** What flags and commit messages allow to be deleted. It is asked only if some deletion needs consent. */
  readonly consents: () => Promise<readonly string[]>;
}

/**
 * Decides what a publication writes. Publishing and reviewing both call this, so that a review cannot promise
 * what the publication will not do.
 */
export async function planPublication(given: PublicationRequest): Promise<PublicationPlan> {
  const request = { ...given, isPublished: true, cache: given.cache ?? new CompileCache() };
  const { environment, previous, branch, adopt = false, memo = new Memo() } = request;
  const input = await gatherInput(request);
  const outage = input.diagnostics?.find(({ code }) => code === "remote-unreachable");
  if (outage && request.remoteAccess?.triesAgain) throw new MachineFault(outage.message);
  const holdsApps = environment.onError === "hold";

  let consents: readonly string[] | undefined;
  async function guard(render: Render): Promise<GuardedDeletion[]> {
    if (guardDeletions(previous, render, [], memo).length === 0) return [];
    consents ??= [...unspentConsents(environment, previous), ...(await request.consents())];
    return guardDeletions(previous, render, consents, memo);
  }

  const render = await compileInput(holdsApps ? { ...input, holding: { apps: [] } } : input, request);
  const deletions = hasObjects(render) ? await guard(render) : [];
  const stopped = { render, deletions, diagnostics: [] };
  let more = appsToHold(render, deletions.filter(isRefused));
  if (!isHoldable(render) || (!holdsApps && (hasErrors(render.diagnostics) || more.length > 0)))
    return stopped;

  // Holding an app changes what the others read, which may make them delete or deliver something else in turn.
  let published = render;
  let held: readonly HeldApp[] = [];
  while (more.length > 0) {
    held = [...held, ...more];
    published = await compileInput({ ...input, holding: { apps: held } }, request);
    if (published.held.length === 0 || !isHoldable(published)) return stopped;
    const refused = (await guard(published)).filter(isRefused);
    deletions.push(...refused);
    more = appsToHold(published, refused);
  }

  const problems = new Diagnostics();
  const files = layOutFolders(published, previous, memo);
  const update = planUpdate(
    { existing: branch.files, previous: branch.owner, next: files, adopt },
    problems,
    memo,
  );
  return {
    render,
    deletions,
    update: update && { ...update, render: published },
    diagnostics: reportDiagnostics(problems.all, []),
  };
}

/** Whether each error is some app's, so that holding apps can help. */
function isHoldable(render: Render): boolean {
  return hasObjects(render) && !render.faultyApps.has(undefined);
}

function isRefused({ allowed }: GuardedDeletion): boolean {
  return !allowed;
}

/** Those that compile, and still must not go out. The first render keeps them, so that a review shows their changes. */
function appsToHold({ held, faultyApps }: Render, refused: readonly GuardedDeletion[]): HeldApp[] {
  const broken = [...faultyApps]
    .filter((app) => app !== undefined)
    .filter((app) => held.every((each) => each.app !== app));
  return [
    ...refused.map(({ app }): HeldApp => ({ app, cause: "deletion", because: "a deletion lacks consent" })),
    ...broken.map(
      (app): HeldApp => ({
        app,
        cause: "error",
        because: "it has errors once Flux and Argo CD are followed",
      }),
    ),
  ];
}
