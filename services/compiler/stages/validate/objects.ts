import { concatMap } from "../../../base/index.ts";
import type { Memo } from "../../cache/index.ts";
import { type Diagnostic, Diagnostics } from "../../diagnostics/index.ts";
import {
  type KindSchema,
  type SchemaCatalog,
  type SoundValues,
  validateMetadata,
  validateObject,
} from "../../kubernetes/index.ts";
import {
  deleteIn,
  type EnvironmentSettings,
  hookPrefix,
  NAMESPACE_PATH,
  type Ordering,
  originAt,
  placeIn,
  setIn,
  stringAt,
  withFieldOrigin,
} from "../../model/index.ts";
import { type Component, contextOf, type Draft } from "../expand/index.ts";
import { reportKindsWithoutSchema } from "./no-schema.ts";

/** The server cuts `generateName` to this, and adds five characters. */
const LONGEST_PREFIX = 58;

/** What validation found in one app's drafts. */
interface Findings {
  readonly problems: readonly Diagnostic[];
  /** The drafts that pass as far as can be told without a schema for their kind. */
  readonly unchecked: readonly Draft[];
}

/** Checks each object against its kind's schema, and reports the kinds that have none. */
export function validateObjects(
  drafts: readonly Draft[],
  schemas: SchemaCatalog,
  components: readonly Component[],
  environment: EnvironmentSettings,
  memo: Memo,
  diagnostics: Diagnostics,
): void {
  const unchecked = concatMap(memo.runsOfApp(drafts), (own) => {
    const findings = memo.call(validateApp, own, schemas, environment.ordering);
    diagnostics.addAll(findings.problems);
    return findings.unchecked;
  });
  reportKindsWithoutSchema(unchecked, schemas, components, environment, diagnostics);
}

function validateApp(drafts: readonly Draft[], schemas: SchemaCatalog, ordering: Ordering): Findings {
  const diagnostics = new Diagnostics();
  const unchecked: Draft[] = [];
  const sound: SoundValues = new Map();
  for (const written of drafts) {
    const draft = ordering === "flux" || ordering === "kpt" ? written : withGeneratedName(written);
    const { apiVersion, kind: name } = draft.address;
    if (!apiVersion || !name) continue;
    const kind = schemas.find(apiVersion, name);
    const problems = problemsOf(draft, kind, schemas, sound);
    if (draft.address.namespace === "") warnOfIgnoredNamespace(draft, diagnostics);
    if (problems.length > 0) diagnostics.forApp(draft.app).within(contextOf(draft)).addAll(problems);
    else if (draft.isValidated && !kind) unchecked.push(draft);
  }
  return { problems: diagnostics.all, unchecked };
}

function problemsOf(
  draft: Draft,
  kind: KindSchema | undefined,
  { kubernetes }: SchemaCatalog,
  sound: SoundValues,
): readonly Diagnostic[] {
  const diagnostics = new Diagnostics();
  const object = draft.form === "encrypted" ? identityOnly(draft) : draft;
  const partial = draft.form === "encrypted" || draft.form === "partial";
  if (draft.isValidated)
    validateObject(object, kind, diagnostics, { partial, kubernetes, isKept: true, sound });
  else validateMetadata(object, kind, diagnostics);
  return diagnostics.all;
}

/** Only the address of a cluster-scoped object lacks a namespace that its manifest has. */
function warnOfIgnoredNamespace(draft: Draft, diagnostics: Diagnostics): void {
  if (!stringAt(draft.value, ...NAMESPACE_PATH)) return;
  const at = placeIn(draft, NAMESPACE_PATH, "key");
  diagnostics.forApp(draft.app).add({
    // Many charts do this, and their users cannot change it.
    severity: at.document.file.build ? "note" : "warning",
    code: "namespace-ignored",
    message: `${draft.address.kind} is cluster-scoped, so the cluster ignores this namespace.`,
    at,
    hint: "Remove metadata.namespace.",
  });
}

/** A hook with no name, as the server would name it. Only Argo CD can apply one. */
function withGeneratedName(draft: Draft): Draft {
  const prefix = draft.address.name.endsWith("*") && hookPrefix(draft.value);
  if (!prefix) return draft;
  const path = ["metadata", "name"];
  const origin = withFieldOrigin(draft.origin, path, originAt(draft.origin, ["metadata", "generateName"]));
  return { ...draft, origin, value: setIn(draft.value, path, `${prefix.slice(0, LONGEST_PREFIX)}xxxxx`) };
}

/** SOPS may have turned any other field into ciphertext. */
function identityOnly({ value, origin }: Draft): Pick<Draft, "value" | "origin"> {
  const kept = new Map([...value].filter(([key]) => ["apiVersion", "kind", "metadata"].includes(key)));
  return { value: deleteIn(deleteIn(kept, ["metadata", "labels"]), ["metadata", "annotations"]), origin };
}
