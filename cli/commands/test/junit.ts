import { describeCase } from "./describe.ts";
import { type Case, countCases, type Results, type Suite } from "./results.ts";

export function junitReport({ suites, diagnostics }: Results): string {
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  const lines = errors.map(
    ({ file, line, message }) => `${[file, line].filter(Boolean).join(":")}: ${message}`,
  );
  const all = [...suites];
  // An error that fails no case, such as a file that cannot be read, must still show in CI.
  if (errors.length > 0 && countCases(suites).failed === 0) {
    const cases = [{ label: "are readable", status: "failed", message: lines.join("\n") } as const];
    all.push({ type: "FunctionTest", name: "files", file: errors[0]?.file ?? "", cases });
  }
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="preapply" ${totals(all)}>`,
    ...all.flatMap(suiteLines),
    "</testsuites>",
    "",
  ].join("\n");
}

function totals(suites: readonly Suite[]): string {
  const { passed, failed, skipped } = countCases(suites);
  return `tests="${passed + failed + skipped}" failures="${failed}" errors="0" skipped="${skipped}"`;
}

function suiteLines(suite: Suite): string[] {
  return [
    `  <testsuite name="${escapeXml(suite.name)}" file="${escapeXml(suite.file)}" ${totals([suite])}>`,
    ...suite.cases.flatMap((found) => caseLines(found, suite)),
    "  </testsuite>",
  ];
}

function caseLines(found: Case, { name, file }: Suite): string[] {
  const line = found.line === undefined ? "" : ` line="${found.line}"`;
  const names = `name="${escapeXml(found.label)}" classname="${escapeXml(name)}"`;
  const opening = `    <testcase ${names} file="${escapeXml(file)}"${line}`;
  if (found.status === "passed") return [`${opening}/>`];
  const message = `message="${escapeXml(found.message ?? "")}"`;
  const body =
    found.status === "skipped"
      ? `<skipped ${message}/>`
      : `<failure ${message}>${escapeXml(describeCase(found).join("\n"))}</failure>`;
  return [`${opening}>`, `      ${body}`, "    </testcase>"];
}

const ENTITIES: Readonly<Record<string, string>> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
/** XML has no way to write these. */
const FORBIDDEN = /[^\t\n\r\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;

function escapeXml(text: string): string {
  return text.replace(FORBIDDEN, "\uFFFD").replace(/[&<>"]/g, (character) => ENTITIES[character] ?? "");
}
