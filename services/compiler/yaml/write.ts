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
  return new YamlWriter().write(value);
}

/**
 * Writes many documents, each as `writeYaml` would. Manifests repeat their keys, and those of one template
 * share most of their values, so it remembers how it last wrote each field.
 */
export class YamlWriter {
  readonly #root = new Slot("", "");

  write(value: Value): string {
    return this.#root.write(value);
  }
}

/** A place in a document. Its text starts where the cursor is, indents later lines, and ends its last line. */
class Slot {
  /** A key with its colon, the dash of a list's item, or nothing at the root. */
  readonly #label: string;
  readonly #indent: string;
  #fields: Map<string, Slot> | undefined;
  #item: Slot | undefined;
  #lastKeys: readonly string[] = [];
  #lastValue: Value | undefined;
  #lastText = "";

  constructor(label: string, indent: string) {
    this.#label = label;
    this.#indent = indent;
  }

  write(value: Value): string {
    if (typeof value === "string") {
      return isSafeBlock(value) ? writeBlock(value, this.#indent || "  ") : `${inlineString(value)}\n`;
    }
    if (!isNested(value)) return `${writeInline(value)}\n`;
    return isMap(value) ? this.#writeEntries(value) : this.#writeItems(value);
  }

  #writeEntries(map: ValueMap): string {
    if (map.size !== this.#lastKeys.length || !this.#lastKeys.every((key) => map.has(key))) {
      const leading = this.#label === "" ? LEADING_KEYS.filter((key) => map.has(key)) : [];
      this.#lastKeys = leading.concat([...map.keys()].filter((key) => !leading.includes(key)).sort());
    }
    return this.#lastKeys
      .map((key) => this.#field(key).#writeLabelled(map.get(key) as Value))
      .join(this.#indent);
  }

  #writeItems(items: ValueList): string {
    this.#item ??= new Slot("-", `${this.#indent}  `);
    const slot = this.#item;
    return items.map((item) => slot.#writeLabelled(item)).join(this.#indent);
  }

  #writeLabelled(value: Value): string {
    if (value !== this.#lastValue) {
      const gap = this.#label !== "-" && isNested(value) ? `\n${this.#indent}` : " ";
      this.#lastText = this.#label + gap + this.write(value);
      this.#lastValue = value;
    }
    return this.#lastText;
  }

  #field(key: string): Slot {
    this.#fields ??= new Map();
    let slot = this.#fields.get(key);
    if (!slot) {
      const name = inlineString(key);
      const label = name.length > LONGEST_SIMPLE_KEY ? `? ${name}\n${this.#indent}:` : `${name}:`;
      slot = new Slot(label, `${this.#indent}  `);
      this.#fields.set(key, slot);
    }
    return slot;
  }
}

function isNested(value: Value): value is ValueMap | ValueList {
  return isMap(value) ? value.size > 0 : isList(value) && value.length > 0;
}

function writeBlock(text: string, indent: string): string {
  let header = "|-";
  if (text.endsWith("\n")) header = text.endsWith("\n\n") ? "|+" : "|";
  const lines = text.replace(/\n$/, "").split("\n");
  return `${header}\n${lines.map((line) => (line === "" ? "\n" : `${indent}${line}\n`)).join("")}`;
}

function writeInline(value: Value): string {
  if (isMap(value)) return "{}";
  if (isList(value)) return "[]";
  if (value instanceof Unknown) throw new Error("An unknown value reached the YAML writer.");
  if (typeof value !== "number") return String(value);
  if (!Number.isFinite(value)) throw new Error(`${value} reached the YAML writer.`);
  // YAML 1.1 reads an exponent as a number only after a decimal point.
  return String(value).replace(/^(-?\d)e/, "$1.0e");
}
