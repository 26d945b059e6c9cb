import type { Diagnostics } from "../model/diagnostic.ts";
import { compareText, identityKey } from "../model/identity.ts";
import type { RenderedObject } from "../model/render.ts";
import type { EnvironmentSettings } from "../model/settings.ts";

/** Puts an environment's objects in apply order, with the annotations that its consumer reads. */
export function orderObjects(
  objects: readonly RenderedObject[],
  _environment: EnvironmentSettings,
  _diagnostics: Diagnostics,
): RenderedObject[] {
  return objects.toSorted((left, right) =>
    compareText(identityKey(left.address), identityKey(right.address)),
  );
}
