import { parseQuantity } from "../../cel/index.ts";
import { DNS_LABEL, PORT_NAME, type Syntax } from "./syntax.ts";

export interface Format extends Syntax {
  /** What a string of this format is: "valid base64". */
  readonly noun: string;
}

const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;
const TIME = /^(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:.\d+)?(?:z|[+-]\d\d:\d\d)$/i;
const UUID = /^[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}$/i;

function isBase64(text: string): boolean {
  // Go's decoder skips line breaks, so wrapped text is fine.
  const unwrapped = text.replace(/[\r\n]/g, "");
  return unwrapped.length % 4 === 0 && BASE64.test(unwrapped);
}

function isDate(text: string): boolean {
  if (!/^\d{4}-\d\d-\d\d$/.test(text)) return false;
  const date = new Date(text);
  return !Number.isNaN(date.getTime()) && date.toISOString().startsWith(text);
}

function isDateTime(text: string): boolean {
  return isDate(text.slice(0, 10)) && /t/i.test(text.charAt(10)) && TIME.test(text.slice(11));
}

const DATE_TIME: Format = { test: isDateTime, noun: "a time", advice: "Write it as 2026-01-02T03:04:05Z." };

/** The string formats that we check. Any other passes. */
export const FORMATS: ReadonlyMap<string, Format> = new Map([
  [
    "byte",
    {
      test: isBase64,
      noun: "valid base64",
      advice: "Encode it with padding. A Secret takes plain text under stringData.",
    },
  ],
  ["date", { test: isDate, noun: "a date", advice: "Write it as 2026-01-02." }],
  ["date-time", DATE_TIME],
  ["datetime", DATE_TIME],
  [
    "uuid",
    {
      test: (text) => UUID.test(text),
      noun: "a UUID",
      advice: "Write 32 hexadecimal digits, grouped 8-4-4-4-12.",
    },
  ],
  ["dns-label", { ...DNS_LABEL, noun: "a valid name" }],
  ["port-name", { ...PORT_NAME, noun: "a valid port name" }],
  [
    "quantity",
    {
      test: (text) => parseQuantity(text.trim()) !== undefined,
      noun: "a quantity",
      advice: "Write a number with an optional suffix, such as 500m, 2, 128Mi or 1G.",
    },
  ],
]);
