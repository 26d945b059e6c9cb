/**
 * Doubles in decimal as Go prints them. `toFixed` and `toExponential` will not do: they round a tie
 * away from zero, where Go rounds it to even, and `toFixed` switches to an exponent at 1e21.
 */

export function formatFixed(value: number, precision: number): string {
  return signOf(value) + withPoint(scaled(value, precision), precision);
}

export function formatScientific(value: number, precision: number): string {
  const exactExponent = Number(value.toExponential(100).split("e")[1]);
  const carries = String(scaled(value, precision - exactExponent)).length > precision + 1;
  const exponent = exactExponent + Number(carries);
  const mantissa = withPoint(scaled(value, precision - exponent), precision);
  return `${signOf(value)}${mantissa}e${exponent < 0 ? "-" : "+"}${String(Math.abs(exponent)).padStart(2, "0")}`;
}

/** The shortest digits that read back, never with an exponent. */
export function formatPlain(value: number): string {
  const [mantissa = "", exponent] = Math.abs(value).toExponential().split("e");
  const digits = BigInt(mantissa.replace(".", ""));
  const decimals = String(digits).length - 1 - Number(exponent);
  return signOf(value) + (decimals > 0 ? withPoint(digits, decimals) : digits + "0".repeat(-decimals));
}

function signOf(value: number): string {
  return value < 0 || Object.is(value, -0) ? "-" : "";
}

function withPoint(digits: bigint, decimals: number): string {
  const text = String(digits).padStart(decimals + 1, "0");
  return decimals === 0 ? text : `${text.slice(0, -decimals)}.${text.slice(-decimals)}`;
}

/** The magnitude times a power of ten, rounded exactly, with ties to even. */
function scaled(value: number, power: number): bigint {
  let whole = Math.abs(value);
  let doublings = 0n;
  for (; !Number.isInteger(whole); doublings++) whole *= 2;
  const numerator = BigInt(whole) * 10n ** BigInt(Math.max(power, 0));
  const denominator = 2n ** doublings * 10n ** BigInt(Math.max(-power, 0));
  const quotient = numerator / denominator;
  const twiceRest = (numerator % denominator) * 2n;
  const roundsUp = twiceRest > denominator || (twiceRest === denominator && quotient % 2n === 1n);
  return roundsUp ? quotient + 1n : quotient;
}
