// Which commits a gated environment could move on to. They are all of the source branch: a branch that an earlier
// environment is pinned to was never reviewed or approved for this one.

import { readPinnedTrailers, readSourceTrailer, SOURCE_TRAILER } from "../../branch/index.ts";
import { commitsAfter, type Repository } from "../../git/index.ts";
import type { DeployTarget } from "../remote-state.ts";
import { MOST_RECORDS, pastRecords, type State, type StateRecord } from "../state.ts";
import type { Sources } from "../tasks/sources.ts";

export const MOST_COMMITS = 10_000;

/** Those that would be no step back from `present`, newest first. */
export async function commitsAhead(
  repository: Repository,
  tip: string,
  present: StateRecord,
  state: State | undefined,
): Promise<string[]> {
  if (await repository.resolve(present.sourceCommit))
    return commitsSince(repository, tip, present.sourceCommit);

  // A force push dropped it, so only their dates can show that commits were not among its ancestors.
  const commits = await commitsSince(repository, tip, await newestRemaining(repository, state));
  if (present.enteredAt === undefined) return commits;
  const enteredAt = Date.parse(present.enteredAt);
  const newer: string[] = [];
  for (const commit of commits) {
    if ((await repository.commits.read(commit)).time * 1000 <= enteredAt) break;
    newer.push(commit);
  }
  return newer;
}

/** For an environment with no state. The commit that its branch claims has to pass like any other. */
export async function commitsFrom(
  repository: Repository,
  tip: string,
  claimed: string | undefined,
): Promise<string[]> {
  const floor = claimed && (await repository.resolve(claimed));
  const commits = await commitsSince(repository, tip, floor);
  return floor && (await repository.isAncestor(floor, tip)) ? [...commits, floor] : commits;
}

/**
 * What the deploy branch says that it was last rendered from. Anyone could have written that, so it may hold a
 * commit back, but lets none through.
 */
export async function claimOfBranch(
  repository: Repository,
  { head }: DeployTarget,
): Promise<Sources | undefined> {
  const last = head === undefined ? undefined : await repository.findCommitWith(SOURCE_TRAILER, head);
  const commit = last && readSourceTrailer(last.message);
  if (!last || !commit) return undefined;
  return { projectCommit: commit, sourceCommit: commit, pins: readPinnedTrailers(last.message) };
}

async function commitsSince(
  repository: Repository,
  tip: string,
  floor: string | undefined,
): Promise<string[]> {
  // A commit off to one side would undo a part of what is there. That cannot be helped if the source branch lacks it.
  const onlyDescendants = floor !== undefined && (await repository.isAncestor(floor, tip));
  return commitsAfter(repository, tip, floor, { most: MOST_COMMITS, onlyDescendants });
}

/** The last source commit of an environment that still exists. */
async function newestRemaining(
  repository: Repository,
  state: State | undefined,
): Promise<string | undefined> {
  const gone = new Set<string>();
  for await (const { sourceCommit } of pastRecords(repository, state, MOST_RECORDS)) {
    if (!gone.has(sourceCommit) && (await repository.resolve(sourceCommit))) return sourceCommit;
    gone.add(sourceCommit);
  }
  return undefined;
}
