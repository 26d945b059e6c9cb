import type { Context } from "../evaluate/context.ts";
import { type Overload, overload } from "../profile.ts";
import { type CelError, failure } from "../values/error.ts";
import { decodeUtf8, encodeUtf8, formatDouble } from "../values/text.ts";
import { parseDuration, parseTimestamp, SECOND, type Timestamp } from "../values/time.ts";
import { type CelValue, type Result, TypeValue, typeNameOf, type Uint } from "../values/value.ts";
import { checkedInt, checkedTimestamp, checkedUint } from "./arithmetic.ts";

export function conversionOverloads(): Overload[] {
  const unchanged = ["string", "int", "uint", "double", "bool", "bytes", "timestamp", "duration"];
  const printed = ["int", "bool", "uint", "timestamp", "duration"];
  return [
    ...unchanged.map((type) => overload(`${type}(${type}) -> ${type}`, (value: CelValue) => value)),
    ...printed.map((type) => overload(`string(${type}) -> string`, (value: CelValue) => String(value))),
    overload("string(double) -> string", formatDouble),
    overload(
      "string(bytes) -> string",
      (bytes: Uint8Array) => decodeUtf8(bytes) ?? failure("The bytes are not valid UTF-8."),
    ),
    overload("int(uint) -> int", (value: Uint) => checkedInt(value.value)),
    overload("int(double) -> int", doubleToInt),
    overload("int(string) -> int", (text: string) => parseInteger(text, /^[+-]?\d+$/, "an int", checkedInt)),
    overload("int(timestamp) -> int", (time: Timestamp) => time.seconds),
    overload("int(duration) -> int", (span: { nanoseconds: bigint }) => span.nanoseconds),
    overload("uint(int) -> uint", checkedUint),
    overload("uint(double) -> uint", doubleToUint),
    overload("uint(string) -> uint", (text: string) => parseInteger(text, /^\d+$/, "a uint", checkedUint)),
    overload("double(int) -> double", (value: bigint) => Number(value)),
    overload("double(uint) -> double", (value: Uint) => Number(value.value)),
    overload("double(string) -> double", parseDouble),
    overload("bool(string) -> bool", parseBool),
    overload("bytes(string) -> bytes", encodeUtf8),
    overload("timestamp(int) -> timestamp", (seconds: bigint) => checkedTimestamp(seconds * SECOND)),
    overload(
      "timestamp(string) -> timestamp",
      (text: string) => parseTimestamp(text) ?? unreadable("a timestamp", "2026-01-02T03:04:05Z"),
    ),
    overload("duration(string) -> duration", (text: string, context: Context) => {
      context.charge(text.length);
      return parseDuration(text) ?? unreadable("a duration", "1h30m");
    }),
    overload("dyn(T) -> dyn", (value: CelValue) => value, { shallow: true }),
    overload("type(T) -> type", (value: CelValue) => new TypeValue(typeNameOf(value)), { shallow: true }),
  ];
}

export function unreadable(type: string, example: string): CelError {
  return failure(`The string is not ${type}.`, `It should look like "${example}".`);
}

function doubleToInt(value: number): Result {
  return Math.abs(value) < 2 ** 63
    ? BigInt(Math.trunc(value))
    : failure("The double does not fit in an int.");
}

function doubleToUint(value: number): Result {
  const fits = value >= 0 && value < 2 ** 64;
  return fits ? checkedUint(BigInt(Math.trunc(value))) : failure("The double does not fit in a uint.");
}

function parseInteger(
  text: string,
  syntax: RegExp,
  type: string,
  checked: (value: bigint) => Result,
): Result {
  if (!syntax.test(text)) return unreadable(type, "42");
  // Reading a huge number exactly is slow, and any one of them is as far out of range as another.
  return checked(Math.abs(Number(text)) > 1e20 ? 10n ** 20n : BigInt(text));
}

function parseDouble(text: string): Result {
  if (/^nan$/i.test(text)) return Number.NaN;
  if (/^[+-]?inf(?:inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  if (!/^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i.test(text)) return unreadable("a double", "1.5");
  const value = Number(text);
  return Number.isFinite(value) ? value : failure("The number is too large for a double.");
}

function parseBool(text: string): Result {
  if (["1", "t", "T", "true", "TRUE", "True"].includes(text)) return true;
  if (["0", "f", "F", "false", "FALSE", "False"].includes(text)) return false;
  return unreadable("a bool", "true");
}
