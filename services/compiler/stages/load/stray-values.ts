import { Diagnostics } from "../../diagnostics/index.ts";
import {
  type EnvironmentSettings,
  type InputFile,
  isMap,
  PROJECT_FILE,
  wholeFile,
} from "../../model/index.ts";
import { readYamlFile } from "../../yaml/index.ts";
import type { FoundApp } from "./find-apps.ts";
import type { Listing } from "./listing.ts";
import { fillPath } from "./resolve-path.ts";

/** The files that a `values` setting would name if `{env}` were anything at all, or `.yaml` were `.yml`. */
export function findStrayValues(
  environment: EnvironmentSettings,
  apps: readonly FoundApp[],
  listing: Listing,
): string[] {
  const patterns = apps.flatMap(({ name, folder }) =>
    environment.values.map((setting) => fillPath(setting, { env: "{env}", name, app: folder })),
  );
  const lookalikes = [...new Set(patterns)].flatMap((pattern) => filesNamedLike(pattern, listing));
  return [...new Set(lookalikes)].filter((path) => path !== PROJECT_FILE).sort();
}

function filesNamedLike(pattern: string, listing: Listing): string[] {
  if (!pattern.includes("{env}")) return [];
  const start = pattern.slice(0, pattern.indexOf("{env}"));
  const candidates = listing
    .below(start.slice(0, Math.max(0, start.lastIndexOf("/"))))
    .filter(({ path, type }) => type === "file" && path.startsWith(start));
  // There is a pattern for each app, and most have no such file, so this saves compiling it.
  if (candidates.length === 0) return [];
  const literals = pattern.split("{env}").map((text) => text.replace(/[^\w/]/g, "\\$&"));
  const withAnyName = literals.join("[^/.][^/]*");
  const withEitherEnding = withAnyName.replace(/\\\.ya?ml$/, "\\.ya?ml");
  const shape = new RegExp(`^${withEitherEnding}$`);
  return candidates.map(({ path }) => path).filter((path) => shape.test(path));
}

/** Warns about a file that `findStrayValues` found, unless it holds objects. Says whether it warned. */
export function warnIfStrayValues(
  file: InputFile,
  environments: readonly string[],
  diagnostics: Diagnostics,
): boolean {
  const [first] = readYamlFile(file, new Diagnostics(), { keysAsText: true });
  if (!first || !isMap(first.value) || first.value.has("kind") || first.value.has("apiVersion")) return false;
  diagnostics.warning({
    code: "unused-values-file",
    message: `"${file.path}" is named like a values file, but matches no environment, so its values are never used.`,
    at: wholeFile(file.path),
    hint: `Rename it to fit the \`values\` setting and one of ${environments.join(", ")}, or add it to \`exclude\`.`,
  });
  return true;
}
