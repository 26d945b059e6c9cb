const QUANTITY = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|([numkMGTPE]?)|[eE]([+-]?\d{1,3}))$/;
const DECIMAL_SUFFIXES = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_PREFIXES = "KMGTPE";

/** A quantity as the server spells it in a reply: `0.5` is `500m`. Undefined for text that is no quantity. */
export function canonicalQuantity(text: string): string | undefined {
  const match = QUANTITY.exec(text.trim());
  if (!match) return undefined;
  const [, sign, whole = "", fraction = "", binary, decimal = "", exponent] = match;
  const power = exponent === undefined ? (DECIMAL_SUFFIXES.indexOf(decimal) - 3) * 3 : Number(exponent);
  const factor = 1024n ** BigInt(binary ? BINARY_PREFIXES.indexOf(binary) + 1 : 0);
  const nanos = scale(BigInt(whole + fraction) * factor, power + 9 - fraction.length);
  if (nanos === 0n) return "0";
  const isBinary = binary !== undefined && nanos % 10n ** 9n === 0n && nanos >= 1024n * 10n ** 9n;
  return (
    (sign === "-" ? "-" : "") +
    (isBinary ? spellBinary(nanos / 10n ** 9n) : spellDecimal(nanos, exponent !== undefined))
  );
}

function scale(digits: bigint, power: number): bigint {
  const unit = 10n ** BigInt(Math.abs(power));
  return power >= 0 ? digits * unit : (digits + unit - 1n) / unit;
}

function spellBinary(amount: bigint): string {
  let step = 0;
  while (step < BINARY_PREFIXES.length && amount % 1024n ** BigInt(step + 1) === 0n) step++;
  return `${amount / 1024n ** BigInt(step)}${step > 0 ? `${BINARY_PREFIXES[step - 1]}i` : ""}`;
}

function spellDecimal(nanos: bigint, withExponent: boolean): string {
  let step = 0;
  while ((withExponent || step < DECIMAL_SUFFIXES.length - 1) && nanos % 1000n ** BigInt(step + 1) === 0n)
    step++;
  const exponent = step === 3 ? "" : `e${(step - 3) * 3}`;
  return `${nanos / 1000n ** BigInt(step)}${withExponent ? exponent : DECIMAL_SUFFIXES[step]}`;
}
