import type { Value } from "../model/value.ts";

/** A structural OpenAPI schema, as Kubernetes uses them. */
export interface Schema {
  /** Absent where any type will do, and for an int-or-string. */
  readonly type?: "object" | "array" | "string" | "integer" | "number" | "boolean";
  readonly format?: string;
  readonly properties?: ReadonlyMap<string, Schema>;
  readonly additionalProperties?: Schema;
  readonly items?: Schema;
  readonly required?: readonly string[];
  readonly default?: Value;
  readonly enum?: readonly Value[];
  readonly intOrString?: boolean;
  readonly preserveUnknownFields?: boolean;
  readonly listType?: "atomic" | "set" | "map";
  readonly listMapKeys?: readonly string[];
}
