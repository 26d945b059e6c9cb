import type { Diagnostics } from "../../../model/diagnostic.ts";
import { formatPath } from "../../../model/path.ts";
import { placeIn } from "../../../model/resource.ts";
import type { SecretPolicy } from "../../../model/settings.ts";
import { isList, isMap, type Path, type Value } from "../../../model/value.ts";
import { type Instance, inlineValues } from "./instance.ts";

const SECRET_KEY = /(?:password|secret)$|^(?:token|apikey|accesskey|secretkey)$/i;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----/;
const STAND_IN = "<set via externalsecret>";

/** Applies the `secrets` setting to inline values, by the test that the operator's webhook uses. */
export function checkInlineSecrets(instance: Instance, policy: SecretPolicy, diagnostics: Diagnostics): void {
  if (policy === "allow") return;
  for (const path of secretPaths(inlineValues(instance) ?? null, ["spec", "values", "inline"])) {
    diagnostics.add({
      severity: policy === "refuse" ? "error" : "warning",
      code: "inline-secret",
      message: `${formatPath(path)} looks like a secret. It would be on the deploy branch unencrypted, and the operator refuses such an instance.`,
      at: placeIn(instance, path, "key"),
      hint: 'Move the values to a Secret, and use "source: secretRef".',
    });
  }
}

function secretPaths(value: Value, path: Path): Path[] {
  if (isMap(value) || isList(value)) {
    return [...value.entries()].flatMap(([step, child]) => secretPaths(child, [...path, step]));
  }
  if (typeof value !== "string" || value === "" || value === STAND_IN) return [];
  return SECRET_KEY.test(String(path.at(-1))) || PRIVATE_KEY.test(value) ? [path] : [];
}
