import { lazy } from "../../../base/index.ts";
import { type Diagnostic, fileOf } from "../../diagnostics/index.ts";
import type { CompileInput } from "../../input.ts";

/**
 * Gives the app that a diagnostic is about: the one that was being rendered, or else the one whose file it
 * points at. A mistake in the settings, the library or a shared values file may be no single app's.
 */
export function appOfDiagnostic({ apps }: CompileInput): (diagnostic: Diagnostic) => string | undefined {
  const owners = lazy(() => ownersByPath(apps));
  return (diagnostic) => {
    const file = fileOf(diagnostic);
    return diagnostic.app ?? (file && owners().get(file.path));
  };
}

function ownersByPath(apps: CompileInput["apps"]): Map<string, string | undefined> {
  const owners = new Map<string, string | undefined>();
  for (const { name, sources, knot8File, values } of apps) {
    const ownValues = values.filter(({ shared }) => !shared).map(({ file }) => file);
    for (const { path } of [...sources, ...ownValues, ...(knot8File ? [knot8File] : [])]) {
      owners.set(path, owners.has(path) && owners.get(path) !== name ? undefined : name);
    }
  }
  return owners;
}
