import type { GraphNode } from "./graph/graph.ts";
import type {
  Action,
  Cause,
  EnvironmentReview,
  HazardLevel,
  ImageChange,
  ObjectChange,
  Review,
  Revision,
} from "./model.ts";
import { countOf, describeObject, formatCount, listOf } from "./text.ts";

// The words that all formats share. A `mark` sets off text from the repository in the format's own way.

type Mark = (text: string) => string;

export const LEVEL_NAMES: Readonly<Record<HazardLevel, string>> = {
  blocked: "Blocked",
  danger: "Danger",
  notice: "Note",
};

export function shortCommit({ commit }: Revision): string | undefined {
  return commit?.slice(0, 7);
}

/** `main at 1a2b3c4`. */
export function describeRevision(revision: Revision, mark: Mark): string {
  const commit = shortCommit(revision);
  const isNamed = commit !== undefined && !revision.commit?.startsWith(revision.label);
  return isNamed ? `${mark(revision.label)} at ${mark(commit)}` : mark(commit ?? revision.label);
}

/** `2 added, 1 changed`. */
export function describeCounts(counts: Readonly<Record<Action, number>>): string {
  const nonZero = Object.entries(counts).filter(([, count]) => count > 0);
  return nonZero.map(([action, count]) => `${formatCount(count)} ${action}`).join(", ");
}

/** What became of an environment, where its counts do not say. */
export function describeState({ state, baseline, counts }: EnvironmentReview): string | undefined {
  if (state === "failed") return "does not render";
  if (state === "added") return "new environment";
  if (state === "removed") return "environment removed";
  if (baseline === "published") return "the base does not render, so compared with the deploy branch";
  if (baseline === "nothing") return "the base does not render, so every object counts as added";
  return describeCounts(counts) === "" ? "no change" : undefined;
}

/** The review in a few words. */
export function headline(review: Review, mark: Mark): string {
  const { conflicts, diagnostics, environments } = review;
  if (conflicts.length > 0) return `this branch conflicts with ${mark(review.base.label)}`;
  if (diagnostics.some(({ severity }) => severity === "error")) return "the project does not load";

  const failed = environments.filter(({ state }) => state === "failed");
  if (failed.length > 0)
    return `${nameEnvironments(failed, mark)} ${failed.length === 1 ? "does" : "do"} not render`;

  const changed = environments.filter(({ changes }) => changes.length > 0);
  const total = changed.reduce((sum, { changes }) => sum + changes.length, 0);
  if (total === 0 && environments.some(blocksNewOperation))
    return "no changes until an Operation is unblocked";
  if (total === 0) return "no changes to the manifests";
  return `${countOf(total, "object")} ${total === 1 ? "changes" : "change"} in ${nameEnvironments(changed, mark)}`;
}

/** Its claim may well be valid, and then the merge starts it. */
function blocksNewOperation({ hazards }: EnvironmentReview): boolean {
  return hazards.some(({ code, level }) => code === "operation-blocked" && level === "blocked");
}

function nameEnvironments(environments: readonly EnvironmentReview[], mark: Mark): string {
  if (environments.length > 3) return countOf(environments.length, "environment");
  return listOf(environments.map(({ name }) => mark(name)));
}

/** Reads after a field's name and before the lines: `image changed by value tag at values/prod.yaml:3`. */
export function describeCause({ type, detail, side }: Cause, mark: Mark): string {
  const named = detail === undefined ? "" : ` ${mark(detail)}`;
  if (type === "literal") return side === "base" ? "removed from" : "edited at";
  if (type === "generated")
    return `${side === "base" ? "had been added" : "added"} by preapply${detail === undefined ? "" : ` (${mark(detail)})`} to the object at`;
  const noun = type === "default" ? `the default${named && " of"}` : type;
  return `${side === "base" ? "came from" : "changed by"} ${noun}${named} at`;
}

export function describeDiagnosticPlace(file: string | null, line: number | null): string | undefined {
  if (file === null) return undefined;
  return line === null ? file : `${file}:${line}`;
}

/** `changed`, `renamed from Deployment shop/old`. */
export function describeAction({ action, app, from }: ObjectChange, mark: Mark): string {
  if (!from) return action;
  if (action === "moved") return `moved from app ${mark(from.app)} to ${mark(app)}`;
  return `renamed from ${mark(describeObject(from.object))}`;
}

/** A node's wave, and whether it waits for a cluster. */
export function notesOf({ type, wave }: GraphNode): string[] {
  const isWaiting = type === "held" || type === "withheld" || type === "deferred";
  return [...(wave === undefined ? [] : [`wave ${wave}`]), ...(isWaiting ? [type] : [])];
}

/** The repository once, and the two versions. The old image is given whole if it is from another repository. */
export function describeImages({
  before,
  after,
}: ImageChange): [repository: string, from: string, to: string] {
  const [old, next] = [splitImage(before), splitImage(after)];
  return [next.repository, old.repository === next.repository ? old.version : before, next.version];
}

function splitImage(image: string): { repository: string; version: string } {
  const start = image.slice(image.lastIndexOf("/") + 1).search(/[:@]/);
  if (start < 0) return { repository: image, version: "latest" };
  const cut = image.lastIndexOf("/") + 1 + start;
  // The diff has the whole digest.
  return {
    repository: image.slice(0, cut),
    version: image.slice(cut + 1).replace(/(?<=sha256:\w{12})\w+/, "…"),
  };
}
