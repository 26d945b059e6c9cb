export { serveChild, withOwnDefaults } from "./defaults/built-in.ts";
export { asServed, hasStatus, SERVER_SET_METADATA, ServedView, servedView } from "./defaults/served.ts";
export { inCluster, kindKey, locate, nameUnknowns, scoped } from "./keys.ts";
export {
  CLAIM,
  CONFIG_MAP,
  CRD,
  INGRESS,
  isCrd,
  isKind,
  JOB,
  NAMESPACE,
  OPERATION,
  RBAC_GROUP,
  SECRET,
  SERVICE,
} from "./kinds.ts";
export { readLabelSelector } from "./label-selector.ts";
export {
  ACCEPT_PATCH_RISK,
  AFTER,
  type ControlAnnotations,
  type EnvironmentNames,
  isPassedThrough,
  readControlAnnotations,
} from "./manifests/control-annotations.ts";
export { withoutClusterState } from "./manifests/exports.ts";
export { KUSTOMIZATION_FILES, type ObjectsFile, readObjects, sourceReader } from "./manifests/objects.ts";
export { holdsSopsFile, isCiphertext, isEncrypted, isSopsBlob, isSopsText } from "./manifests/sops.ts";
export { type AppLookups, deriveForApps } from "./references/app-lookups.ts";
export { type Arrow, inPairs, onceForEachList } from "./references/arrows.ts";
export { rankByArrows } from "./references/cycles.ts";
export { dataKeysOf, hasDataKey, keysRequiredBy } from "./references/data-keys.ts";
export {
  type AppDependencies,
  type Dependencies,
  findDependencies,
  type JoinedDependencies,
  joinApps,
  startsOf,
} from "./references/dependencies.ts";
export { type NativeReference, referencesOf } from "./references/find-references.ts";
export type { DependencyLink, LinkReason } from "./references/links.ts";
export { AppMembers, type Member, membersByApp } from "./references/members.ts";
export { PodIndex, podTemplateOf } from "./references/pods.ts";
export { isBuiltInGroup, kindsDefinedBy, secretMadeFor } from "./references/provided.ts";
export { residualPatches, residualTemplates } from "./references/residual.ts";
export { admit } from "./schema/admit.ts";
export { applyMerge } from "./schema/apply-merge.ts";
export { builtInKinds, KUBERNETES_RELEASE } from "./schema/built-in/kinds.ts";
export { mistakenKind } from "./schema/built-in/mistaken-kind.ts";
export {
  builtInApis,
  kindsServedIn,
  minorOf,
  OLDEST_MINOR,
  SCHEMAS_MINOR,
} from "./schema/built-in/served.ts";
export { builtInType } from "./schema/built-in/types.ts";
export { createCatalog, type SchemaCatalog, withCrdsAmong } from "./schema/catalog.ts";
export { celTypeOf } from "./schema/cel-types.ts";
export { readTyped, readTypedScalar, untyped } from "./schema/cel-values.ts";
export { CompiledSchema } from "./schema/compiled-schema.ts";
export { kindsOfCrd } from "./schema/crd.ts";
export { withDefaults } from "./schema/defaults.ts";
export { type KindSchema, lazyKind, resourceSchema } from "./schema/kind.ts";
export { listItemKey } from "./schema/list-keys.ts";
export { ANY_SCHEMA, childSchema, isClosed, type Schema, schemaAt } from "./schema/schema.ts";
export { readSimpleSchema } from "./schema/simple-schema/read.ts";
export { validateMetadata, validateObject } from "./schema/validate-object.ts";
export { allowingForNewer, wantsValidation } from "./schema/validation/opt-out.ts";
export { describeSchema } from "./schema/validation/types.ts";
export type { SoundValues } from "./schema/validation/validate.ts";
export { findViolations } from "./schema/validation/validate.ts";
export { reportViolations } from "./schema/validation/violation.ts";
