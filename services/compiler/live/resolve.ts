import { Dependencies } from "../assemble/dependencies.ts";
import { type Diagnostics, hasErrors } from "../model/diagnostic.ts";
import { identityKey } from "../model/identity.ts";
import type { CompileInput } from "../model/input.ts";
import type { RenderedObject, WithheldObject } from "../model/render.ts";
import { Unknown, type Wait } from "../model/unknown.ts";
import type { ExpandedEnvironment } from "../world/expand-environment.ts";
import type { Draft, NodeGroup } from "../world/outcome.ts";
import { defer } from "./defer/defer.ts";
import { hold } from "./hold.ts";
import { refuseUnfinished } from "./refuse.ts";
import { describeDraft, findUnfinished, type Unfinished } from "./unfinished.ts";

export interface Resolved {
  readonly objects: readonly RenderedObject[];
  readonly withheld: readonly WithheldObject[];
  readonly waits: readonly Wait[];
}

const NO_KEYS: readonly string[] = [];

/** Deals with each draft that holds an unknown as its `live` setting says, and gives what is left to publish. */
export function resolveLive(
  drafts: readonly Draft[],
  expanded: ExpandedEnvironment,
  input: CompileInput,
  diagnostics: Diagnostics,
): Resolved {
  const all = findUnfinished(drafts, expanded.outcomes);
  const unfinished = all.filter(({ cause }) => !cause.failed && !cause.pending);
  const unexplained = all.find(({ cause }) => cause.failed || cause.pending);
  if (unexplained && !hasErrors(diagnostics.all)) {
    throw new Error(`${describeDraft(unexplained.draft)} could not be computed, and nothing said why.`);
  }
  const under = (policy: Draft["live"]): Unfinished[] =>
    unfinished.filter(({ draft }) => draft.live === policy);
  refuseUnfinished(under("error"), expanded, diagnostics);
  const { waits } = Unknown.merge([...under("error"), ...under("hold")].map(({ cause }) => cause));
  if (hasErrors(diagnostics.all)) return { objects: [], withheld: [], waits };

  const before = predecessors(drafts, new Dependencies(expanded.inventory));
  const held = hold(unfinished, drafts, before, input.previous, diagnostics);
  const deferred = defer(under("defer"), expanded, input, diagnostics);
  const replacements = new Map([...held.replacements, ...deferred.replacements]);
  return {
    objects: rendered(drafts, replacements, before),
    withheld: [...held.withheld, ...deferred.withheld],
    waits,
  };
}

/** Edges name drafts as they were produced, and some have been patched since. */
function predecessors(
  drafts: readonly Draft[],
  dependencies: Dependencies,
): (draft: Draft) => readonly Draft[] {
  const current = new Map(drafts.filter((draft) => draft.amends).map((draft) => [draft.amends, draft]));
  const lists = new Map<NodeGroup | undefined, readonly Draft[]>();
  return ({ group }) => {
    if (current.size === 0) return dependencies.before(group);
    const list = lists.get(group) ?? dependencies.before(group).map((draft) => current.get(draft) ?? draft);
    lists.set(group, list);
    return list;
  };
}

function rendered(
  drafts: readonly Draft[],
  replacements: ReadonlyMap<Draft, readonly Draft[]>,
  before: (draft: Draft) => readonly Draft[],
): RenderedObject[] {
  const published = (draft: Draft): readonly Draft[] => replacements.get(draft) ?? [draft];
  const keyLists = new Map<readonly Draft[], readonly string[]>();
  function keysBefore(draft: Draft): readonly string[] {
    const earlier = before(draft);
    if (earlier.length === 0) return NO_KEYS;
    const keys = keyLists.get(earlier) ?? [
      ...new Set(earlier.flatMap(published).map(({ address }) => identityKey(address))),
    ];
    keyLists.set(earlier, keys);
    return keys;
  }

  const objects = new Map<Draft, RenderedObject>();
  for (const draft of drafts) {
    for (const object of published(draft)) {
      let dependsOn = keysBefore(draft);
      if (object.form === "residual") {
        // A residual Graph stands for several drafts, and comes after all that any of them came after.
        const merged = new Set([...(objects.get(object)?.dependsOn ?? []), ...dependsOn]);
        dependsOn = [...merged].filter((key) => key !== identityKey(object.address));
      }
      objects.set(object, asRendered(object, dependsOn));
    }
  }
  return [...objects.values()];
}

function asRendered(draft: Draft, dependsOn: readonly string[]): RenderedObject {
  const { app, address, form, component, node, value, origin, readyWhen, encryptedFile } = draft;
  return {
    app,
    address,
    form,
    component,
    node,
    manifest: value,
    origin,
    dependsOn,
    readyWhen,
    encryptedFile,
  };
}
