import { lazy } from "../base/index.ts";
import { parseConsents } from "../branch/index.ts";
import type { SourceTree } from "../compiler/model/index.ts";
import type { Checkout, EnvironmentVariables } from "../git/index.ts";
import type { Revision } from "../review/index.ts";
import { checkoutAround } from "./checkout.ts";
import { ProjectError } from "./errors.ts";

export interface Revisions {
  readonly base: Revision;
  readonly head: Revision;
  /** The head's commit, or for the working tree the one that is checked out, if any. */
  readonly tip: string | undefined;
}

export interface WantedRevisions {
  /** Default: `HEAD`. */
  readonly base?: string;
  /** Default: the working tree. */
  readonly head?: string;
  /** Take the last commit that the two have in common as the base. */
  readonly mergeBase?: boolean;
}

const WORKING_TREE: Revision = { label: "working tree", commit: null };

/** The files below `root` as one revision of the clone around it has them. */
export async function treeOfRevision(
  root: string,
  revision: string,
  variables: EnvironmentVariables,
): Promise<SourceTree> {
  const checkout = await checkoutAround(root, variables);
  if (!checkout)
    throw new ProjectError(`${root} is not in a git repository, so it has no revision "${revision}".`);
  const { commit } = await resolve(checkout, revision);
  return checkout.repository.tree(commit, checkout.prefix);
}

/** The base has no commit only in a repository that has none yet. */
export async function resolveRevisions(checkout: Checkout, wanted: WantedRevisions): Promise<Revisions> {
  const { repository } = checkout;
  const checkedOut = lazy(() => repository.resolve("HEAD"));
  const base =
    wanted.base === undefined
      ? { label: "HEAD", commit: (await checkedOut()) ?? null }
      : await resolve(checkout, wanted.base);
  const head = wanted.head === undefined ? WORKING_TREE : await resolve(checkout, wanted.head);
  const tip = head.commit ?? (await checkedOut());
  if (!wanted.mergeBase || base.commit === null) return { base, head, tip };

  const commit = await repository.mergeBase(base.commit, tip ?? "HEAD");
  if (commit === undefined) {
    throw new ProjectError(
      `"${base.label}" and "${head.label}" have no commit in common. Compare them with two dots.`,
    );
  }
  return { base: { ...base, commit }, head, tip };
}

async function resolve({ repository }: Checkout, label: string): Promise<Revision & { commit: string }> {
  const commit = await repository.resolve(label);
  if (commit === undefined)
    throw new ProjectError(`"${label}" is no branch, tag or commit here. Check its spelling, or fetch it.`);
  return { label, commit };
}

/** What the commits between the two allow to be deleted. */
export async function consentsBetween({ repository }: Checkout, { base, tip }: Revisions): Promise<string[]> {
  if (base.commit === null || tip === undefined) return [];
  const { messagesOf } = await import("../git/index.ts");
  return parseConsents(await messagesOf(repository, tip, base.commit));
}
