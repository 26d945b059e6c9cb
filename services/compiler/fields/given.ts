import type { Place } from "../model/source.ts";
import type { Path, Value } from "../model/value.ts";
import { syntaxAt } from "../yaml/locate.ts";

/** A value as a layer gives it, before it has the type of the place that it goes to. */
export interface Given {
  readonly field: string;
  readonly value: Value;
  /** Absent for `--set`. */
  readonly place?: Place;
  /** For `--set`, the text that `value` was read from. */
  readonly text?: string;
}

/** How the scalar at `path` was written: `1.10`, where its value is 1.1. */
export function spellingIn(place: Place, path: Path): string | undefined {
  const syntax = syntaxAt(place.document, [...place.path, ...path]);
  return syntax?.type === "scalar" ? syntax.text : undefined;
}
