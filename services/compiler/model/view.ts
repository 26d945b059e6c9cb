import type { Residual, Unknown } from "./unknown.ts";
import type { Value } from "./value.ts";

/**
 * A map that is read on demand, such as an object as a cluster would return it. Unlike a plain map
 * it can answer "unknown" for any key, so its keys cannot be listed without asking for it whole.
 */
export abstract class MapView<Field = Readable> {
  /** The field's value, or undefined if it is known to be absent. */
  abstract field(key: string): Field | undefined;

  /** The map as stored, for copying, comparing and iterating. Parts of it may be unknown. */
  abstract whole(): Value;

  /** What a plain read of an absent field waits for, if a controller may still write it. */
  awaited(_key: string): Unknown | undefined {
    return undefined;
  }

  /** How an expression in a cluster would name this map, if one can. */
  residual(): Residual | undefined {
    return undefined;
  }
}

export type Readable = Value | MapView | readonly Readable[] | ReadonlyMap<string, Readable>;
