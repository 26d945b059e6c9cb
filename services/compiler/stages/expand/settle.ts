import type { Memo } from "../../cache/index.ts";
import type { OnProgress } from "../../model/index.ts";
import type { AppSource } from "../load/index.ts";
import { type ExpandedApp, joinByApp } from "./expanded-app.ts";
import type { ExpandedSource } from "./expanded-source.ts";
import { Inventory } from "./inventory.ts";
import { isUnchanged } from "./lookups.ts";

export interface Settled {
  /** One for each source, in the same order. */
  readonly results: readonly ExpandedSource[];
  readonly apps: readonly ExpandedApp[];
  readonly inventory: Inventory;
  /** The sources whose result kept changing, so that the rounds were cut short. */
  readonly unsettled: readonly AppSource[];
}

/** Each object that a source reads may change a few times. A source that needs far more rounds never settles. */
const SPARE_ROUNDS = 16;
const ROUNDS_PER_ENTRY_READ = 3;

/**
 * Expands every source, and then again those whose reads changed, until a round changes nothing. Until then an
 * object that is missing counts as pending, since another source may still produce it. From then on it is
 * missing for good, which changes what its readers get, so the rounds go on until nothing changes again.
 */
export function settle(
  sources: readonly AppSource[],
  expand: (source: AppSource, inventory: Inventory) => ExpandedSource,
  memo: Memo,
  onProgress: OnProgress,
): Settled {
  let inventory = new Inventory([], false);
  const runs = sources.map((source, index) => {
    onProgress("expanding document", index + 1, sources.length);
    return { source, result: expand(source, inventory), rounds: 1, allowed: 0 };
  });

  for (;;) {
    const results = runs.map((run) => run.result);
    inventory = new Inventory(results, inventory.isFinal);
    const isStale = ({ result }: { result: ExpandedSource }): boolean =>
      !result.lookups.every((lookup) => isUnchanged(lookup, inventory));

    let stale = runs.filter(isStale);
    if (stale.length === 0 && !inventory.isFinal) {
      inventory.makeFinal();
      stale = runs.filter(isStale);
    }
    for (const run of stale) run.allowed ||= allowedRounds(run.result, inventory);
    const unsettled = stale.filter((run) => run.rounds > run.allowed).map((run) => run.source);
    if (stale.length === 0 || unsettled.length > 0)
      return { results, apps: joinByApp(results, memo), inventory, unsettled };

    for (const [index, run] of stale.entries()) {
      onProgress("settling document", index + 1, stale.length);
      run.result = expand(run.source, inventory);
      run.rounds++;
    }
  }
}

function allowedRounds({ lookups }: ExpandedSource, inventory: Inventory): number {
  const entries = lookups.reduce((sum, { topic, key }) => sum + (inventory.ask(topic, key)?.length || 1), 0);
  return SPARE_ROUNDS + ROUNDS_PER_ENTRY_READ * entries;
}
