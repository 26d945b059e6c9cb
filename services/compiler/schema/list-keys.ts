import { writeJson } from "../model/json.ts";
import { containsUnknown, isMap, type Value } from "../model/value.ts";
import type { Schema } from "./schema.ts";

/**
 * What identifies an item of a list of type `set` or `map`, as text. A key field that is unset counts
 * as its default. Undefined for an item whose identity is unknown, or that has none.
 */
export function listItemKey(item: Value, list: Schema): string | undefined {
  const identity = list.listType === "map" ? keyFields(item, list) : item;
  return identity === undefined || containsUnknown(identity) ? undefined : writeJson(identity);
}

function keyFields(item: Value, { listMapKeys, items }: Schema): Value | undefined {
  if (!isMap(item) || !listMapKeys) return undefined;
  const fields = listMapKeys.map((key) => item.get(key) ?? items?.properties?.get(key)?.default ?? null);
  return fields.some((field) => field !== null) ? fields : undefined;
}
