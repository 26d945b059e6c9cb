import { EMPTY_REPORT, REPORT_FILES, type Report, reportRef, writeReport } from "../../branch/index.ts";
import { hasErrors } from "../../compiler/diagnostics/index.ts";
import { RemoteError, writeCommit } from "../../git/index.ts";
import { DiagnosticsError } from "../../project/index.ts";
import { chooseTarget } from "../choose-target.ts";
import type { PublishContext } from "../context.ts";
import { pushDeclined } from "../publish.ts";
import { type DeployTarget, type RemoteState, readRemoteState } from "../remote-state.ts";
import { newerFormat } from "../state.ts";
import { reportMessage } from "./stored.ts";

export interface UpdatedReport {
  /** The remote and the environment as they were before. */
  readonly remote: RemoteState;
  readonly target: DeployTarget;
  readonly report: Report;
  readonly hasChanged: boolean;
  /** Where the ref is now. */
  readonly commit: string | undefined;
}

const MAX_ROUNDS = 10;

/**
 * Pushes the report that `change` gives, if it differs. As in a publication, the push is leased on what was read
 * before `change` ran. So a reporter that stalls cannot put an older view of the cluster over a newer one.
 */
export async function updateReport(
  context: PublishContext,
  environment: string | undefined,
  change: (earlier: Report, target: DeployTarget) => Promise<Report>,
): Promise<UpdatedReport> {
  for (let round = 1; round <= MAX_ROUNDS; round++) {
    const remote = await readRemoteState(context);
    if (hasErrors(remote.outline.diagnostics)) throw new DiagnosticsError(remote.outline.diagnostics);
    const target = chooseTarget(remote.targets, environment);
    const { name, reported } = target;
    if (reported?.problem === "newer") throw newerFormat(reportRef(name));

    const earlier = reported?.report ?? EMPTY_REPORT;
    const report = await change(earlier, target);
    const [before, write] = [writeReport(earlier), writeReport(report)];
    const hasChanged = REPORT_FILES.some((path) => before.get(path) !== write.get(path));
    if (!hasChanged) return { remote, target, report, hasChanged, commit: reported?.commit };

    const commit = await writeCommit(context.mirror.repository, {
      // Nothing is taken over from a report that could not be used.
      parents: reported?.reportCommit ? [reported.reportCommit] : [],
      changes: { write, remove: REPORT_FILES.filter((path) => !write.has(path)) },
      message: reportMessage(name),
    });
    const result = await context.mirror.push([{ ref: reportRef(name), from: reported?.commit, to: commit }]);
    if (result.outcome === "declined") throw pushDeclined(result);
    if (result.outcome === "pushed") return { remote, target, report, hasChanged, commit };
  }
  throw new RemoteError(`Something else moved the report's ref during each of ${MAX_ROUNDS} attempts.`);
}
