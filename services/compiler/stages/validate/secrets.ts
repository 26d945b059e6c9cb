import type { Memo } from "../../cache/index.ts";
import type { Diagnostics } from "../../diagnostics/index.ts";
import { isKind, isSopsBlob, SECRET } from "../../kubernetes/index.ts";
import {
  describeIdentity,
  type EnvironmentSettings,
  isMap,
  placeIn,
  Unknown,
  type Value,
} from "../../model/index.ts";
import type { Draft } from "../expand/index.ts";

/** Applies the `secrets` setting, and warns where a setting cannot reach into a SOPS file. */
export function checkSecrets(
  drafts: readonly Draft[],
  environment: EnvironmentSettings,
  memo: Memo,
  diagnostics: Diagnostics,
): void {
  for (const draft of memo.filter(drafts, isSecret)) {
    if (draft.form === "encrypted") checkEncryptedNamespace(draft, environment, diagnostics);
    else if (environment.secrets !== "allow")
      checkPlaintext(draft, environment, diagnostics.forApp(draft.app));
  }
}

function isSecret({ address, form }: Draft): boolean {
  return form === "encrypted" || isKind(address, SECRET);
}

function checkPlaintext(draft: Draft, { secrets }: EnvironmentSettings, diagnostics: Diagnostics): void {
  const field = ["data", "stringData"].find((key) => holdsText(draft.value.get(key), key));
  if (field === undefined) return;
  diagnostics.add({
    severity: secrets === "refuse" ? "error" : "warning",
    code: "plaintext-secret",
    message: `${describeIdentity(draft.address)} would be on the deploy branch unencrypted, for anyone who can read the repository.`,
    at: placeIn(draft, [field], "key"),
    hint: 'Encrypt it with SOPS, or have a controller fetch it. If that is acceptable, set "secrets: allow".',
  });
}

/** A value that a cluster supplies is never on the branch. */
function holdsText(data: Value | undefined, field: string): boolean {
  const isHidden = (value: Value): boolean =>
    value instanceof Unknown || (field === "data" && isSopsBlob(value));
  return isMap(data) && [...data.values()].some((value) => value && !isHidden(value));
}

function checkEncryptedNamespace(
  draft: Draft,
  { namespace }: EnvironmentSettings,
  diagnostics: Diagnostics,
): void {
  if (namespace === undefined || draft.address.namespace !== "" || draft.address.kind !== "Secret") return;
  diagnostics.warning({
    code: "encrypted-without-namespace",
    message: `${describeIdentity(draft.address)} names no namespace, and a SOPS file is published unchanged, so the \`namespace\` setting does not apply to it.`,
    at: placeIn(draft, ["metadata"], "key"),
    hint: "Add metadata.namespace with sops, in one file for each environment.",
  });
}
