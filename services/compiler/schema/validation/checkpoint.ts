import { memoise } from "../../model/memoise.ts";
import type { Value } from "../../model/value.ts";
import type { Schema } from "../schema.ts";

/**
 * A schema prepared for checking many values. Schemas come in many shapes, which makes every read of
 * one slow, whereas these all have the same.
 */
export class Checkpoint {
  readonly schema: Schema;
  /** Whether any string passes without a closer look. */
  readonly takesAnyString: boolean;
  readonly hasValueChecks: boolean;
  readonly required: readonly string[];
  /** The last value that passed in full. Objects made from one template share most of theirs. */
  lastSound: Value | undefined;

  readonly #hasProperties: boolean;
  readonly #properties = new Map<string, Checkpoint>();
  #element: Checkpoint | undefined;

  private constructor(schema: Schema) {
    this.schema = schema;
    this.hasValueChecks = Boolean(schema.enum ?? schema.format ?? schema.constraints);
    this.takesAnyString = schema.type === "string" && !this.hasValueChecks;
    this.required = schema.required ?? [];
    this.#hasProperties = schema.properties !== undefined;
  }

  static readonly of = memoise((schema: Schema): Checkpoint => new Checkpoint(schema));

  field(key: string): Checkpoint | undefined {
    const declared = this.#hasProperties
      ? (this.#properties.get(key) ?? this.#prepareProperty(key))
      : undefined;
    return declared ?? this.element;
  }

  /** For the items of a list, or the values of a map. */
  get element(): Checkpoint | undefined {
    if (this.#element) return this.#element;
    const schema = this.schema.additionalProperties ?? this.schema.items;
    this.#element = schema && new Checkpoint(schema);
    return this.#element;
  }

  #prepareProperty(key: string): Checkpoint | undefined {
    const schema = this.schema.properties?.get(key);
    if (!schema) return undefined;
    const checkpoint = new Checkpoint(schema);
    this.#properties.set(key, checkpoint);
    return checkpoint;
  }
}
