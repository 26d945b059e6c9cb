import type { Memo } from "../../cache/index.ts";
import { existenceUnknownsOf } from "../../dialects/dialect.ts";
import {
  containsUnknown,
  describeIdentity,
  findUnknowns,
  Unknown,
  type UnknownField,
} from "../../model/index.ts";
import { type Draft, type ExpandedApp, entriesOf, isStatusPatch } from "../expand/index.ts";

/** A draft that cannot be published as it is. */
export interface Unfinished {
  readonly draft: Draft;
  readonly fields: readonly UnknownField[];
  /** What decides whether, or how often, it exists. */
  readonly doubts: readonly Unknown[];
  /** All of the above in one. */
  readonly cause: Unknown;
  /** True if a message has already said what becomes of it. */
  readonly isReported?: boolean;
}

/** `drafts` are those of the apps, with patches folded in. */
export function findUnfinished(
  drafts: readonly Draft[],
  apps: readonly ExpandedApp[],
  memo: Memo,
): Unfinished[] {
  const doubtful = new Set(apps.flatMap(({ withUnknowns }) => withUnknowns.flatMap(entriesOf)));
  const suspects =
    doubtful.size > 0
      ? drafts.filter((draft) => isOfPatch(draft) || doubtful.has(draft))
      : memo.filter(drafts, isOfPatch);
  return suspects.flatMap((draft) => asUnfinished(draft) ?? []);
}

/** Whether it is a patch, or has one merged in. */
export function isOfPatch({ amends, form }: Draft): boolean {
  return amends !== undefined || form === "partial";
}

function asUnfinished(draft: Draft): Unfinished | undefined {
  const needsController = draft.form === "partial" && isStatusPatch(draft);
  if (!draft.undecided && !needsController && !containsUnknown(draft.value)) return undefined;
  const fields = findUnknowns(draft.value);
  const doubts = existenceUnknownsOf(draft.undecided);
  return {
    draft,
    fields,
    doubts,
    cause: Unknown.merge([...doubts, ...fields.map(({ unknown }) => unknown)]),
  };
}

/** An unfinished object may not have a name, or even a kind, yet. */
export function describeDraft({ address, node }: Draft): string {
  if (address.name && address.kind) return describeIdentity(address);
  return `the ${address.kind || "object"} of node "${node}"`;
}
