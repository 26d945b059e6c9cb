import { type Range, syntaxError } from "../values/error.ts";
import { UINT_MAX, Uint } from "../values/value.ts";
import type { Literal } from "./ast.ts";
import { readQuoted } from "./strings.ts";

export interface Token extends Range {
  readonly type: "name" | "quoted-name" | "literal" | "symbol" | "end";
  readonly text: string;
  /** A literal's value. An int is not range-checked yet, because its sign is another token. */
  readonly value?: Literal;
}

const BLANK = /(?:[ \t\r\n\f]+|\/\/[^\n]*)*/y;
const STRING_PREFIX = /(?:[bB][rR]?|[rR])?(?=["'])/y;
const NAME = /[A-Za-z_]\w*/y;
const QUOTED_NAME = /`[\w./ -]+`/y;
const DOUBLE = /\d*\.\d+(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+/y;
const INTEGER = /(?:0x[\da-fA-F]+|\d+)[uU]?/y;
const SYMBOL = /&&|\|\||[=!<>]=|[-+*/%!<>?:.,()[\]{}]/y;

const KEYWORD_VALUES = new Map<string, Literal>([
  ["true", true],
  ["false", false],
  ["null", null],
]);

const CHARACTER_HINTS: Readonly<Record<string, string>> = {
  "=": "Compare with ==.",
  "&": 'Write "and" as &&.',
  "|": 'Write "or" as ||. CEL has no pipes: call a function instead, as in name.lowerAscii().',
  $: "Inside an expression, write names without $ or ${}.",
  "#": "A comment in CEL starts with //.",
};

export function readToken(source: string, from: number, keepsUnknownEscapes: boolean): Token {
  const start = from + (matchAt(BLANK, source, from)?.length ?? 0);
  if (start >= source.length) return token("end", "", start);

  const prefix = matchAt(STRING_PREFIX, source, start);
  if (prefix !== undefined) {
    const { value, end } = readQuoted(source, start, prefix, keepsUnknownEscapes);
    return token("literal", source.slice(start, end), start, value);
  }
  const name = matchAt(NAME, source, start);
  if (name !== undefined) return wordToken(name, start);
  const double = matchAt(DOUBLE, source, start);
  if (double !== undefined) return doubleToken(double, start);
  const integer = matchAt(INTEGER, source, start);
  if (integer !== undefined) return integerToken(integer, start);
  const symbol = matchAt(SYMBOL, source, start);
  if (symbol !== undefined) return token("symbol", symbol, start);
  const quotedName = matchAt(QUOTED_NAME, source, start);
  if (quotedName !== undefined) return token("quoted-name", quotedName, start);

  const character = String.fromCodePoint(source.codePointAt(start) ?? 0);
  const range = { start, end: start + character.length };
  throw syntaxError(`Unexpected character ${JSON.stringify(character)}.`, range, CHARACTER_HINTS[character]);
}

function matchAt(pattern: RegExp, source: string, position: number): string | undefined {
  pattern.lastIndex = position;
  return pattern.test(source) ? source.slice(position, pattern.lastIndex) : undefined;
}

function token(type: Token["type"], text: string, start: number, value?: Literal): Token {
  return { type, text, start, end: start + text.length, value };
}

function wordToken(word: string, start: number): Token {
  if (KEYWORD_VALUES.has(word)) return token("literal", word, start, KEYWORD_VALUES.get(word));
  return token(word === "in" ? "symbol" : "name", word, start);
}

function doubleToken(text: string, start: number): Token {
  const double = token("literal", text, start, Number(text));
  if (!Number.isFinite(double.value)) throw syntaxError("This number is too large for a double.", double);
  return double;
}

function integerToken(text: string, start: number): Token {
  if (!/u$/i.test(text)) return token("literal", text, start, BigInt(text));
  const value = BigInt(text.slice(0, -1));
  const uint = token("literal", text, start, new Uint(value));
  if (value > UINT_MAX) throw syntaxError("This number is too large for a uint.", uint);
  return uint;
}
