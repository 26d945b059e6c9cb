import { formatSecond, listSome } from "../../base/index.ts";
import {
  type BranchPublication,
  describeArrivals,
  describeSince,
  type HeldSince,
  type PlannedUpdate,
  reportRefusals,
} from "../../branch/index.ts";
import {
  Diagnostics,
  hasErrors,
  type ReportedDiagnostic,
  unlocated,
} from "../../compiler/diagnostics/index.ts";
import { type Render, reportDiagnostics } from "../../compiler/index.ts";
import { type HeldApp, PROJECT_FILE } from "../../compiler/model/index.ts";
import { type EnvironmentSources, planPublication } from "../../project/index.ts";
import { linesBehind } from "../../review/index.ts";
import { changedApps } from "../../status/index.ts";
import { consentsSince } from "../consents.ts";
import { filesAt, publicationAt } from "./deploy-branch.ts";
import { haveSamePins } from "./sources.ts";
import type { Staged, StageRequest } from "./tasks.ts";
import { refuseUnsignedFiles } from "./unsigned-files.ts";
import type { Workspace } from "./workspace.ts";

export async function stage(workspace: Workspace, request: StageRequest): Promise<Staged> {
  const { sources, recorded, parent, adopt, now } = request;
  const environment = await workspace.environment(request.environment, sources, "trusted");
  if (!environment) return { diagnostics: [unusableSettings(request)] };

  // What a hand edit left on the branch was never rendered, so it is not the previous publication.
  const diagnostics = new Diagnostics();
  const previous = await publicationAt(workspace, recorded?.deployCommit ?? parent, diagnostics);
  if (hasErrors(diagnostics.all)) return { diagnostics: reportDiagnostics(diagnostics.all, []) };
  const owner = await allowForHandEdits(workspace, request, previous, diagnostics);
  if (parent && request.isParentUntrusted && !adopt) {
    await refuseUnsignedFiles(workspace, { parent, recorded: recorded?.deployCommit }, owner, diagnostics);
    if (hasErrors(diagnostics.all)) return { diagnostics: reportDiagnostics(diagnostics.all, []) };
  }

  const plan = await planPublication({
    ...environment,
    previous,
    now: request.claimsAt ?? now,
    branch: { files: await filesAt(workspace, parent), owner },
    adopt,
    consents: async () => [
      ...request.allowDelete,
      ...(await consentsSince(workspace.repository, request.environment, recorded, sources)),
    ],
  });
  const { render, deletions, update } = plan;
  reportRefusals(deletions, diagnostics);
  const held = heldAppsOf(update?.render, request);
  for (const each of held) warnOfHeldApp(each, render.environment.name, diagnostics);

  // With apps held, a render depends on what was published before it.
  if (update && held.length === 0) workspace.keepStaged(sources, render);
  return {
    changes: update && { write: update.write, remove: update.remove },
    held,
    apps: update && (await describeApps(workspace, request, update, previous)),
    arrivals: await arrivalsSince(workspace, request, environment),
    refused: deletions
      .filter(({ allowed }) => !allowed)
      .map(({ consent }) => ({
        consent,
        needsCommitMessage: consent === "*" || (previous?.spentConsents ?? []).includes(consent),
      })),
    diagnostics: [...render.diagnostics, ...reportDiagnostics(diagnostics.all, []), ...plan.diagnostics],
  };
}

async function describeApps(
  workspace: Workspace,
  { recorded, sources, parent }: StageRequest,
  update: PlannedUpdate,
  previous: BranchPublication | undefined,
): Promise<Staged["apps"]> {
  const apps = changedApps(update, previous, await filesAt(workspace, parent));
  if (!recorded || apps.length === 0) return apps;
  const [before] = (await workspace.repository.commits.read(sources.sourceCommit)).parents;
  const isOneStep = [before, sources.sourceCommit].includes(recorded.sourceCommit);
  if (isOneStep && recorded.held.length === 0 && haveSamePins(recorded, sources)) return apps;

  const { render, write } = update;
  const objects = workspace.memo.groupByApp(render.objects);
  const published = workspace.memo.groupByApp(previous?.objects ?? []);
  return apps.map((each) => {
    if (each.action !== "changed") return each;
    const sides = [objects.get(each.app) ?? [], published.get(each.app) ?? []] as const;
    return { ...each, behind: linesBehind(render, ...sides, ({ file }) => write.has(file)) };
  });
}

async function arrivalsSince(
  workspace: Workspace,
  { recorded, sources }: StageRequest,
  { environment, liveValues }: EnvironmentSources,
): Promise<string[]> {
  if (!environment.autoObserve || recorded?.liveValues === sources.liveValues) return [];
  return describeArrivals(await workspace.liveValues(recorded?.liveValues), liveValues);
}

/** Only a gated environment takes its settings from another commit than the one that lists it. */
function unusableSettings({ environment, sources }: StageRequest): ReportedDiagnostic {
  return unlocated("error", {
    code: "unusable-pin",
    message: `Behind a gate, ${environment} takes its settings from ${sources.projectCommit.slice(0, 7)} too, and ${PROJECT_FILE} there has errors or no such environment.`,
    hint: 'Set "pin" to a revision at which this environment renders.',
  });
}

function heldAppsOf(
  render: Render | undefined,
  { recorded, sources, now }: StageRequest,
): (HeldApp & HeldSince)[] {
  const first = { commit: sources.sourceCommit, time: formatSecond(now) };
  return (render?.held ?? []).map((held) => {
    const { commit, time } = recorded?.held.find(({ app }) => app === held.app) ?? first;
    return { ...held, commit, time };
  });
}

function warnOfHeldApp(held: HeldApp & HeldSince, environment: string, diagnostics: Diagnostics): void {
  diagnostics.warning({
    code: "app-held",
    message: `The app "${held.app}" is held in ${environment} since ${describeSince(held)}, because ${held.because}.`,
    hint: "It keeps its published files, and is published again once the errors are gone.",
  });
}

/** Reports edits to our files. A file that a hand-made revert brought back, lock and all, is ours too. */
async function allowForHandEdits(
  workspace: Workspace,
  { recorded, parent }: StageRequest,
  previous: BranchPublication | undefined,
  diagnostics: Diagnostics,
): Promise<BranchPublication | undefined> {
  if (!previous || !recorded || !parent || parent === recorded.deployCommit) return previous;

  const claimed = await publicationAt(workspace, parent);
  const files = new Set([...previous.files, ...(claimed?.files ?? [])]);
  const before = await workspace.repository.listing(recorded.deployCommit);
  const after = await workspace.repository.listing(parent);
  const edited = [...files].filter((path) => before.get(path)?.id !== after.get(path)?.id);
  if (edited.length > 0) {
    diagnostics.warning({
      code: "branch-edited",
      message: `The deploy branch was edited by hand, at ${parent.slice(0, 12)}, and publishing overwrites that: ${listSome(edited)}.`,
      hint: "Make the change in the sources instead.",
    });
  }
  return { ...previous, files };
}
