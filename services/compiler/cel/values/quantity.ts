import { INT_MAX, Opaque } from "./value.ts";

const NANOS_PER_UNIT = 1_000_000_000n;
const DECIMAL_SUFFIXES = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/** Kubernetes takes larger ones, at a cost in time that grows with the exponent. */
const LARGEST_EXPONENT = 1000;
const LONGEST_TEXT = 1000;

/** Which kind of suffix a quantity was written with, and so is printed with. */
type Notation = "decimal" | "binary" | "exponent";

/** A Kubernetes resource quantity, such as `500m` or `1.5Gi`. */
export class Quantity extends Opaque {
  /** Billionths, which is as fine as a quantity gets. */
  readonly nanos: bigint;
  readonly notation: Notation;

  constructor(nanos: bigint, notation: Notation) {
    super();
    this.nanos = nanos;
    this.notation = notation;
  }

  static ofInteger(value: bigint): Quantity {
    return new Quantity(value * NANOS_PER_UNIT, "decimal");
  }

  get typeName(): string {
    return "kubernetes.Quantity";
  }

  /** The value, if it is whole and fits in an int. */
  get integer(): bigint | undefined {
    const whole = this.nanos / NANOS_PER_UNIT;
    return this.nanos % NANOS_PER_UNIT === 0n && BigInt.asIntN(64, whole) === whole ? whole : undefined;
  }

  equals(other: Opaque): boolean {
    return other instanceof Quantity && other.nanos === this.nanos;
  }

  toSource(): string {
    return `quantity("${this}")`;
  }

  /** The canonical form, as an API server stores it: no fraction, and the largest suffix that allows. */
  override toString(): string {
    if (this.nanos === 0n) return "0";
    const whole = this.nanos / NANOS_PER_UNIT;
    const isBinary = this.notation === "binary" && this.nanos % NANOS_PER_UNIT === 0n;
    if (isBinary && (whole >= 1024n || whole <= -1024n)) {
      const { digits, steps } = factorOut(whole, 1024n, BINARY_SUFFIXES.length - 1);
      return `${digits}${BINARY_SUFFIXES[steps]}`;
    }
    const mostSteps = this.notation === "exponent" ? Infinity : DECIMAL_SUFFIXES.length - 1;
    const { digits, steps } = factorOut(this.nanos, 1000n, mostSteps);
    if (this.notation !== "exponent") return `${digits}${DECIMAL_SUFFIXES[steps]}`;
    const exponent = steps * 3 - 9;
    return exponent === 0 ? String(digits) : `${digits}e${exponent}`;
  }
}

function factorOut(value: bigint, factor: bigint, mostSteps: number): { digits: bigint; steps: number } {
  let digits = value;
  let steps = 0;
  for (; steps < mostSteps && digits % factor === 0n; steps++) digits /= factor;
  return { digits, steps };
}

const QUANTITY = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE]i)|([numkMGTPE]?)|[eE]([+-]?\d+))$/;

export function parseQuantity(text: string): Quantity | undefined {
  const match = text === "" || text.length > LONGEST_TEXT ? null : QUANTITY.exec(text);
  if (!match) return undefined;
  const [, sign, whole = "", fraction = "", binary, decimal, written] = match;
  const exponent = decimal === undefined ? Number(written ?? 0) : DECIMAL_SUFFIXES.indexOf(decimal) * 3 - 9;
  if (Math.abs(exponent) > LARGEST_EXPONENT) return undefined;

  const digits = BigInt(whole + fraction) * 1024n ** BigInt(BINARY_SUFFIXES.indexOf(binary ?? ""));
  let nanos = scaleRoundingUp(digits, exponent + 9 - fraction.length);
  if (binary && nanos > INT_MAX * NANOS_PER_UNIT) nanos = INT_MAX * NANOS_PER_UNIT;
  const notation = written === undefined ? "decimal" : "exponent";
  return new Quantity(sign === "-" ? -nanos : nanos, binary ? "binary" : notation);
}

function scaleRoundingUp(digits: bigint, exponent: number): bigint {
  const factor = 10n ** BigInt(Math.abs(exponent));
  return exponent >= 0 ? digits * factor : (digits + factor - 1n) / factor;
}
