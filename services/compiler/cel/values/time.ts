import { DURATION_TYPE, INT_MAX, INT_MIN, Opaque, TIMESTAMP_TYPE } from "./value.ts";

export const MILLISECOND = 1_000_000n;
export const SECOND = 1000n * MILLISECOND;
export const MINUTE = 60n * SECOND;
export const HOUR = 60n * MINUTE;

/** The earliest timestamp, which is also Go's zero time. */
export const YEAR_1 = -62_135_596_800n * SECOND;
const YEAR_10000 = 253_402_300_800n * SECOND;

export class Timestamp extends Opaque {
  /** Since 1970 began in UTC. */
  readonly nanoseconds: bigint;
  /** The offset it was written with. Only `string()` shows it. */
  readonly offsetMinutes: number;

  private constructor(nanoseconds: bigint, offsetMinutes: number) {
    super();
    this.nanoseconds = nanoseconds;
    this.offsetMinutes = offsetMinutes;
  }

  /** Undefined outside the years 1 to 9999. */
  static of(nanoseconds: bigint, offsetMinutes = 0): Timestamp | undefined {
    if (nanoseconds < YEAR_1 || nanoseconds >= YEAR_10000) return undefined;
    return new Timestamp(nanoseconds, offsetMinutes);
  }

  get typeName(): string {
    return TIMESTAMP_TYPE;
  }

  /** The nanoseconds past the whole second, never negative. */
  get fraction(): bigint {
    return ((this.nanoseconds % SECOND) + SECOND) % SECOND;
  }

  get seconds(): bigint {
    return (this.nanoseconds - this.fraction) / SECOND;
  }

  equals(other: Opaque): boolean {
    return other instanceof Timestamp && other.nanoseconds === this.nanoseconds;
  }

  toSource(): string {
    return `timestamp("${this}")`;
  }

  override toValue(): string {
    return `${this.#clock(0)}Z`;
  }

  override toString(): string {
    return this.format(this.offsetMinutes);
  }

  /** RFC 3339, with as many fractional digits as it takes. */
  format(offsetMinutes: number): string {
    return this.#clock(offsetMinutes) + formatFraction(this.fraction, SECOND) + formatOffset(offsetMinutes);
  }

  #clock(offsetMinutes: number): string {
    return new Date((Number(this.seconds) + offsetMinutes * 60) * 1000).toISOString().slice(0, -5);
  }
}

export class Duration extends Opaque {
  readonly nanoseconds: bigint;

  private constructor(nanoseconds: bigint) {
    super();
    this.nanoseconds = nanoseconds;
  }

  /** Undefined beyond 64 bits of nanoseconds, about 292 years. */
  static of(nanoseconds: bigint): Duration | undefined {
    return nanoseconds < INT_MIN || nanoseconds > INT_MAX ? undefined : new Duration(nanoseconds);
  }

  get typeName(): string {
    return DURATION_TYPE;
  }

  equals(other: Opaque): boolean {
    return other instanceof Duration && other.nanoseconds === this.nanoseconds;
  }

  toSource(): string {
    return `duration("${this.toValue()}")`;
  }

  /** Go's form: `1h30m0s`, `1.5s`, `500ms`. */
  override toValue(): string {
    return this.nanoseconds < 0n ? `-${formatSpan(-this.nanoseconds)}` : formatSpan(this.nanoseconds);
  }

  /** CEL's form: `5400s`. It passes through a double, as it does in cel-go. */
  override toString(): string {
    const seconds = Number(this.nanoseconds / SECOND) + Number(this.nanoseconds % SECOND) / 1e9;
    const isTiny = Math.abs(seconds) < 1e-6 && seconds !== 0;
    return `${isTiny ? seconds.toFixed(9).replace(/0+$/, "") : seconds}s`;
  }
}

function formatSpan(span: bigint): string {
  if (span === 0n) return "0s";
  if (span < 1000n) return `${span}ns`;
  if (span < MILLISECOND) return `${inUnits(span, 1000n)}µs`;
  if (span < SECOND) return `${inUnits(span, MILLISECOND)}ms`;
  const hours = span >= HOUR ? `${span / HOUR}h` : "";
  const minutes = span >= MINUTE ? `${(span % HOUR) / MINUTE}m` : "";
  return `${hours}${minutes}${inUnits(span % MINUTE, SECOND)}s`;
}

function inUnits(span: bigint, unit: bigint): string {
  return `${span / unit}${formatFraction(span % unit, unit)}`;
}

function formatFraction(fraction: bigint, unit: bigint): string {
  if (fraction === 0n) return "";
  const digits = String(unit + fraction).slice(1);
  return `.${digits.replace(/0+$/, "")}`;
}

function formatOffset(minutes: number): string {
  if (minutes === 0) return "Z";
  const clock = new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16);
  return (minutes < 0 ? "-" : "+") + clock;
}

const RFC_3339 = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d+))?(?:Z|([+-])([01]\d|2[0-3]):([0-5]\d))$/;

export function parseTimestamp(text: string): Timestamp | undefined {
  const match = RFC_3339.exec(text);
  if (!match) return undefined;
  const [, clock = "", fraction = "", sign, hours = "0", minutes = "0"] = match;
  const date = new Date(`${clock}Z`);
  // `Date` rolls 30 February over into March.
  if (Number.isNaN(date.getTime()) || !date.toISOString().startsWith(clock)) return undefined;
  const offset = (Number(hours) * 60 + Number(minutes)) * (sign === "-" ? -1 : 1);
  const wholeSeconds = BigInt(date.getTime()) * MILLISECOND - BigInt(offset) * MINUTE;
  return Timestamp.of(wholeSeconds + BigInt(fraction.slice(0, 9).padEnd(9, "0")), offset);
}

const UNITS = new Map([
  ["ns", 1n],
  ["us", 1000n],
  ["\u00b5s", 1000n],
  ["\u03bcs", 1000n],
  ["ms", MILLISECOND],
  ["s", SECOND],
  ["m", MINUTE],
  ["h", HOUR],
]);

/** Reads Go's durations: `300ms`, `-1.5h`, `2h45m`. */
export function parseDuration(text: string): Duration | undefined {
  const body = text.replace(/^[+-]/, "");
  if (body === "0") return Duration.of(0n);
  const term = /(\d*)(?:\.(\d*))?([^\d.]*)/y;
  let total = 0n;
  do {
    const [, whole = "", fraction = "", unitName = ""] = term.exec(body) ?? [];
    const unit = UNITS.get(unitName);
    if (unit === undefined || whole + fraction === "" || Number(whole) > 1e19) return undefined;
    const digits = fraction.slice(0, 18);
    total += BigInt(whole) * unit + (BigInt(digits) * unit) / 10n ** BigInt(digits.length);
  } while (term.lastIndex < body.length);
  return Duration.of(text.startsWith("-") ? -total : total);
}
