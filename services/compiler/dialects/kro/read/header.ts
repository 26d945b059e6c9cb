import { API_VERSION } from "../graph.ts";
import type { Source } from "./source.ts";

/** Checks the outside of a Graph or a definition. Gives false if there is no `spec` to read. */
export function checkHeader(specKeys: readonly string[], source: Source): boolean {
  if (source.get(["apiVersion"]) !== API_VERSION) {
    source.diagnostics.error({
      code: "unsupported-version",
      message: `A ${source.api} exists only in ${API_VERSION}.`,
      at: source.at(["apiVersion"]),
      hint: `Write "apiVersion: ${API_VERSION}".`,
    });
  }
  source.checkKeys([], ["apiVersion", "kind", "metadata", "spec", "status"]);
  source.checkKeys(["spec"], specKeys);
  return source.map(["spec"]) !== undefined;
}
