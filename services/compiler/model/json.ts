import { Unknown } from "./unknown.ts";
import { isList, isMap, type Value, type ValueMap } from "./value.ts";

/** Plain JavaScript data. An integer is a `number` unless that would round it. */
export type Plain = null | boolean | string | number | bigint | Plain[] | { [key: string]: Plain };

/**
 * Builds a value from JavaScript data. Whole numbers become integers, `undefined` properties are
 * left out, and parts that already are values are kept.
 */
export function fromPlain(data: unknown): Value {
  if (typeof data === "number") return Number.isSafeInteger(data) ? BigInt(data) : data;
  if (Array.isArray(data)) return data.map(fromPlain);
  if (data === undefined || data === null) return null;
  if (typeof data !== "object" || data instanceof Map || data instanceof Unknown) return data as Value;
  return mapFromPlain(data);
}

export function mapFromPlain(data: object): ValueMap {
  const entries = new Map<string, Value>();
  for (const [key, value] of Object.entries(data)) {
    if (value !== undefined) entries.set(key, fromPlain(value));
  }
  return entries;
}

export function toPlain(value: Value): Plain {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  if (isList(value)) return value.map(toPlain);
  // `fromEntries` defines properties, so a key such as `__proto__` stays data.
  if (isMap(value)) return Object.fromEntries([...value].map(([key, child]) => [key, toPlain(child)]));
  if (value instanceof Unknown) throw new Error("An unknown value has no plain form.");
  return value;
}

/** Like `JSON.stringify`, but integers keep all 64 bits. An empty `indent` gives one line. */
export function writeJson(value: Value, indent = "", margin = ""): string {
  if (typeof value === "bigint") return String(value);
  if (value instanceof Unknown) throw new Error("An unknown value has no JSON form.");
  if (!isList(value) && !isMap(value)) return JSON.stringify(value);

  const inner = margin + indent;
  const colon = indent ? ": " : ":";
  const [open, close] = isList(value) ? "[]" : "{}";
  const items = isList(value)
    ? value.map((item) => writeJson(item, indent, inner))
    : [...value].map(([key, child]) => JSON.stringify(key) + colon + writeJson(child, indent, inner));
  if (items.length === 0 || !indent) return `${open}${items.join(",")}${close}`;
  return `${open}\n${inner}${items.join(`,\n${inner}`)}\n${margin}${close}`;
}
