// What was published and reported, as the clone around a project last fetched it.

import { type BranchPublication, REPORT_PREFIX, readPublication, reportRef } from "../branch/index.ts";
import { Memo } from "../compiler/cache/index.ts";
import { type Diagnostic, Diagnostics } from "../compiler/diagnostics/index.ts";
import type { EnvironmentSettings } from "../compiler/model/index.ts";
import { checkoutOf } from "./checkout.ts";
import { ProjectError } from "./errors.ts";
import type { Project } from "./project.ts";
import { reportAt } from "./report-at.ts";

/** The live values of the report as this clone last fetched it. A clone fetches no such ref unless it is told to. */
export async function fetchedLiveValues(
  { root, options }: Project,
  { name, autoObserve }: EnvironmentSettings,
  diagnostics: Diagnostics,
): Promise<Uint8Array | undefined> {
  const checkout = autoObserve ? await checkoutOf(root, options) : undefined;
  if (!checkout) return undefined;
  const commit = await checkout.repository.resolve(reportRef(name));
  const report = commit === undefined ? undefined : await reportAt(checkout.repository, commit);
  if (typeof report === "object")
    return report.recorded === undefined ? undefined : Buffer.from(report.recorded);
  diagnostics.warning({
    code: "report-not-fetched",
    message: `"${name}" has \`autoObserve\`, but this clone has no readable ${reportRef(name)}, so reported values count as unknown.`,
    hint: `Run \`git fetch origin '+${REPORT_PREFIX}*:${REPORT_PREFIX}*'\`. If that brings nothing, the cluster has not reported yet.`,
  });
  return undefined;
}

/** A deploy branch as the clone has it. */
export interface FetchedBranch {
  readonly commit: string;
  readonly files: ReadonlyMap<string, Uint8Array>;
  readonly publication: BranchPublication | undefined;
}

/** What the option `previous` names, or else the deploy branch as last fetched, if there is one. */
export async function fetchedBranch(
  project: Project,
  { branch, publish }: EnvironmentSettings,
  diagnostics: Diagnostics,
): Promise<FetchedBranch | undefined> {
  const { previous, memo = new Memo() } = project.options;
  if (previous === undefined && !(project.hasProjectFile && publish)) return undefined;
  const checkout = await checkoutOf(project.root, project.options);
  const revisions =
    previous === undefined
      ? [`refs/remotes/origin/${branch}`, `refs/heads/${branch}`]
      : [previous, `refs/remotes/origin/${previous}`];
  const commit = await checkout?.repository.resolve(...revisions);
  if (checkout && commit) {
    const files = await checkout.repository.files(commit);
    const read = memo.call(readBranch, files, memo);
    diagnostics.addAll(read.diagnostics);
    return { commit, files, publication: read.publication };
  }
  if (previous === undefined) return undefined;
  throw new ProjectError(
    `--previous names "${previous}", which is no branch, tag or commit here. Fetch it first.`,
  );
}

function readBranch(
  files: ReadonlyMap<string, Uint8Array>,
  memo: Memo,
): Pick<FetchedBranch, "publication"> & { readonly diagnostics: readonly Diagnostic[] } {
  const diagnostics = new Diagnostics();
  return { publication: readPublication(files, diagnostics, memo), diagnostics: diagnostics.all };
}
