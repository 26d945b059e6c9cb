import { REFS_API_VERSION } from "../dialects/refs/names.ts";
import type { Diagnostics } from "../model/diagnostic.ts";
import { type Origin, originAt } from "../model/origin.ts";
import { formatPath, getIn } from "../model/path.ts";
import type { Place } from "../model/source.ts";
import { didYouMean } from "../model/suggest.ts";
import { Unknown } from "../model/unknown.ts";
import { isMap, type Path, type Value } from "../model/value.ts";
import type { Reader } from "./reader.ts";

/** Resolves `{ $ref: Kind/name, field: path }` from a values file. */
export function readRefField(
  reader: Reader,
  diagnostics: Diagnostics,
  kind: string,
  name: string,
  field: Path,
  at: Place,
): { value: Value; origin?: Origin } {
  const reading = reader.read(
    { apiVersion: REFS_API_VERSION, kind, namespace: "", name },
    () => at,
    diagnostics,
  );
  let value = reading.value instanceof Unknown ? reading.value : getIn(reading.value.whole(), ["spec"]);
  for (const [depth, step] of field.entries()) {
    if (value instanceof Unknown) break;
    const parent = value;
    value = getIn(parent, [step]);
    if (value !== undefined) continue;
    const known = isMap(parent) ? [...parent.keys()] : [];
    diagnostics.error({
      code: "ref-unknown-field",
      message: `The Ref ${kind}/${name} has no value for "${formatPath(field.slice(0, depth + 1))}".`,
      at,
      hint: didYouMean(String(step), known, `It has ${known.join(", ") || "no fields there"}.`),
    });
    return { value: Unknown.FAILED };
  }
  return {
    value: value ?? Unknown.FAILED,
    origin: reading.origin && originAt(reading.origin, ["spec", ...field]),
  };
}
