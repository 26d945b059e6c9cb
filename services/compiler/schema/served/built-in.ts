import { parseQuantity } from "../../cel/index.ts";
import { Unknown } from "../../model/unknown.ts";
import {
  isList,
  isMap,
  isScalar,
  type Path,
  type Scalar,
  type Value,
  type ValueMap,
} from "../../model/value.ts";
import { childSchema, type Schema } from "../schema.ts";
import { CLUSTER_DEFAULTS } from "./cluster.ts";
import { type Defaulter, Draft, type Live } from "./draft.ts";
import { NETWORK_DEFAULTS } from "./network.ts";
import { POD_DEFAULTS } from "./pods.ts";
import { STORAGE_DEFAULTS } from "./storage.ts";
import { WORKLOAD_DEFAULTS } from "./workloads.ts";

/** By the name of a struct. OpenAPI publishes almost none of these. */
const DEFAULTERS: Readonly<Record<string, Defaulter>> = {
  ...CLUSTER_DEFAULTS,
  ...NETWORK_DEFAULTS,
  ...POD_DEFAULTS,
  ...STORAGE_DEFAULTS,
  ...WORKLOAD_DEFAULTS,
};

/** A built-in object, or a map in one, with the server's defaults filled in from the top down. */
export function withServerDefaults(fields: ValueMap, schema: Schema, path: Path, live: Live): ValueMap {
  const draft = new Draft(fields, path, live);
  for (const [key, { default: published }] of schema.properties ?? []) {
    if (published !== undefined && (draft.get(key) ?? "") === "") draft.fields.set(key, published);
  }
  if (schema.name) DEFAULTERS[schema.name]?.(draft);

  for (const [key, value] of draft.fields) {
    const field = childSchema(schema, key);
    if (value === null && schema.properties) draft.fields.delete(key);
    else if (field) draft.fields.set(key, serveChild(value, field, path, key, live));
  }
  return draft.fields;
}

function serveChild(value: Value, schema: Schema, parent: Path, step: string | number, live: Live): Value {
  if (value instanceof Unknown)
    return holdsBytes(schema) ? unknownBytes(value, () => live([...parent, step])) : value;
  if (schema.format === "quantity" && isScalar(value)) return serveQuantity(value);
  if (value === null && schema.type === "string") return "";
  if (isMap(value) && schema.type === "object")
    return withServerDefaults(value, schema, [...parent, step], live);

  const { items } = schema;
  if (!isList(value) || !items) return value;
  const path = [...parent, step];
  return value.map((item, index) => serveChild(item, items, path, index, live));
}

function serveQuantity(written: Scalar): Value {
  const text = String(written ?? 0).trim();
  const quantity = parseQuantity(text);
  return quantity ? String(quantity) : written;
}

function holdsBytes(schema: Schema): boolean {
  return (schema.additionalProperties ?? schema).format === "byte";
}

/**
 * A reader gets these decoded, but their expression gives text. So a residual Graph has to read
 * them back from the object.
 */
function unknownBytes(value: Unknown, stored: () => Value): Value {
  const isLive = value.waits.every(({ reason }) => reason === "live" || reason === "selection");
  return isLive ? stored() : new Unknown(value.waits);
}
