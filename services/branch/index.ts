export {
  describeSince,
  type HeldSince,
  heldTrailers,
  type PinnedApp,
  pinnedTrailers,
  readHeldTrailers,
  readPinnedTrailers,
  readSourceTrailer,
  SOURCE_TRAILER,
} from "./commit-message.ts";
export {
  decideGates,
  type EarlierEnvironment,
  type GateDecision,
  type GateFacts,
  isGated,
  type PastPublication,
} from "./gates/decide.ts";
export { failureOf, healthySince } from "./gates/health.ts";
export { describeGateWait, type GateWait } from "./gates/wait.ts";
export { allows, CONSENT_KEY, namesObject, parseConsents, unspentConsents } from "./guard/consent.ts";
export { type GuardedDeletion, type GuardedPublication, guardDeletions } from "./guard/guard.ts";
export { protectedKinds } from "./guard/protected.ts";
export { consentLine, reportRefusals } from "./guard/refusals.ts";
export {
  deletionPolicy,
  FLUX_KUSTOMIZATION,
  FLUX_NAMESPACE,
  FLUX_TIMING,
  SOPS_SECRET,
} from "./layout/flux.ts";
export { topFolder } from "./layout/folders.ts";
export { layOut, layOutFolders } from "./layout/lay-out.ts";
export { type FileChanges, mayHoldManifests, planUpdate } from "./layout/plan-update.ts";
export {
  type BranchPublication,
  manifestsIn,
  ownedPaths,
  readPublication,
} from "./layout/read-publication.ts";
export { previewEnvironment, previewNamespaces } from "./preview/environment.ts";
export { filterPreview } from "./preview/filter.ts";
export type { PlannedUpdate, PublicationPlan } from "./publication-plan.ts";
export { describeArrivals } from "./report/arrivals.ts";
export {
  liveValuesPath,
  RECORDED_FILE,
  REPORT_FILES,
  readReport,
  type UnreadableReport,
  writeReport,
} from "./report/files.ts";
export { type DeployHistory, oneLine, type Rollouts, withHealth } from "./report/health.ts";
export {
  type AppHealth,
  EMPTY_REPORT,
  type Health,
  REPORT_PREFIX,
  type Report,
  reportRef,
  type Verdict,
  verdictOn,
  withVerdict,
} from "./report/report.ts";
