import { type Needle, SHORTEST_NEEDLE } from "./needles.ts";

/** What stands in for a secret. */
export const HIDDEN = "<hidden>";

const BEFORE_VALUE = /(?:^|["'`=:\n]|: )$/;
const AFTER_VALUE = /^(?:$|["'`@;&\r\n])/;
const BASE64_CHARACTER = /[A-Za-z\d+/=]/;

/** Removes known texts from any other, in time that does not grow with their number. */
export class Redactor {
  readonly #byStart = new Map<string, Needle[]>();
  readonly #isPublic: (text: string) => boolean;

  constructor(needles: Iterable<Needle>, isPublic: (text: string) => boolean) {
    this.#isPublic = isPublic;
    for (const needle of needles) {
      const start = needle.text.slice(0, SHORTEST_NEEDLE);
      const others = this.#byStart.get(start);
      if (others) others.push(needle);
      else this.#byStart.set(start, [needle]);
    }
  }

  /** The result has as many lines as `text`, so that a diff of the real lines can show the redacted ones. */
  redact(text: string): string {
    if (this.#byStart.size === 0) return text;
    let result = "";
    let copied = 0;
    for (const [start, end] of this.#find(text)) {
      result += text.slice(copied, start) + hideLines(text.slice(start, end));
      copied = end;
    }
    return result + text.slice(copied);
  }

  /** Ranges in order, with those that overlap merged. */
  #find(text: string): [number, number][] {
    const ranges: [number, number][] = [];
    for (let index = 0; index + SHORTEST_NEEDLE <= text.length; index++) {
      for (const needle of this.#byStart.get(text.slice(index, index + SHORTEST_NEEDLE)) ?? []) {
        const range = rangeOf(needle, text, index);
        if (range && !this.#isPublic(needle.plain)) addRange(ranges, range);
      }
    }
    return ranges;
  }
}

export function hideLines(text: string): string {
  return text.replace(/[^\n]+/g, HIDDEN);
}

function rangeOf(needle: Needle, text: string, index: number): [number, number] | undefined {
  if (!text.startsWith(needle.text, index)) return undefined;
  let start = index;
  let end = index + needle.text.length;
  if (needle.match === "as-value") {
    const before = text.slice(Math.max(0, start - 2), start);
    if (!BEFORE_VALUE.test(before) || !AFTER_VALUE.test(text.charAt(end))) return undefined;
  }
  if (needle.match === "in-base64") {
    while (BASE64_CHARACTER.test(text.charAt(start - 1)) && text.charAt(start - 1) !== "=") start--;
    while (BASE64_CHARACTER.test(text.charAt(end))) end++;
  }
  return [start, end];
}

function addRange(ranges: [number, number][], range: [number, number]): void {
  let [start, end] = range;
  for (let last = ranges.at(-1); last && last[1] >= start; last = ranges.at(-1)) {
    ranges.pop();
    start = Math.min(start, last[0]);
    end = Math.max(end, last[1]);
  }
  ranges.push([start, end]);
}
