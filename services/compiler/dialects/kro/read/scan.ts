import type { Range } from "../../../cel/index.ts";

type Scan =
  /** The CEL between each `${` and its `}`. */
  | { readonly found: readonly Range[] }
  /** `at` is the `${` that is never closed, or that stands inside another. */
  | { readonly fault: "unclosed" | "nested"; readonly at: number };

export const OPENING = "${";

/** Finds the expressions in a string as kro does: by counting braces outside quotes, knowing nothing else of CEL. */
export function scanExpressions(text: string): Scan {
  const found: Range[] = [];
  let opening = text.indexOf(OPENING);
  while (opening >= 0) {
    const start = opening + OPENING.length;
    const end = findEnd(text, start);
    if (end >= text.length) return { fault: "unclosed", at: opening };
    if (text[end] !== "}") return { fault: "nested", at: end };
    found.push({ start, end });
    opening = text.indexOf(OPENING, end + 1);
  }
  return { found };
}

/** The offset of the closing brace, of a nested opening, or past the text. */
function findEnd(text: string, start: number): number {
  let depth = 1;
  for (let offset = start; offset < text.length; offset++) {
    const character = text[offset];
    if (character === '"' || character === "'") offset = findClosingQuote(text, offset);
    else if (text.startsWith(OPENING, offset)) return offset;
    else if (character === "{") depth++;
    else if (character === "}" && --depth === 0) return offset;
  }
  return text.length;
}

function findClosingQuote(text: string, opening: number): number {
  let offset = opening + 1;
  while (offset < text.length && text[offset] !== text[opening]) offset += text[offset] === "\\" ? 2 : 1;
  return offset;
}
