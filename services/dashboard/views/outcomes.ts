import type { PublishedEnvironment } from "../../history/records.ts";
import type { EnvironmentReview, PreviewSummary } from "../../review/model.ts";
import { countOf, describeObject } from "../../review/text.ts";
import { describeCounts, describeState } from "../../review/wording.ts";
import { type Content, html } from "../html.ts";
import { badge, code, commitLink, prose, section, type Tone, table } from "./parts.ts";
import type { RunView } from "./run-frame.ts";

const OUTCOME_TONES: Readonly<Record<PublishedEnvironment["outcome"], Tone>> = {
  published: "good",
  unchanged: "plain",
  failed: "bad",
  declined: "bad",
};

const STATE_TONES: Readonly<Record<EnvironmentReview["state"], Tone>> = {
  unchanged: "plain",
  changed: "info",
  added: "good",
  removed: "warn",
  failed: "bad",
};

/** What the run did, or would do, to each environment. */
export function outcomeTable({ run: { details }, pages }: RunView): Content {
  const reviewed = details.review?.environments ?? [];
  if (details.environments.length > 0) {
    const rows = details.environments.map(({ name, branch, outcome, deployCommit }) => [
      name,
      badge(OUTCOME_TONES[outcome], outcome),
      describeChanges(reviewed.find((environment) => environment.name === name)),
      html`${code(branch)} ${deployCommit && html`at ${commitLink(deployCommit, pages)}`}`,
    ]);
    return table(["Environment", "Result", "Objects", "Branch"], rows);
  }
  const rows = reviewed.map((environment) => [
    html`${environment.name} ${environment.pin && html`<span class="quiet">pinned to ${code(environment.pin)}</span>`}`,
    badge(STATE_TONES[environment.state], environment.state),
    describeChanges(environment),
    code(environment.branch),
  ]);
  return rows.length > 0 && table(["Environment", "Result", "Objects", "Branch"], rows);
}

function describeChanges(environment: EnvironmentReview | undefined): string {
  if (!environment) return "no change";
  return [describeCounts(environment.counts), describeState(environment)].filter(Boolean).join("; ");
}

export function previewSection({ branch, namespace, leftOut }: PreviewSummary): Content {
  const entries = leftOut.map(
    ({ object, reason }) => html`<p>${code(describeObject(object))}: ${prose(reason)}</p>`,
  );
  const fold = html`<details class="fold"><summary>${countOf(entries.length, "object")} left out</summary>${entries}</details>`;
  return section("preview", "Preview", [
    html`<p>Branch ${code(branch)}, namespace ${code(namespace)}.</p>`,
    entries.length > 0 && fold,
  ]);
}
