import { lazy } from "../../../base/index.ts";
import type { Diagnostics } from "../../diagnostics/index.ts";
import { addressOf, deleteIn, type Resource, type ValueMap } from "../../model/index.ts";
import { cautionOf, findApi, refusalOf } from "./built-in/availability.ts";
import { mistakenKind } from "./built-in/mistaken-kind.ts";
import { builtInType } from "./built-in/types.ts";
import { CompiledSchema } from "./compiled-schema.ts";
import { withDefaults } from "./defaults.ts";
import type { KindSchema } from "./kind.ts";
import { checkDropped } from "./validation/dropped.ts";
import { KIND_CHECKS, WHOLE_KIND_CHECKS } from "./validation/kinds.ts";
import { checkMetadata, nameSyntaxOf } from "./validation/metadata.ts";
import { allowingForNewer, isPastSchemas } from "./validation/opt-out.ts";
import { findViolations, type SoundValues, type ValidationMode } from "./validation/validate.ts";
import { reportViolations, type Violation } from "./validation/violation.ts";

interface ValidationOptions {
  /** The object is a patch, so it may lack any field but its name. */
  readonly partial?: boolean;
  /** The cluster's minor release, if it is stated. */
  readonly kubernetes?: number;
  /** The caller keeps the object whatever is found, so `severity` may lower what opting out would skip. */
  readonly isKept?: boolean;
  /** Pass the same one for objects that may share parts. */
  readonly sound?: SoundValues;
}

/** Reports what the API server would refuse under strict server-side apply. Unknowns pass. */
export function validateObject(
  object: Resource,
  kind: KindSchema | undefined,
  diagnostics: Diagnostics,
  options: ValidationOptions = {},
): void {
  const manifest = object.value;
  const { kubernetes, isKept } = options;
  const violations = kind ? checkKnownKind(manifest, kind, options) : checkUnknownKind(manifest, kubernetes);
  checkMetadata(manifest, nameSyntaxOf(manifest, kind), violations);
  if (kind?.builtIn) checkApi(kind, kubernetes, violations);
  const found = kind ? allowingForNewer(violations, kind, kubernetes) : violations;
  reportViolations(object, isKept ? found.map(asWaivable) : found, diagnostics);
}

/** The metadata decides the object's path on the deploy branch. */
function asWaivable(violation: Violation): Violation {
  return violation.path[0] === "metadata" ? violation : { ...violation, isWaivable: true };
}

function checkApi(
  { apiVersion, kind }: KindSchema,
  kubernetes: number | undefined,
  violations: Violation[],
): void {
  const api = findApi(apiVersion, kind, kubernetes);
  const violation = api && (refusalOf(api, kubernetes) ?? cautionOf(api, kubernetes));
  if (violation) violations.push(violation);
}

/**
 * The only checks for an object that opts out of validation. Its name and namespace must still be valid,
 * because they decide its path on the deploy branch.
 */
export function validateMetadata(
  object: Resource,
  kind: KindSchema | undefined,
  diagnostics: Diagnostics,
): void {
  const violations = checkMetadataShape(object.value);
  checkMetadata(object.value, nameSyntaxOf(object.value, kind), violations);
  reportViolations(object, violations, diagnostics);
}

function checkKnownKind(
  manifest: ValueMap,
  known: KindSchema,
  { partial, kubernetes, sound }: ValidationOptions,
): Violation[] {
  const { kind, builtIn, schema, compiled } = known;
  const violations = checkAgainst(
    builtIn || partial ? manifest : withDefaults(manifest, compiled),
    compiled,
    partial ? "partial" : "whole",
    sound,
  );
  if (builtIn) KIND_CHECKS.get(kind)?.(manifest, violations);
  if (partial || violations.some((each) => !isPastSchemas(each, known, kubernetes))) return violations;
  if (builtIn) WHOLE_KIND_CHECKS.get(kind)?.(manifest, violations);
  else checkDropped(withoutStatus(manifest), schema, [], violations);
  return violations;
}

function withoutStatus(manifest: ValueMap): ValueMap {
  return deleteIn(manifest, ["status"]);
}

/** The server discards the status of an applied object, once it has checked its fields and types. */
function checkAgainst(
  manifest: ValueMap,
  schema: CompiledSchema,
  mode: ValidationMode,
  sound: SoundValues | undefined,
): Violation[] {
  const status = manifest.get("status");
  const statusSchema = status ? schema.field("status") : undefined;
  if (!status || !statusSchema || schema.required.includes("status")) {
    return findViolations(manifest, schema, mode, [], sound);
  }
  return [
    ...findViolations(withoutStatus(manifest), schema, mode, [], sound),
    ...findViolations(status, statusSchema, "shape", ["status"]),
  ];
}

const objectMeta = lazy(() => new CompiledSchema(builtInType("meta.v1.ObjectMeta")));

function checkMetadataShape(manifest: ValueMap): Violation[] {
  const metadata = manifest.get("metadata") ?? null;
  if (metadata === null) return [];
  return findViolations(metadata, objectMeta(), "partial", ["metadata"]);
}

function checkUnknownKind(manifest: ValueMap, kubernetes: number | undefined): Violation[] {
  const violations = checkMetadataShape(manifest);
  const { apiVersion, kind } = addressOf(manifest);
  const mistake = apiVersion && kind ? mistakenKind(apiVersion, kind, kubernetes) : undefined;
  if (mistake) return [mistake, ...violations];
  const api = findApi(apiVersion, kind, kubernetes);
  const caution = api && cautionOf(api, kubernetes);
  if (!caution) return violations;
  return [
    {
      ...caution,
      hint: `${caution.hint} There is no schema for this version, so its fields are not checked.`,
    },
    ...violations,
  ];
}
