import type { SettledComponent } from "../dialect.ts";
import { isAppliedOnce } from "./admission/repetition.ts";
import type { Context } from "./context.ts";
import { inStartingOrder, judge, type Verdict } from "./judge.ts";
import { keyOf } from "./names.ts";
import { isOver } from "./record/ledger.ts";
import { isInSameMode, isUnedited, recordEndings } from "./record/published.ts";
import { checkRemovedUpgrades, dropDowngrades, recordCarriedChanges } from "./record/upgrades.ts";

/** By key, for each Operation that was judged in this render. A rejected one has undefined. */
export type Verdicts = ReadonlyMap<string, Verdict | undefined>;

/** Ends what has ended, and then starts what can start. */
export function advance(written: readonly SettledComponent[], context: Context): Verdicts {
  const { ledger, operations } = context;
  const present = new Set(written.map(({ address }) => keyOf(address)));
  recordEndings(present, context);
  recordCarriedChanges(context);

  const verdicts = new Map<string, Verdict | undefined>();
  for (const operation of inStartingOrder([...operations.values()], context)) {
    const entry = ledger.get(operation.key);
    const isAsPublished =
      !entry || (isUnedited(operation, entry, context) && isInSameMode(operation, entry, context));
    const isSpent = entry !== undefined && isOver(entry);
    if (!isAsPublished || !(isSpent || isAppliedOnce(operation, context)))
      verdicts.set(operation.key, undefined);
    else if (!entry || entry.state === "blocked") {
      verdicts.set(operation.key, judge(operation, context));
      dropDowngrades(operation.key, context);
    }
  }
  recordCarriedChanges(context);
  checkRemovedUpgrades(present, context);
  return verdicts;
}
