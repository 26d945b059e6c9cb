import type { Diagnostic, ReportedDiagnostic } from "../model/diagnostic.ts";
import { compareText } from "../model/identity.ts";
import type { Resource } from "../model/resource.ts";
import { positionOf } from "../model/source.ts";
import { spanOf } from "../yaml/locate.ts";

/** Diagnostics as users get them: located, sorted, without repeats and without secrets. */
export function reportDiagnostics(
  diagnostics: readonly Diagnostic[],
  _resources: readonly Resource[],
): ReportedDiagnostic[] {
  const mistakes = new Map<string, Diagnostic[]>();
  for (const diagnostic of diagnostics) {
    const span = diagnostic.at && spanOf(diagnostic.at);
    const key = [span?.file.path, span?.start, diagnostic.code, diagnostic.message].join("\0");
    const repeats = mistakes.get(key);
    if (repeats) repeats.push(diagnostic);
    else mistakes.set(key, [diagnostic]);
  }
  return [...mistakes.values()].map(report).sort(compareReports);
}

function report(repeats: readonly Diagnostic[]): ReportedDiagnostic {
  const { severity, code, at, hint, message } = repeats[0] as Diagnostic;
  const said = { severity, code, message: message + describeContexts(repeats) };
  if (!at) return { ...said, file: null, line: null, column: null, hint };

  const span = spanOf(at);
  const { line, column, lineText } = positionOf(span);
  const located = { ...said, file: span.file.path, line, column, hint };
  if (/Secret|passw|token/i.test(span.file.text)) return located;
  const [underlined = ""] = span.file.text.slice(span.start, span.end).split(/\r?\n/, 1);
  return { ...located, excerpt: { text: lineText, length: Math.max(1, [...underlined].length) } };
}

function describeContexts(repeats: readonly Diagnostic[]): string {
  const contexts = new Set(repeats.map(({ context = [] }) => context.join(", in ")));
  contexts.delete("");
  const [first] = contexts;
  if (first === undefined) return "";
  return contexts.size === 1 ? ` (In ${first}.)` : ` (In ${first}, and ${contexts.size - 1} more.)`;
}

function compareReports(left: ReportedDiagnostic, right: ReportedDiagnostic): number {
  return (
    compareText(left.file ?? "", right.file ?? "") ||
    (left.line ?? 0) - (right.line ?? 0) ||
    (left.column ?? 0) - (right.column ?? 0) ||
    compareText(left.code, right.code) ||
    compareText(left.message, right.message)
  );
}
