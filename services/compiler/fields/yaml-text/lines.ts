export function lineStart(source: string, offset: number): number {
  return offset === 0 ? 0 : source.lastIndexOf("\n", offset - 1) + 1;
}

/** Where the line's text ends, before its ending. */
export function lineEnd(source: string, offset: number): number {
  const rest = /[^\r\n]*/y;
  rest.lastIndex = offset;
  rest.test(source);
  return rest.lastIndex;
}

export function columnOf(source: string, offset: number): number {
  return offset - lineStart(source, offset);
}

/** The ending of the line at `offset`, or of the first line if that one has none. */
export function lineEnding(source: string, offset: number): string {
  const next = source.indexOf("\n", offset);
  const newline = next < 0 ? source.indexOf("\n") : next;
  return source[newline - 1] === "\r" ? "\r\n" : "\n";
}
