import type { TreeEntry } from "../compiler/model/source.ts";
import { Refusal } from "./errors.ts";
import type { Git } from "./git.ts";

export interface ListedFile extends TreeEntry {
  readonly id: string;
}

/** Every entry of a commit, by path. */
export type Listing = ReadonlyMap<string, ListedFile>;

/** Room for about two million files. */
const MAX_LISTING_BYTES = 256 * 2 ** 20;

const SPECIAL_MODES: Readonly<Record<string, TreeEntry["type"]>> = { 120000: "symlink", 160000: "submodule" };

/** git stores such names if asked to, though it would never check them out. */
const ESCAPING_PATH = /(^|\/)(\.{0,2}|\.git)(\/|$)/i;

export async function listCommit(git: Git, commit: string): Promise<Listing> {
  const output = await git.bytes(["ls-tree", "-r", "-z", "--full-tree", commit], {
    maxOutputBytes: MAX_LISTING_BYTES,
  });
  const listing = new Map<string, ListedFile>();
  for (const line of output.toString().split("\0").slice(0, -1)) {
    // Each line is "MODE TYPE ID<tab>PATH", and MODE has six digits.
    const tab = line.indexOf("\t");
    const path = line.slice(tab + 1);
    const id = line.slice(line.indexOf(" ", 7) + 1, tab);
    refuseEscapingPath(path);
    listing.set(path, { path, id, type: SPECIAL_MODES[line.slice(0, 6)] ?? "file" });
  }
  return listing;
}

export function refuseEscapingPath(path: string): void {
  if (!ESCAPING_PATH.test(path)) return;
  throw new Refusal({
    code: "unsafe-git-path",
    message: `The path ${JSON.stringify(path)} leads outside the repository's files.`,
    hint: "Remove it from the commit.",
  });
}
