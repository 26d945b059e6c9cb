/** The end of a command's `--help`. Each command line is given without the program's name. */
export function examples(...commandLines: readonly string[]): string {
  const heading = commandLines.length === 1 ? "Example" : "Examples";
  return `\n${heading}:${commandLines.map((line) => `\n  preapply ${line}`).join("")}`;
}
