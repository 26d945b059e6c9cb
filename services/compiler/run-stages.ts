import { concatMap } from "../base/index.ts";
import type { Memo } from "./cache/index.ts";
import { type Diagnostic, Diagnostics, hasErrors } from "./diagnostics/index.ts";
import { checkNamespacesForFlux, sortByKind } from "./gitops/index.ts";
import type { CompileInput } from "./input.ts";
import { identityKey, isPublishedPlace, type OnProgress, type Resource } from "./model/index.ts";
import type { Compilation, PendingRender } from "./render.ts";
import { admitRendered } from "./stages/admit/index.ts";
import { foldPatches, reportCycles, withoutConsumedOwners } from "./stages/assemble/index.ts";
import {
  type Draft,
  type ExpandedEnvironment,
  type ExpansionCache,
  expandAndFinalize,
  recordsOf,
} from "./stages/expand/index.ts";
import { usesBetweenApps } from "./stages/hold/index.ts";
import { orderObjects, statedOrder, withFinalOrder } from "./stages/order/index.ts";
import { resolveLive } from "./stages/unknowns/index.ts";
import {
  checkForConsumer,
  checkNativeReferences,
  checkSecrets,
  noteSpentConsents,
  noteUnknownVersion,
  reportDuplicates,
  validateObjects,
  warnOfStaleRecords,
} from "./stages/validate/index.ts";

/** One run of the stages, before its diagnostics are reported. */
export interface StagesResult {
  readonly render: Omit<Compilation, "diagnostics" | "held" | "heldSources">;
  readonly expanded: ExpandedEnvironment;
  readonly hasFailed: boolean;
  readonly diagnostics: readonly Diagnostic[];
  /** Those of the stages after validation, which do little if there is an error already. */
  readonly lateDiagnostics: readonly Diagnostic[];
  /** Wherever a secret could stand, so that no message repeats one. */
  resources(): Resource[];
}

export function runStages(
  input: CompileInput,
  expansions: ExpansionCache,
  memo: Memo,
  onProgress: OnProgress,
): StagesResult | PendingRender {
  const diagnostics = Diagnostics.under(input.environment);
  diagnostics.addAll(input.diagnostics ?? []);
  const { expanded, finalizations } = expandAndFinalize(input, expansions, memo, diagnostics, onProgress);
  const requests = [...finalizations.values()].flatMap((finalization) => finalization.requests ?? []);
  if (requests.length > 0) return { requests };

  onProgress("validating");
  const drafts = withoutFlattened(assemble(expanded, input, diagnostics), input);
  validate(drafts, expanded, input, memo, diagnostics);
  const earlyCount = diagnostics.all.length;

  const { objects, withheld, waits } = resolveLive(drafts, expanded, input, memo, diagnostics);
  const sorted = sortByKind(withFinalOrder(objects, finalizations), memo);
  checkNativeReferences(
    sorted,
    memo,
    diagnostics,
    withheld.map(({ draft }) => draft.value),
  );
  checkForConsumer(sorted, input.environment.ordering, memo, diagnostics);
  onProgress("ordering");
  const dependsOn = statedOrder(input, diagnostics);
  const ordered = orderObjects(sorted, input.environment, dependsOn, memo, diagnostics, input.previous);
  const { apps, library, observed } = expanded;
  const recorded = observed.objects;
  const applying = { objects: ordered, withheld, recorded, schemas: library.schemas };
  const isJudged =
    !input.skipsAdmission && !hasErrors(diagnostics.all) && admitRendered(applying, input, memo, diagnostics);

  const hasFailed = hasErrors(diagnostics.all);
  const records = recordsOf(finalizations);
  const render = {
    environment: input.environment,
    apps: input.apps.map(({ name }) => name),
    dependsOn,
    objects: hasFailed ? [] : ordered,
    recorded,
    withheld,
    uses: input.environment.onError === "hold" ? usesBetweenApps(expanded) : new Map(),
    waits: [...waits, ...[...finalizations.values()].flatMap((finalization) => finalization.waits ?? [])],
    components: concatMap(apps, ({ renderedComponents }) => renderedComponents),
    fields: new Map(apps.map(({ app, fieldUses }) => [app, fieldUses])),
    schemas: library.schemas,
    instanceKinds: library.instanceKinds,
    selections: concatMap(apps, ({ selections }) => selections),
    records,
    filesRead: input.filesRead ?? [],
    usesExternalState:
      isJudged ||
      apps.some(({ usesExternalState, patches }) => usesExternalState || patches.length > 0) ||
      withheld.length + input.environment.allowDelete.length > 0 ||
      records.size + (input.previous?.records.size ?? 0) > 0,
  };
  // Nobody can act on a warning about a published file.
  const isOfSources = ({ severity, at }: Diagnostic): boolean =>
    severity === "error" || !isPublishedPlace(at);
  return {
    render,
    expanded,
    hasFailed,
    diagnostics: diagnostics.all.filter(isOfSources),
    lateDiagnostics: diagnostics.all.slice(earlyCount),
    resources: () => everyResource(expanded, drafts),
  };
}

function assemble(expanded: ExpandedEnvironment, input: CompileInput, diagnostics: Diagnostics): Draft[] {
  const { apps, inventory, library } = expanded;
  reportCycles(expanded, diagnostics);
  const drafts = foldPatches(apps, inventory, library.schemas, input.environment.live, diagnostics);
  if (!apps.some(({ hasOwners }) => hasOwners)) return drafts;
  return drafts.map((draft) => withoutConsumedOwners(draft, inventory, library.schemas, diagnostics));
}

function withoutFlattened(drafts: Draft[], { flattened }: CompileInput): Draft[] {
  return flattened ? drafts.filter(({ address }) => !flattened.has(identityKey(address))) : drafts;
}

function validate(
  drafts: readonly Draft[],
  expanded: ExpandedEnvironment,
  input: CompileInput,
  memo: Memo,
  diagnostics: Diagnostics,
): void {
  if (drafts.length > input.limits.objects) {
    diagnostics.error({
      code: "limit-exceeded",
      message: `This environment has ${drafts.length} objects, past the limit of ${input.limits.objects} (objects).`,
      hint: "Split it into several environments, or ask whoever runs preapply to raise the limit.",
    });
    return;
  }
  const declared = new Map(input.apps.map(({ name }) => [name, new Set<string>()]));
  for (const { app, fields } of expanded.apps) declared.set(app, fields);
  expanded.values.reportUnused(declared, diagnostics);
  reportDuplicates(expanded.inventory, diagnostics);
  const components = concatMap(expanded.apps, (app) => app.components);
  // What a held app has published stays, even if today's settings would refuse it.
  const heldApps = new Set(input.apps.filter(({ isHeld }) => isHeld).map(({ name }) => name));
  const rendered = heldApps.size > 0 ? drafts.filter(({ app }) => !heldApps.has(app)) : drafts;
  validateObjects(rendered, expanded.library.schemas, components, input.environment, memo, diagnostics);
  noteUnknownVersion(input.environment, diagnostics);
  if (input.environment.ordering === "flux")
    checkNamespacesForFlux(rendered, expanded.library.schemas, diagnostics);
  checkSecrets(rendered, input.environment, memo, diagnostics);
  warnOfStaleRecords(rendered, expanded.observed, expanded.library.schemas, diagnostics);
  noteSpentConsents(input, diagnostics);
}

function everyResource(
  { sources, definitions, observed, results }: ExpandedEnvironment,
  drafts: readonly Draft[],
): Resource[] {
  const components = concatMap(results, (result) => result.components);
  return [...sources.map(({ object }) => object), ...definitions, ...observed.all, ...components, ...drafts];
}
