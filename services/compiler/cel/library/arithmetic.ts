import { Buffer } from "node:buffer";
import { type Overload, overload } from "../profile.ts";
import { type CelError, failure } from "../values/error.ts";
import { Duration, Timestamp } from "../values/time.ts";
import { INT_MAX, INT_MIN, type Result, UINT_MAX, Uint } from "../values/value.ts";

type Timed = Timestamp | Duration;

export function arithmeticOverloads(): Overload[] {
  return [
    overload("_+_(string, string) -> string", (left: string, right: string) => left + right),
    ...integerOverloads("_+_", (left, right) => left + right),
    ...integerOverloads("_-_", (left, right) => left - right),
    ...integerOverloads("_*_", (left, right) => left * right),
    ...integerOverloads("_/_", (left, right) => (right === 0n ? failure("Division by zero.") : left / right)),
    ...integerOverloads("_%_", remainder),
    overload("_+_(double, double) -> double", (left: number, right: number) => left + right),
    overload("_-_(double, double) -> double", (left: number, right: number) => left - right),
    overload("_*_(double, double) -> double", (left: number, right: number) => left * right),
    overload("_/_(double, double) -> double", (left: number, right: number) => left / right),
    overload("-_(int) -> int", (value: bigint) => checkedInt(-value)),
    overload("-_(double) -> double", (value: number) => -value),
    overload("_+_(bytes, bytes) -> bytes", (left: Uint8Array, right: Uint8Array) =>
      Buffer.concat([left, right]),
    ),
    overload("_+_(timestamp, duration) -> timestamp", (time: Timestamp, span: Duration) =>
      shift(time, span.nanoseconds),
    ),
    overload("_+_(duration, timestamp) -> timestamp", (span: Duration, time: Timestamp) =>
      shift(time, span.nanoseconds),
    ),
    overload("_-_(timestamp, duration) -> timestamp", (time: Timestamp, span: Duration) =>
      shift(time, -span.nanoseconds),
    ),
    overload("_+_(duration, duration) -> duration", (left: Duration, right: Duration) =>
      checkedDuration(left.nanoseconds + right.nanoseconds),
    ),
    overload("_-_(timestamp, timestamp) -> duration", difference),
    overload("_-_(duration, duration) -> duration", difference),
  ];
}

function integerOverloads(
  name: string,
  apply: (left: bigint, right: bigint) => bigint | CelError,
): Overload[] {
  return [
    overload(`${name}(int, int) -> int`, (left: bigint, right: bigint) => {
      const result = apply(left, right);
      return typeof result === "bigint" ? checkedInt(result) : result;
    }),
    overload(`${name}(uint, uint) -> uint`, (left: Uint, right: Uint) => {
      const result = apply(left.value, right.value);
      return typeof result === "bigint" ? checkedUint(result) : result;
    }),
  ];
}

function remainder(left: bigint, right: bigint): bigint | CelError {
  if (right === 0n) return failure("Modulus by zero.");
  // The quotient overflows, so cel-go refuses the remainder too.
  return left === INT_MIN && right === -1n ? checkedInt(-left) : left % right;
}

export function checkedInt(value: bigint): bigint | CelError {
  return value < INT_MIN || value > INT_MAX ? failure("The result does not fit in a 64-bit int.") : value;
}

export function checkedUint(value: bigint): Uint | CelError {
  return value < 0n || value > UINT_MAX
    ? failure("The result does not fit in a 64-bit uint.")
    : new Uint(value);
}

export function checkedDuration(nanoseconds: bigint): Duration | CelError {
  return Duration.of(nanoseconds) ?? failure("The duration is longer than 292 years.");
}

export function checkedTimestamp(nanoseconds: bigint, offsetMinutes = 0): Timestamp | CelError {
  return Timestamp.of(nanoseconds, offsetMinutes) ?? failure("The timestamp is outside the years 1 to 9999.");
}

function shift(time: Timestamp, nanoseconds: bigint): Result {
  return checkedTimestamp(time.nanoseconds + nanoseconds, time.offsetMinutes);
}

function difference(left: Timed, right: Timed): Result {
  return checkedDuration(left.nanoseconds - right.nanoseconds);
}
