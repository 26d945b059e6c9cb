import type { Git } from "./git.ts";

export const BRANCH_PREFIX = "refs/heads/";
export const TAG_PREFIX = "refs/tags/";
export const STATE_PREFIX = "refs/preapply/state/";

/** A remote's refs as one fetch saw them: commits by full name, HEAD included. */
export type Refs = ReadonlyMap<string, string>;

/** Where a mirror keeps each remote's refs, as `refs/<side>/<the full name>`. */
export type Side = "source" | "destination";

export function refspecs(side: Side, prefixes: readonly string[]): string[] {
  return prefixes.map((prefix) => `+${prefix}*:refs/${side}/${prefix}*`);
}

export async function readRefs(git: Git, side: Side): Promise<Refs> {
  // The second id is there for an annotated tag, and is that of its commit.
  const format = "--format=%(refname:lstrip=2) %(objectname) %(*objectname)";
  const lines = (await git.text(["for-each-ref", format, `refs/${side}/`])).split("\n").filter(Boolean);
  return new Map(
    lines.map((line) => {
      const [name = "", id = "", peeled] = line.split(" ");
      return [name, peeled || id];
    }),
  );
}

export function branchNames(refs: Refs): string[] {
  return [...refs.keys()]
    .filter((ref) => ref.startsWith(BRANCH_PREFIX))
    .map((ref) => ref.slice(BRANCH_PREFIX.length));
}
