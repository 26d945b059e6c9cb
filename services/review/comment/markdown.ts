import { Buffer } from "node:buffer";
import { clip, splitQuoted, visible } from "../text.ts";

// Whatever comes from the repository goes through one of these, and so stays text.

/** Room for the longest name that Kubernetes allows, and the words before it. */
const LONGEST_NAME = 360;
const LONGEST_PROSE = 1_000;

/** A word that a forge would turn into a link, a mention, a reference or an emoji even when escaped. */
const LIVE_WORD = /@|#\w|:\/\/|www\.|\bGH-\d|:[\w+-]+:|!\d|\b[\da-f]{7,40}\b|\$|\b(?:mailto|xmpp):/i;
const PUNCTUATION = /[\\`*_[\]<>~&#!]/g;

export function code(text: string): string {
  const content = clip(visible(text), LONGEST_NAME);
  const fence = "`".repeat(longestRun(content) + 1);
  const padding = /^[` ]|[` ]$|^$/.test(content) ? " " : "";
  return fence + padding + content + padding + fence;
}

/** In bold if that needs no escape, which reads better than one more code span. */
export function strong(text: string): string {
  return isInert(text) ? `**${text}**` : code(text);
}

/** For `<summary>`, like `htmlCode`. */
export function htmlStrong(text: string): string {
  return isInert(text) ? `<b>${text}</b>` : htmlCode(text);
}

/** Text with a link. Without one, code. */
export function linkedText(text: string, url: string | undefined): string {
  return link(url !== undefined && isInert(text) ? text : code(text), url);
}

function isInert(text: string): boolean {
  return /^[A-Za-z\d](?:[A-Za-z\d./: -]{0,150}[A-Za-z\d])?$/.test(text) && !LIVE_WORD.test(text);
}

/** Markdown as one cell of a table, which is cut at bars before anything else is read. */
function cell(markdown: string): string {
  // Parsers disagree on a backslash before an escaped bar, so a space keeps them apart.
  return markdown.replaceAll("\\|", "\\ |").replaceAll("|", "\\|");
}

/** A sentence, in which parts between backticks become code. It must not start a line. */
export function prose(text: string): string {
  const parts = splitQuoted(clip(text, LONGEST_PROSE));
  return parts.map((part, index) => (index % 2 === 1 ? code(part) : plain(part))).join("");
}

function plain(text: string): string {
  return visible(text.replace(/\s+/g, " ")).replace(/\S+/g, (word) =>
    LIVE_WORD.test(word) ? liveWord(word) : word.replace(PUNCTUATION, "\\$&"),
  );
}

function liveWord(word: string): string {
  const [, open = "", middle = "", close = ""] = /^(["(]*)(.*?)([").,:;?]*)$/.exec(word) ?? [];
  return open + code(middle) + close;
}

/** For `<summary>`, in which Markdown is not read. */
export function htmlCode(text: string): string {
  const escaped = clip(visible(text), LONGEST_NAME).replace(
    /[&<>"]/g,
    (found) => `&#${found.charCodeAt(0)};`,
  );
  return `<code>${escaped}</code>`;
}

/** The lines must be `visible` already. */
export function fenced(language: string, lines: readonly string[]): string {
  const body = lines.join("\n");
  const fence = "`".repeat(Math.max(3, longestRun(body) + 1));
  return `${fence}${language}\n${body}\n${fence}`;
}

export function link(markdown: string, url: string | undefined): string {
  if (url === undefined) return markdown;
  const escaped = url.replace(/[^\w:/?#@!$&*+,;=%.~-]+/g, (found) =>
    Buffer.from(found).toString("hex").toUpperCase().replace(/../g, "%$&"),
  );
  return `[${markdown}](${escaped})`;
}

export function table(
  header: readonly string[],
  alignment: string,
  rows: readonly (readonly string[])[],
): string {
  const row = (cells: readonly string[]): string => `| ${cells.map(cell).join(" | ")} |`;
  const rule = [...alignment].map((side) => (side === "r" ? "--:" : ":--"));
  return [header, rule, ...rows].map(row).join("\n");
}

export function details(summaryHtml: string, body: string, isOpen: boolean): string {
  return `<details${isOpen ? " open" : ""}><summary>${summaryHtml}</summary>\n\n${body}\n\n</details>`;
}

function longestRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}
