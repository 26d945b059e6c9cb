import { LRUCache } from "lru-cache";
import type { SourceTree } from "../compiler/model/index.ts";
import { Aging } from "./aging.ts";
import { Blobs, type ReadLimits } from "./blobs.ts";
import { GitError } from "./errors.ts";
import { type EnvironmentVariables, Git } from "./git.ts";
import { FolderIndex, type ListedFile, type Listing, listTree } from "./listing.ts";
import { type Commit, Commits } from "./objects/commits.ts";
import { ObjectReader } from "./objects/reader.ts";
import { type Child, Trees } from "./objects/trees.ts";
import { Signatures, type Signing } from "./signing/signatures.ts";

const CACHED_ENTRIES = 500_000;

/** Reads a local checkout or a bare mirror. Keep one for as long as its caches are of use. */
export class Repository {
  readonly git: Git;
  readonly blobs: Blobs;
  readonly trees: Trees;
  readonly commits: Commits;
  readonly signatures: Signatures;
  readonly #objects: ObjectReader;
  readonly #aging = new Aging();
  /** By tree. */
  readonly #listings = new LRUCache<string, Listing>({
    max: 8,
    maxSize: CACHED_ENTRIES,
    sizeCalculation: (listing) => listing.size + 1,
  });
  readonly #files = new WeakMap<Listing, ReadonlyMap<string, Uint8Array>>();

  constructor(git: Git, limits?: ReadLimits, signing?: Signing) {
    this.git = git;
    this.#objects = new ObjectReader(git);
    this.blobs = new Blobs(this.#objects, this.#aging, limits);
    this.trees = new Trees(this.#objects, this.#aging);
    this.commits = new Commits(this.#objects);
    this.signatures = new Signatures(this.#objects, signing);
  }

  /** Ends the git process that reads objects. That also happens by itself, and a later read starts another. */
  close(): Promise<void> {
    return this.#objects.close();
  }

  /** The URLs of a checkout's remotes, or that of the repository which a mirror copies. */
  async addresses(): Promise<string[]> {
    const keys = String.raw`^remote\..*\.(push)?url$|^preapply\.source$`;
    return (await this.git.settings(keys, "--local")).map(([, url]) => url);
  }

  /** The commit named by the first of these revisions that exists. Any text is safe to pass. */
  async resolve(...revisions: readonly string[]): Promise<string | undefined> {
    const names = revisions.filter((revision) => revision !== "" && !/[\n\r\0]/.test(revision));
    if (names.length === 0) return undefined;
    const { status, stdout, stderr } = await this.git.run(["cat-file", "--batch-check=%(objectname)"], {
      input: names.map((name) => `${name}^{commit}\n`).join(""),
    });
    // git gives up on a revision such as `@{upstream}` when there is none, instead of calling it missing.
    if (status !== 0 && !names.some((name) => name.includes("@{"))) throw new GitError(stderr);
    return /^[0-9a-f]{40,64}$/m.exec(stdout)?.[0];
  }

  async hasBlob(id: string): Promise<boolean> {
    return (await this.#answer(["cat-file", "-t", id])) === "blob";
  }

  /** The files of a commit, given by its id, as seen from `folder`. */
  tree(commit: string, folder = ""): SourceTree {
    const root = folder === "" || folder.endsWith("/") ? folder : `${folder}/`;
    let pending: Promise<Listing> | undefined;
    const listing = (): Promise<Listing> => {
      pending ??= this.listing(commit).then((whole) => below(whole, root));
      return pending;
    };
    let folders: FolderIndex | undefined;
    return {
      async list(path) {
        const entries = await listing();
        const exact = entries.get(path) ?? linkOnTheWay(entries, path);
        if (exact) return [exact];
        folders ??= new FolderIndex([...entries.values()]);
        return folders.below(path);
      },
      read: async (paths) => {
        const entries = await listing();
        const files = paths.map((path) => entries.get(path)).filter((entry) => entry !== undefined);
        return this.blobs.read(files.filter(({ type }) => type === "file"));
      },
    };
  }

  /** The content of every ordinary file of a commit, such as a deploy branch's head. A recent commit gives the same map again. */
  async files(commit: string): Promise<ReadonlyMap<string, Uint8Array>> {
    const listing = await this.listing(commit);
    const files =
      this.#files.get(listing) ??
      (await this.blobs.read([...listing.values()].filter(({ type }) => type === "file")));
    this.#files.set(listing, files);
    return files;
  }

  async listing(commit: string): Promise<Listing> {
    const tree = await this.#rootTree(commit);
    const listing = this.#listings.get(tree) ?? (await listTree(this.trees, tree));
    this.#listings.set(tree, listing);
    return listing;
  }

  /** The files and folders at a commit's root. It reads no other folder. */
  async rootEntries(commit: string): Promise<readonly Child[]> {
    const [root] = (await this.trees.readAll([await this.#rootTree(commit)])).values();
    return root?.children ?? [];
  }

  /** Every read of a commit's files starts here, so that the caches age however a repository is read. */
  async #rootTree(commit: string): Promise<string> {
    const tree = await this.commits.treeOf(commit);
    if (!this.trees.isCached(tree)) this.#aging.countRevision();
    return tree;
  }

  /** A commit counts as its own ancestor. */
  async isAncestor(ancestor: string, descendant: string): Promise<boolean> {
    // Most questions are about the last step, which needs no new process to answer.
    if (ancestor === descendant || (await this.commits.read(descendant)).parents.includes(ancestor))
      return true;
    return (await this.git.text(["rev-list", "--count", ancestor, `^${descendant}`])) === "0";
  }

  /** Undefined if the two commits share no history. */
  mergeBase(left: string, right: string): Promise<string | undefined> {
    return this.#answer(["merge-base", left, right]);
  }

  /** The newest commit in the history of `tip` whose message has a trailer of this name. */
  async findCommitWith(trailer: string, tip: string): Promise<Commit | undefined> {
    // That is nearly always the tip, which needs no new process to tell.
    const newest = await this.commits.read(tip);
    if (`\n${newest.message}`.includes(`\n${trailer}: `)) return newest;
    const id = await this.git.text(["rev-list", "--max-count=1", `--grep=^${trailer}: `, tip]);
    return id ? this.commits.read(id) : undefined;
  }

  /** The newest `most` commits on the first-parent line of `tip` that `since` lacks, newest first. */
  async firstParents(tip: string, since: string, most: number): Promise<string[]> {
    if (tip === since) return [];
    const ids = await this.git.text(["rev-list", "--first-parent", `--max-count=${most}`, tip, `^${since}`]);
    return ids.split("\n").filter(Boolean);
  }

  /** The commits on the first-parent line of `tip`, after `since`, that change a path from the root. Newest first. */
  async commitsChanging(path: string, tip: string, since?: string): Promise<string[]> {
    const range = since === undefined ? [tip] : [tip, `^${since}`];
    const ids = await this.git.text(["rev-list", "--first-parent", ...range, "--", `:(top,literal)${path}`]);
    return ids.split("\n").filter(Boolean);
  }

  /** The URL of the remote `origin`, as others would use it. */
  originUrl(): Promise<string | undefined> {
    return this.#answer(["config", "--get", "remote.origin.url"]);
  }

  /** The URL that git contacts for `origin` here, after the user's `insteadOf` settings. */
  rewrittenOriginUrl(): Promise<string | undefined> {
    return this.#answer(["remote", "get-url", "origin"]);
  }

  /** For a command that fails when it has no answer. */
  async #answer(args: readonly string[]): Promise<string | undefined> {
    const { status, stdout } = await this.git.run(args);
    return status === 0 ? stdout.trim() : undefined;
  }
}

/** A symbolic link or a submodule that stands where one of the path's folders should. */
function linkOnTheWay(listing: Listing, path: string): ListedFile | undefined {
  const steps = path.split("/");
  const folders = steps.map((_step, depth) => listing.get(steps.slice(0, depth).join("/")));
  return folders.find((entry) => entry !== undefined && entry.type !== "file");
}

function below(listing: Listing, root: string): Listing {
  if (root === "") return listing;
  const entries = [...listing.values()]
    .filter(({ path }) => path.startsWith(root))
    .map((entry) => ({ ...entry, path: entry.path.slice(root.length) }));
  return new Map(entries.map((entry) => [entry.path, entry]));
}

export interface Checkout {
  readonly repository: Repository;
  /** Where the folder lies within the repository: "" or "some/folder/". Pass it to `tree`. */
  readonly prefix: string;
}

/** The repository that holds a folder, if there is one. */
export async function openCheckout(
  folder: string,
  variables: EnvironmentVariables,
): Promise<Checkout | undefined> {
  const git = new Git(folder, variables);
  const { status, stdout, stderr } = await git.run(["rev-parse", "--show-prefix"]);
  if (status === 0) return { repository: new Repository(git), prefix: stdout.replace(/\n$/, "") };
  if (stderr.includes("not a git repository")) return undefined;
  throw new GitError(stderr);
}
