import { Unknown } from "../model/unknown.ts";
import { isList, isMap, type Value, type ValueList, type ValueMap } from "../model/value.ts";
import { inlineString, isSafeBlock } from "./quote.ts";

const LEADING_KEYS = ["apiVersion", "kind", "metadata"];
/** YAML allows 1,024 characters before the colon. kubectl counts them in bytes, up to three for each unit. */
const LONGEST_SIMPLE_KEY = 340;

/**
 * Writes one document. Keys are sorted, after an object's apiVersion, kind and metadata, so that equal
 * values give equal bytes and reordering a source changes nothing.
 */
export function writeYaml(value: Value): string {
  if (!isMap(value) || value.size === 0) return writeItem(value, "");
  const leading = LEADING_KEYS.filter((key) => value.has(key));
  const others = [...value.keys()].filter((key) => !LEADING_KEYS.includes(key)).sort();
  return writeEntries(value, [...leading, ...others], "");
}

/** Each of these starts where the cursor is, indents later lines by `indent`, and ends its last line. */
function writeItem(value: Value, indent: string): string {
  if (isMap(value) && value.size > 0) return writeEntries(value, [...value.keys()].sort(), indent);
  if (isList(value) && value.length > 0) return writeItems(value, indent);
  if (typeof value === "string" && isSafeBlock(value)) return writeBlock(value, indent || "  ");
  return `${writeInline(value)}\n`;
}

function writeEntries(map: ValueMap, keys: readonly string[], indent: string): string {
  const inner = `${indent}  `;
  let text = "";
  for (const key of keys) {
    const value = map.get(key) as Value;
    const name = inlineString(key);
    if (text !== "") text += indent;
    text += name.length > LONGEST_SIMPLE_KEY ? `? ${name}\n${indent}:` : `${name}:`;
    const isNested = isMap(value) ? value.size > 0 : isList(value) && value.length > 0;
    text += (isNested ? `\n${inner}` : " ") + writeItem(value, inner);
  }
  return text;
}

function writeItems(items: ValueList, indent: string): string {
  const inner = `${indent}  `;
  return items.map((item) => `- ${writeItem(item, inner)}`).join(indent);
}

function writeBlock(text: string, indent: string): string {
  let header = "|-";
  if (text.endsWith("\n")) header = text.endsWith("\n\n") ? "|+" : "|";
  const lines = text.replace(/\n$/, "").split("\n");
  return `${header}\n${lines.map((line) => (line === "" ? "\n" : `${indent}${line}\n`)).join("")}`;
}

function writeInline(value: Value): string {
  if (typeof value === "string") return inlineString(value);
  if (isMap(value)) return "{}";
  if (isList(value)) return "[]";
  if (value instanceof Unknown) throw new Error("An unknown value reached the YAML writer.");
  if (typeof value !== "number") return String(value);
  if (!Number.isFinite(value)) throw new Error(`${value} reached the YAML writer.`);
  // YAML 1.1 reads an exponent as a number only after a decimal point.
  return String(value).replace(/^(-?\d)e/, "$1.0e");
}
