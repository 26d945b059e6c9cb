import type { Range, Splice } from "../splice.ts";

/** Parses a text so that parts of it can be read and replaced. Each function may throw a `FieldError`. */
export type Lens = (source: string) => OpenText;

export interface LensStep {
  readonly lens: Lens;
  /** The pointer's tokens up to the next lens, still escaped. */
  readonly path: readonly string[];
}

export interface OpenText {
  locate(path: readonly string[]): Slot;
  /** Whether `edited` parses, holds each change, and otherwise means what the source did. */
  holds(edited: string, changes: readonly Change[]): boolean;
}

/** A part of a text that a pointer reaches. */
export interface Slot extends Range {
  /** Tells apart, and orders, the slots that share a range because they are all empty. */
  readonly rank?: number;
  readonly value: string;
  /** Ways to write another value, best first. It is partial if an inner lens made it from the old one. */
  spellings(value: string, isPartial?: boolean): readonly Splice[];
}

export interface Change {
  readonly slot: Slot;
  readonly value: string;
  readonly isPartial: boolean;
}

/** A slot whose text is its value. */
export function verbatimSlot(source: string, start: number, end: number): Slot {
  return { start, end, value: source.slice(start, end), spellings: (text) => [{ start, end, text }] };
}

/** A slot whose every spelling replaces its whole range. */
export function wholeSlot({ start, end }: Range, value: string, spell: (value: string) => string[]): Slot {
  return { start, end, value, spellings: (next) => spell(next).map((text) => ({ start, end, text })) };
}
