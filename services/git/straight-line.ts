import { GitError } from "./errors.ts";
import type { Commit, Commits } from "./objects/commits.ts";

/** Further than this, it is quicker to start git and ask. */
const LONGEST_LINE = 8;

/**
 * The commits after `start` up to `end`, newest first, if they are few and none is a merge. Most questions
 * about history concern such a line, and then need no git command. Undefined says nothing either way.
 */
export async function straightLine(
  commits: Commits,
  start: string,
  end: string,
): Promise<Commit[] | undefined> {
  const line: Commit[] = [];
  for (let id = end; id !== start; ) {
    const commit = line.length < LONGEST_LINE ? await commits.read(id).catch(unlessUnreadable) : undefined;
    const [parent, ...otherParents] = commit?.parents ?? [];
    if (!commit || !parent || otherParents.length > 0) return undefined;
    line.push(commit);
    id = parent;
  }
  return line;
}

/** A shallow repository lacks some parents. If the cause is another, the command that is run next reports it. */
function unlessUnreadable(error: unknown): undefined {
  if (error instanceof GitError) return undefined;
  throw error;
}
