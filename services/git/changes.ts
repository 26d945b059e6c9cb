import type { Listing } from "./listing.ts";
import type { Checkout, Repository } from "./repository.ts";

// Every path here starts from the project's folder, and none lies outside it.

/** The paths that were added, edited or removed between two commits or merge results. */
export async function changedPaths(
  { repository, prefix }: Checkout,
  base: string | undefined,
  head: string | undefined,
): Promise<string[]> {
  if (base === head) return [];
  const [before, after] = [await listingOf(repository, base), await listingOf(repository, head)];
  const paths: string[] = [];
  for (const [path, { id }] of after) if (before.get(path)?.id !== id) paths.push(path);
  for (const path of before.keys()) if (!after.has(path)) paths.push(path);
  return within(prefix, paths);
}

async function listingOf(repository: Repository, commit: string | undefined): Promise<Listing> {
  return commit === undefined ? new Map() : repository.listing(commit);
}

/**
 * The paths in which the working tree may differ from `base`, when `head` is checked out. New files count, unless
 * git ignores them.
 */
export async function changedInWorkingTree(
  checkout: Checkout,
  base: string | undefined,
  head: string | undefined,
): Promise<string[]> {
  const { repository, prefix } = checkout;
  // Unlike `git diff`, this leaves the index alone. With `--branch` it always prints.
  const flags = ["--porcelain", "-z", "--branch", "--no-renames", "--untracked-files=all"];
  const status = await repository.git.text(["--no-optional-locks", "status", ...flags, "--", "."]);
  const [_branch, ...entries] = status.split("\0").filter(Boolean);
  const uncommitted = entries.map((entry) => entry.slice("XY ".length));
  return [...new Set([...(await changedPaths(checkout, base, head)), ...within(prefix, uncommitted)])];
}

/** Those of the files on disk that git ignores, so that no commit will have them. */
export async function ignoredAmong(
  { repository: { git } }: Checkout,
  paths: readonly string[],
): Promise<string[]> {
  // Asking about a path is slow, and nearly all are tracked.
  const tracked = new Set((await git.run(["ls-files", "-z"])).stdout.split("\0"));
  const untracked = paths.filter((path) => !tracked.has(path));
  if (untracked.length === 0) return [];
  // With `./`, a path that starts with a colon is no pathspec.
  const input = untracked.map((path) => `./${path}\0`).join("");
  // With these flags it always prints: for each path its source, line, pattern and name.
  const flags = ["--no-index", "--stdin", "-z", "--verbose", "--non-matching"];
  const fields = (await git.run(["check-ignore", ...flags], { input })).stdout.split("\0");
  const patterns = new Map<string | undefined, string | undefined>();
  for (let start = 0; start < fields.length; start += 4) patterns.set(fields[start + 3], fields[start + 2]);
  return untracked.filter((path) => /^[^!]/.test(patterns.get(`./${path}`) ?? ""));
}

/** From `git ls-files --eol`: the line endings in the index and on disk, the attributes, and the path. */
const LINE_ENDINGS = /^i\/(?<stored>\S*) +w\/(?:crlf|mixed) +attr\/(?<attribute>\S*)[^\t]*\t(?<path>.*)$/s;

/** The files on disk whose CRLF a commit turns into LF. */
export async function convertedOnCommit({ repository: { git } }: Checkout): Promise<Set<string>> {
  const [listed, autocrlf] = await Promise.all([
    git.run(["ls-files", "-z", "--eol", "--cached", "--others", "--exclude-standard"]),
    git.run(["config", "--type=bool-or-str", "--default=false", "--get", "core.autocrlf"]),
  ]);
  const convertsByDefault = autocrlf.stdout.trim() !== "false";
  const converted = new Set<string>();
  for (const entry of listed.stdout.split("\0")) {
    const { stored, attribute, path } = LINE_ENDINGS.exec(entry)?.groups ?? {};
    const isText = attribute ? attribute !== "-text" : convertsByDefault;
    // What was committed with CRLF keeps it.
    if (path && isText && stored !== "crlf" && stored !== "mixed") converted.add(path);
  }
  return converted;
}

const STATE_FILES = ["HEAD", "index", "refs", "packed-refs", "reftable", "config", "info", "shallow"];

/**
 * The files and folders, not all of which exist, that decide what git says of a checkout: where its refs point, and
 * what it tracks, ignores and converts. Unlike the other paths here, they lie outside the project.
 */
export async function stateFilesOf({ repository: { git }, prefix }: Checkout): Promise<string[]> {
  const own = await git.text(["rev-parse", ...STATE_FILES.flatMap((name) => ["--git-path", name])]);
  const above = [...prefix.matchAll(/\//g)].map((_slash, depth) => "../".repeat(depth + 1));
  return [
    ...own.split("\n"),
    ...above.flatMap((folder) => [`${folder}.gitignore`, `${folder}.gitattributes`]),
  ];
}

function within(prefix: string, paths: readonly string[]): string[] {
  return paths.filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
}
