import { LRUCache } from "lru-cache";
import { type BranchPublication, mayHoldManifests, ownedPaths, readPublication } from "../../branch/index.ts";
import type { Memo } from "../../compiler/cache/index.ts";
import { type Diagnostic, Diagnostics, Refusal } from "../../compiler/diagnostics/index.ts";
import { LOCK_FILE } from "../../compiler/model/index.ts";
import type { Repository } from "../../git/index.ts";

/** What one commit of a deploy or preview branch holds. */
export interface DeployCommit {
  /** Every file. One that is not ours is empty here, unless there is no lock and it may hold manifests. */
  readonly files: ReadonlyMap<string, Uint8Array>;
  readonly publication: BranchPublication | undefined;
  /** What is wrong with its lock files. */
  readonly diagnostics: readonly Diagnostic[];
}

const UNREAD: Uint8Array = new Uint8Array();

/** Reads deploy commits, and keeps the last few. */
export class DeployCommits {
  readonly #repository: Repository;
  /** One job asks for the same commit several times. */
  readonly #recent = new LRUCache<string, DeployCommit>({ max: 2 });
  readonly #memo: Memo;

  constructor(repository: Repository, memo: Memo) {
    this.#repository = repository;
    this.#memo = memo;
  }

  async read(id: string): Promise<DeployCommit> {
    const known = this.#recent.get(id);
    if (known) return known;

    const commit = await this.#load(id).catch((error: unknown) => {
      throw error instanceof Refusal ? onDeployBranch(error, id) : error;
    });
    this.#recent.set(id, commit);
    return commit;
  }

  /** The locks say which files are ours. Other files may be of any size, and are read only to look for manifests. */
  async #load(id: string): Promise<DeployCommit> {
    const { blobs } = this.#repository;
    const listed = [...(await this.#repository.listing(id)).values()].filter(({ type }) => type === "file");
    const locks = await blobs.read(listed.filter(({ path }) => isLock(path)));
    const owned = ownedPaths(locks, this.#memo);
    const needed = await blobs.read(listed.filter(({ path }) => owned?.has(path) ?? mayHoldManifests(path)));
    const files = new Map(listed.map(({ path }) => [path, needed.get(path) ?? locks.get(path) ?? UNREAD]));

    const diagnostics = new Diagnostics();
    const publication = readPublication(files, diagnostics, this.#memo);
    return { files, publication, diagnostics: diagnostics.all };
  }
}

function isLock(path: string): boolean {
  return path === LOCK_FILE || path.endsWith(`/${LOCK_FILE}`);
}

function onDeployBranch({ code, message }: Refusal, commit: string): Refusal {
  return new Refusal({
    code,
    message: `On the deploy branch, at ${commit.slice(0, 7)}: ${message}`,
    hint: "Remove it from that branch, or raise the limit in the service's settings.",
  });
}
