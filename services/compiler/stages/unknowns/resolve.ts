import type { Memo } from "../../cache/index.ts";
import { type Diagnostics, hasErrors } from "../../diagnostics/index.ts";
import type { CompileInput } from "../../input.ts";
import {
  includingTestReads,
  type RenderedObject,
  Unknown,
  type Wait,
  type WithheldObject,
} from "../../model/index.ts";
import type { Draft, ExpandedEnvironment } from "../expand/index.ts";
import { defer } from "./defer/defer.ts";
import { predecessors } from "./edges.ts";
import { hold } from "./hold.ts";
import { vetPartials } from "./partials.ts";
import { refuseUnfinished } from "./refuse.ts";
import { renderedObjects } from "./rendered.ts";
import { describeDraft, findUnfinished, isOfPatch, type Unfinished } from "./unfinished.ts";

export interface Resolved {
  readonly objects: readonly RenderedObject[];
  readonly withheld: readonly WithheldObject[];
  readonly waits: readonly Wait[];
}

/** Deals with each draft that holds an unknown as its `live` setting says, and gives what is left to publish. */
export function resolveLive(
  drafts: readonly Draft[],
  expanded: ExpandedEnvironment,
  input: CompileInput,
  memo: Memo,
  diagnostics: Diagnostics,
): Resolved {
  const all = findUnfinished(drafts, expanded.apps, memo);
  const unfinished = all.filter(({ cause }) => !cause.failed && !cause.pending);
  const unexplained = all.find(({ cause }) => cause.failed || cause.pending);
  if (unexplained && !hasErrors(diagnostics.all)) {
    throw new Error(`${describeDraft(unexplained.draft)} could not be computed, and nothing said why.`);
  }
  const under = (policy: Draft["live"]): Unfinished[] =>
    unfinished.filter(({ draft }) => draft.live === policy);
  refuseUnfinished(under("error"), expanded, diagnostics);
  const waiting = new Set(all.map(({ draft }) => draft));
  const ofPatches = memo.filter(drafts, isOfPatch);
  const partials = ofPatches.filter((draft) => draft.form === "partial" && draft.key && !waiting.has(draft));
  const vetted = vetPartials(partials, expanded, input, diagnostics);
  const causes = [...under("error"), ...under("hold")].map(({ cause }) => cause);
  const waits = includingTestReads(Unknown.merge([...causes, new Unknown(vetted.waits)]).waits);
  if (hasErrors(diagnostics.all)) return { objects: [], withheld: [], waits };

  const before = predecessors(ofPatches, expanded.inventory);
  const held = hold(
    [...unfinished, ...vetted.held],
    drafts,
    before,
    input,
    expanded.library.schemas,
    diagnostics,
  );
  const deferred = defer(under("defer"), expanded, input, diagnostics);
  const replacements = new Map([...vetted.replacements, ...held.replacements, ...deferred.replacements]);
  return {
    objects: renderedObjects(drafts, expanded.apps, replacements, before, memo),
    withheld: [...held.withheld, ...deferred.withheld],
    waits,
  };
}
