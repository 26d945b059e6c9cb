import type { EnvironmentReview } from "../model.ts";
import { countOf, describeObject, formatCount, listOf } from "../text.ts";
import { describeCounts, describeRevision, describeState, headline } from "../wording.ts";
import { code, details, link, prose, strong, table } from "./markdown.ts";
import { environmentList, type Page, pointToRest } from "./page.ts";

export function titleSection({ review, detailsUrl }: Page): string[] {
  const full = detailsUrl === undefined ? "" : ` ${link("Full review", detailsUrl)}`;
  return [
    `### preapply: ${headline(review, strong)}`,
    `Comparing ${describeRevision(review.head, code)} with ${describeRevision(review.base, code)}.${full}`,
  ];
}

export function conflictSection(page: Page): string[] {
  const { conflicts, base } = page.review;
  if (conflicts.length === 0) return [];
  return [
    `There is no merge result to render, because of conflicts in ${listOf(conflicts.map(code), page.entries)}. ` +
      `Merge ${code(base.label)} into this branch, or rebase it, and this comment will follow.`,
  ];
}

export function environmentSection(page: Page): string[] {
  const { environments } = page.review;
  const affected = environments.filter(({ state, hazards }) => state !== "unchanged" || hazards.length > 0);
  if (affected.length === 0) {
    const names = environments.map(({ name }) => name);
    return names.length === 0 ? [] : [`Merging this changes nothing in ${environmentList(page, names)}.`];
  }
  const most = Math.max(page.entries, 20);
  const listed = (environments.length <= most ? environments : affected).slice(0, most);
  const header = ["Environment", "Added", "Changed", "Removed", "Notes"];
  const rest = environments.filter((environment) => !listed.includes(environment));
  return [table(header, "lrrrl", listed.map(rowOf)), ...describeUnlisted(page, rest)];
}

function rowOf(environment: EnvironmentReview): string[] {
  const { added, changed, removed, ...others } = environment.counts;
  const grave = environment.hazards.filter(({ level }) => level !== "notice").length;
  const notes = [
    environment.state === "failed" ? "❌ does not render" : describeState(environment),
    describeCounts({ ...others, added: 0, changed: 0, removed: 0 }),
    grave > 0 && `⚠️ ${countOf(grave, "hazard")}`,
    environment.pin !== undefined && `pinned to ${code(environment.pin)}`,
  ];
  const counts = [added, changed, removed].map((count) => (count === 0 ? "–" : formatCount(count)));
  return [strong(environment.name), ...counts, notes.filter(Boolean).join(" · ")];
}

function describeUnlisted(page: Page, rest: readonly EnvironmentReview[]): string[] {
  if (rest.length === 0) return [];
  const changes = rest.reduce((sum, { changes }) => sum + changes.length, 0);
  const failed = rest.filter(({ state }) => state === "failed").length;
  const lead = `And ${countOf(rest.length, "more environment")}`;
  if (changes + failed === 0) return [`${lead}, with no change.`];
  return [
    `${lead}, with ${countOf(changes, "change")} and ${countOf(failed, "failure")}: ${pointToRest(page)}.`,
  ];
}

export function previewSection(page: Page): string[] {
  const { preview } = page.review;
  if (!preview) return [];
  const { branch, namespace, leftOut } = preview;
  const where = `**Preview:** branch ${code(branch)}, namespace ${code(namespace)}.`;
  if (leftOut.length === 0) return [where];

  const lines = leftOut
    .slice(0, page.entries)
    .map(({ object, reason }) => `- ${code(describeObject(object))}: ${prose(reason)}`);
  if (leftOut.length > lines.length) {
    lines.push(`- And ${formatCount(leftOut.length - lines.length)} more: ${pointToRest(page)}.`);
  }
  return [
    where,
    details(`${countOf(leftOut.length, "object")} left out of the preview`, lines.join("\n"), false),
  ];
}
