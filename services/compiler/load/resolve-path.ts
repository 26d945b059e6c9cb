import { posix } from "node:path";
import type { Diagnostics } from "../model/diagnostic.ts";
import { fillPlaceholders, type PathSetting, type Placeholders } from "../model/settings.ts";
import type { Listing } from "./listing.ts";

export function fillPath({ pattern }: PathSetting, placeholders: Placeholders): string {
  const filled = fillPlaceholders(pattern, placeholders);
  // `{app}` is empty for an app at the root.
  return pattern.startsWith("{app}/") ? posix.normalize(`./${filled}`) : filled;
}

/** The files and folders that a setting names. Only a path with a placeholder may name none. */
export function resolvePath(
  setting: PathSetting,
  placeholders: Placeholders,
  listing: Listing,
  diagnostics: Diagnostics,
): string[] {
  const pattern = fillPath(setting, placeholders);
  const matches = listing.match({ ...setting, pattern });
  if (matches.length === 0 && pattern === setting.pattern) {
    diagnostics.error({
      code: "missing-path",
      message: `There is no file at or below "${pattern || "."}".`,
      at: setting.place,
      hint: setting.place
        ? "Correct the path, which starts from preapply.yaml's folder, or remove it. Git keeps no empty folders."
        : "Check the path on the command line.",
    });
  }
  return matches;
}
