import { didYouMean } from "../../model/suggest.ts";
import { type Residual, selectResidual, Unknown } from "../../model/unknown.ts";
import type { MapView } from "../../model/view.ts";
import { residual } from "../residual/compose.ts";
import { derive } from "../residual/derive.ts";
import { residualOf, stringSource } from "../residual/print.ts";
import { CelError, failure, type Range } from "../values/error.ts";
import { lookUp } from "../values/maps.ts";
import {
  type CelMap,
  type CelValue,
  isCelMap,
  isView,
  kindOf,
  Optional,
  type Result,
} from "../values/value.ts";
import type { Context } from "./context.ts";

export type MapLike = CelMap | MapView<CelValue>;

export function isMapLike(value: Result): value is MapLike {
  return isCelMap(value) || isView(value);
}

export function fieldOf(map: MapLike, key: CelValue): CelValue | undefined {
  if (isCelMap(map)) return lookUp(map, key);
  return typeof key === "string" ? map.field(key) : undefined;
}

/** `operand.field`. */
export function select(operand: Result, field: string, range: Range, context: Context): Result {
  if (isMapLike(operand)) return readEntry(operand, field, range);
  if (operand instanceof Unknown) return operand.select(field);
  if (operand instanceof CelError) return operand;
  if (operand instanceof Optional) return selectOptional(operand, field, range, context);
  return noFields(operand, field, range);
}

export function readEntry(map: MapLike, key: CelValue, range: Range): Result {
  const value = fieldOf(map, key);
  if (value !== undefined) return value;
  const awaited = isView(map) && typeof key === "string" ? map.awaited(key) : undefined;
  return awaited ?? missingKey(map, String(key), range);
}

/** `operand.?field`, and any selection after one. */
export function selectOptional(operand: Result, field: string, range: Range, context: Context): Result {
  if (operand instanceof CelError) return operand;
  if (operand instanceof Optional) {
    return operand.value === undefined ? operand : selectOptional(operand.value, field, range, context);
  }
  const value = probe(operand, field, range, context);
  if (value instanceof CelError) return value;
  if (!(value instanceof Unknown)) return value === undefined ? Optional.NONE : new Optional(value);
  return value.withResidual(() => {
    const holder = holderResidual(operand, field, value);
    return isFieldName(field) ? residual`${holder}.?${field}` : residual`${holder}[?${stringSource(field)}]`;
  });
}

/** `has(operand.field)`. */
export function hasField(operand: Result, field: string, range: Range, context: Context): Result {
  if (operand instanceof CelError) return operand;
  if (operand instanceof Optional) {
    return operand.value !== undefined && hasField(operand.value, field, range, context);
  }
  const value = probe(operand, field, range, context);
  if (value instanceof CelError) return value;
  if (!(value instanceof Unknown)) return value !== undefined;
  const print = (): Residual => {
    const holder = holderResidual(operand, field, value);
    return isFieldName(field)
      ? residual`has(${holder}.${field})`
      : residual`(${stringSource(field)} in ${holder})`;
  };
  return derive([value], print, context);
}

/** The field, or undefined if it is absent. An unknown field may turn out to be absent too. */
function probe(operand: CelValue, field: string, range: Range, context: Context): Result | undefined {
  if (isMapLike(operand)) return fieldOf(operand, field);
  if (operand instanceof Unknown) return operand.select(field);
  return context.profile.options.strictPresence ? noFields(operand, field, range) : undefined;
}

/** CEL for a map in which a cluster can test for the unknown entry `key`, without printing all the others. */
export function holderResidual(holder: CelValue, key: string, entry: Unknown): Residual {
  if (holder instanceof Unknown) return holder.residual();
  const named = isView(holder) ? holder.residual() : undefined;
  const own = entry.residual();
  return named ?? (entry.isField ? parentResidual(own, key) : undefined) ?? computedHolder(key, entry);
}

/** `a.b` from `a.b.key`. */
function parentResidual(child: Residual, key: string): Residual | undefined {
  const step = selectResidual({ parts: [] }, key);
  if ("refusal" in child || "refusal" in step) return undefined;
  const suffix = step.parts.join("");
  const last = child.parts.at(-1);
  if (typeof last !== "string" || !last.endsWith(suffix)) return undefined;
  return { parts: [...child.parts.slice(0, -1), last.slice(0, -suffix.length)] };
}

function computedHolder(key: string, entry: Unknown): Residual {
  const printed = residualOf(new Map([[key, entry]]));
  const mayBeLeftOut = "parts" in printed && printed.parts.some((part) => String(part).includes("omit()"));
  return mayBeLeftOut ? { refusal: `it tests for "${key}", which omit() may remove` } : printed;
}

function isFieldName(name: string): boolean {
  return /^(?!(?:in|null|true|false)$)[A-Za-z_]\w*$/.test(name);
}

export function missingKey(map: MapLike, key: string, range: Range): CelError {
  return new CelError("missing-key", `There is no key ${JSON.stringify(key)}.`, {
    key,
    range,
    listKeys: () => keysOf(map),
    get hint(): string {
      return didYouMean(key, keysOf(map), "Test for it with has(), or give it a default.");
    },
  });
}

function keysOf(map: MapLike): string[] {
  const whole = isView(map) ? map.whole() : map;
  return isCelMap(whole) ? [...whole.keys()].map(String) : [];
}

function noFields(operand: CelValue, field: string, range: Range): CelError {
  const hint = kindOf(operand) === "list" ? "Pick an item first, as in list[0], or use map()." : undefined;
  return failure(`Cannot read the field "${field}" of a value of type ${kindOf(operand)}.`, hint).at(range);
}
