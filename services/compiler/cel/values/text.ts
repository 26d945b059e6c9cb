import { Buffer, isUtf8 } from "node:buffer";

const SURROGATE = /[\ud800-\udfff]/;

/** The text as a sequence indexed by code point. Most text already is one. */
export function codePoints(text: string): string | string[] {
  return SURROGATE.test(text) ? [...text] : text;
}

export function sliceCodePoints(points: string | string[], start: number, end?: number): string {
  return typeof points === "string" ? points.slice(start, end) : points.slice(start, end).join("");
}

/** Orders by code point, which is also the order of the UTF-8 bytes. */
export function compareStrings(left: string, right: string): number {
  const shared = Math.min(left.length, right.length);
  for (let index = 0; index < shared; index++) {
    if (left.charCodeAt(index) === right.charCodeAt(index)) continue;
    return Math.sign((left.codePointAt(index) ?? 0) - (right.codePointAt(index) ?? 0));
  }
  return Math.sign(left.length - right.length);
}

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function encodeUtf8(text: string): Uint8Array {
  return Buffer.from(text, "utf8");
}

export function decodeUtf8(bytes: Uint8Array): string | undefined {
  return isUtf8(bytes) ? asBuffer(bytes).toString("utf8") : undefined;
}

/** Go's `%g`: the shortest digits that read back, with an exponent below 1e-4 and from 1e6 on. */
export function formatDouble(value: number): string {
  if (Number.isNaN(value)) return "NaN";
  if (!Number.isFinite(value)) return value > 0 ? "+Inf" : "-Inf";
  if (Object.is(value, -0)) return "-0";
  const scientific = value.toExponential();
  const exponent = Number(scientific.slice(scientific.indexOf("e") + 1));
  return exponent >= -4 && exponent < 6 ? String(value) : scientific.replace(/(e[+-])(\d)$/, "$10$2");
}
