import { Buffer } from "node:buffer";
import { type Abort, type Range, syntaxError } from "../values/error.ts";
import { encodeUtf8 } from "../values/text.ts";

export const SIMPLE_ESCAPES: Readonly<Record<string, string>> = {
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
  "\\": "\\",
  "'": "'",
  '"': '"',
  "`": "`",
  "?": "?",
};

const NUMERIC_ESCAPE = /[0-3][0-7]{2}|[xX][\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}/y;

/** Text, or the number in a numeric escape: a code point in a string, and a byte in bytes. */
type Piece = string | number;

/** Reads the string or bytes literal at `start`, whose opening quote follows `prefix`. */
export function readQuoted(
  source: string,
  start: number,
  prefix: string,
  keepsUnknownEscapes: boolean,
): { value: string | Uint8Array; end: number } {
  const isRaw = /r/i.test(prefix);
  const isBytes = /b/i.test(prefix);
  const mark = source.charAt(start + prefix.length);
  const quote = source.startsWith(mark.repeat(3), start + prefix.length) ? mark.repeat(3) : mark;
  const pieces: Piece[] = [];
  let position = start + prefix.length + quote.length;
  let plainFrom = position;
  while (!source.startsWith(quote, position)) {
    const character = source.charAt(position);
    if (character === "" || (quote === mark && (character === "\n" || character === "\r"))) {
      throw syntaxError("This string is never closed.", { start, end: position }, `End it with ${quote}.`);
    }
    if (character !== "\\" || isRaw) {
      position++;
      continue;
    }
    const { piece, end } = readEscape(source, position, isBytes, keepsUnknownEscapes);
    pieces.push(plainText(source, plainFrom, position), piece);
    position = end;
    plainFrom = end;
  }
  pieces.push(plainText(source, plainFrom, position));
  return { value: isBytes ? joinBytes(pieces) : joinText(pieces), end: position + quote.length };
}

function plainText(source: string, start: number, end: number): string {
  return source.slice(start, end).replace(/\r\n?/g, "\n");
}

function readEscape(
  source: string,
  start: number,
  isBytes: boolean,
  keepsUnknown: boolean,
): { piece: Piece; end: number } {
  const simple = SIMPLE_ESCAPES[source.charAt(start + 1)];
  if (simple !== undefined) return { piece: simple, end: start + 2 };

  NUMERIC_ESCAPE.lastIndex = start + 1;
  const digits = NUMERIC_ESCAPE.exec(source)?.[0];
  if (digits === undefined) {
    if (keepsUnknown) return { piece: "\\", end: start + 1 };
    throw unknownEscape({ start, end: Math.min(start + 2, source.length) });
  }
  const end = start + 1 + digits.length;
  const code = /^\d/.test(digits) ? Number.parseInt(digits, 8) : Number.parseInt(digits.slice(1), 16);
  if (isBytes && /^u/i.test(digits)) {
    throw syntaxError("Bytes cannot hold a Unicode escape.", { start, end }, "Write each byte as \\xNN.");
  }
  if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) {
    throw syntaxError("This escape is not a Unicode character.", { start, end });
  }
  return { piece: code, end };
}

function unknownEscape(range: Range): Abort {
  return syntaxError(
    "CEL has no such escape.",
    range,
    'Double the backslash, or write a raw string such as r"\\d+".',
  );
}

function joinText(pieces: readonly Piece[]): string {
  return pieces.map((piece) => (typeof piece === "string" ? piece : String.fromCodePoint(piece))).join("");
}

function joinBytes(pieces: readonly Piece[]): Uint8Array {
  return Buffer.concat(
    pieces.map((piece) => (typeof piece === "string" ? encodeUtf8(piece) : Buffer.of(piece))),
  );
}
