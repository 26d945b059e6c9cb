import { RE2JS } from "re2js";

export function compilePattern(pattern: string): ((text: string) => boolean) | undefined {
  try {
    const regex = RE2JS.compile(pattern);
    return (text) => regex.matcher(text).find();
  } catch {
    return undefined;
  }
}
