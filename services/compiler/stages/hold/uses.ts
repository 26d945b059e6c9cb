import { groupBy } from "../../../base/index.ts";
import { DIALECTS } from "../../dialects/list.ts";
import type { Component, Draft, ExpandedEnvironment, InventoryEntry } from "../expand/index.ts";

/** One app cannot be right while the other is held. */
export interface Dependency {
  readonly app: string;
  readonly on: string;
  /** Completes "It is held because …". */
  readonly because: string;
}

/**
 * For each app, the other apps whose sources it needs, because their published objects would not do: it reads
 * a Ref or an instance of theirs, a patch joins the two, or their Operations are decided together.
 *
 * The lock file keeps this list. An app whose files no longer parse shows none of these links, and the others
 * would then render without its patches, and without an error.
 */
export function usesBetweenApps(expanded: ExpandedEnvironment): Map<string, string[]> {
  const uses = new Map<string, Set<string>>();
  function link(users: Iterable<string>, used: readonly string[]): void {
    for (const user of users) {
      const others = used.filter((app) => app !== user);
      if (others.length > 0) uses.set(user, new Set([...(uses.get(user) ?? []), ...others]));
    }
  }

  for (const { app, entries } of readsOf(expanded)) {
    link([app], entries.filter(({ form }) => form === "consumed").map(appOf));
  }
  for (const apps of [...appsJoinedByPatches(expanded), ...appsDecidedTogether(expanded).values()]) {
    link(apps, [...apps]);
  }
  return new Map([...uses].map(([app, used]) => [app, [...used].sort()]));
}

interface Read {
  readonly app: string;
  /** True for a read by name, and false for a selection. */
  readonly isByName: boolean;
  readonly entries: readonly InventoryEntry[];
}

export function readsOf({ results }: ExpandedEnvironment): Read[] {
  return results.flatMap(({ app, lookups }) =>
    lookups
      .filter(({ topic }) => topic === "object" || topic === "kind")
      .map(({ topic, answer = [] }) => ({ app, isByName: topic === "object", entries: answer })),
  );
}

export function appOf(entry: InventoryEntry): string {
  return entry.form === "consumed" ? (entry as Component).rendered.app : (entry as Draft).app;
}

function appsJoinedByPatches({ results, inventory }: ExpandedEnvironment): Set<string>[] {
  const keys = new Set(results.flatMap(({ patches }) => patches.flatMap(({ key }) => key ?? [])));
  return [...keys].map((key) => {
    const target = inventory.find(key);
    return new Set([...inventory.patchesOn(key), ...(target ? [target] : [])].map(appOf));
  });
}

/** For each dialect that decides about all its components at once, the apps that have some. */
export function appsDecidedTogether({ results }: ExpandedEnvironment): Map<string, Set<string>> {
  const components = results.flatMap((result) => result.components.map(({ rendered }) => rendered));
  const byDialect = groupBy(components, ({ dialect }) => dialect);
  return new Map(
    DIALECTS.filter(({ finalize }) => finalize).map(({ name }) => [
      name,
      new Set(byDialect.get(name)?.map(({ app }) => app)),
    ]),
  );
}
