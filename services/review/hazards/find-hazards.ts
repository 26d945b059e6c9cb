import type { Comparison } from "../diff/describe.ts";
import type { Match } from "../diff/match.ts";
import { compareHazards } from "../groups.ts";
import type { Hazard, ReviewDiagnostic } from "../model.ts";
import { deletionHazards, guardHazards, pruneGuardHazards } from "./deletions.ts";
import {
  diagnosticHazards,
  ownerHazards,
  refHazards,
  settingsHazards,
  withheldHazards,
} from "./environment.ts";
import type { ObjectRule } from "./hazard.ts";
import { claimHazards, crdVersionHazards, immutableHazards } from "./immutable.ts";
import { rbacHazards } from "./rbac.ts";
import {
  autoscalerHazards,
  droppedReplicasHazards,
  jobHazards,
  loadBalancerHazards,
  replicaHazards,
  restartHazards,
  staleConfigurationHazards,
} from "./workloads.ts";

const OBJECT_RULES: readonly ObjectRule[] = [
  immutableHazards,
  claimHazards,
  crdVersionHazards,
  deletionHazards,
  pruneGuardHazards,
  rbacHazards,
  replicaHazards,
  droppedReplicasHazards,
  autoscalerHazards,
  jobHazards,
  loadBalancerHazards,
  restartHazards,
  staleConfigurationHazards,
];

/** The gravest first. */
export function findHazards(
  matches: readonly Match[],
  diagnostics: readonly ReviewDiagnostic[],
  comparison: Comparison,
  consents: readonly string[],
): Hazard[] {
  const changes = matches.filter(({ action }) => action !== "reordered");
  const guarded = guardHazards(changes, comparison, consents);
  const said = new Set(guarded.map(statementOf));
  const found = OBJECT_RULES.flatMap((rule) => changes.flatMap((match) => rule(match, comparison)));
  const hazards = [
    ...guarded,
    ...found.filter((hazard) => !said.has(statementOf(hazard))),
    ...diagnosticHazards(diagnostics, comparison.head),
    ...settingsHazards(comparison),
    ...ownerHazards(comparison),
    ...withheldHazards(comparison),
    ...refHazards(comparison),
  ];
  return hazards
    .sort(compareHazards)
    .map((hazard) => ({ ...hazard, message: comparison.secrets.redact(hazard.message) }));
}

/** The guard already says what a protected object's deletion loses. */
function statementOf({ object, message }: Hazard): string {
  return JSON.stringify([object, message]);
}
