import { concatMap } from "../../../base/index.ts";
import type { Memo } from "../../cache/index.ts";
import { isCrd } from "../../kubernetes/index.ts";
import { containsUnknown, type RenderedComponent, type Resource } from "../../model/index.ts";
import type { ExpandedSource } from "./expanded-source.ts";

/**
 * The results of one app's sources, joined. An unchanged app gives the very same one again, so a stage that
 * starts from these does not have to visit every source.
 */
export interface ExpandedApp
  extends Omit<ExpandedSource, "lookups" | "isOverLimit" | "hasUnknowns" | "definitions"> {
  readonly renderedComponents: readonly RenderedComponent[];
  /** The definitions and the CRDs that its components produced. */
  readonly generatedDefinitions: readonly Resource[];
  /** The results that hold an unknown. */
  readonly withUnknowns: readonly ExpandedSource[];
}

/** An app with no sources has none. */
export function joinByApp(results: readonly ExpandedSource[], memo: Memo): ExpandedApp[] {
  return [...memo.groupByApp(results)].map(([app, own]) => memo.call(join, own, app));
}

function join(results: readonly ExpandedSource[], app: string): ExpandedApp {
  const components = concatMap(results, (result) => result.components);
  return {
    app,
    drafts: concatMap(results, ({ drafts }) => drafts),
    patches: concatMap(results, ({ patches }) => patches),
    components,
    renderedComponents: components.map(({ rendered }) => rendered),
    generatedDefinitions: concatMap(results, generatedDefinitions),
    fields: new Set(concatMap(results, ({ fields }) => [...fields])),
    fieldUses: concatMap(results, ({ fieldUses }) => fieldUses),
    selections: concatMap(results, ({ selections }) => selections),
    diagnostics: concatMap(results, ({ diagnostics }) => diagnostics),
    withUnknowns: results.filter(({ hasUnknowns }) => hasUnknowns),
    usesExternalState: results.some(({ usesExternalState }) => usesExternalState),
    hasOwners: results.some(({ hasOwners }) => hasOwners),
    hasOutsideEdges: results.some(({ hasOutsideEdges }) => hasOutsideEdges),
  };
}

function generatedDefinitions({ components, definitions, drafts }: ExpandedSource): readonly Resource[] {
  if (components.length === 0) return [];
  return [...definitions, ...drafts.filter((draft) => isCrd(draft.address) && !containsUnknown(draft.value))];
}
