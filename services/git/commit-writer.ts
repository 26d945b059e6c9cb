import { createHash } from "node:crypto";
import type { BranchFiles } from "../compiler/model/publication.ts";
import { type ListedFile, type Listing, refuseEscapingPath } from "./listing.ts";
import type { Repository } from "./repository.ts";

export const AUTHOR = { name: "preapply", email: "preapply@noreply.invalid" };

/** fast-import wants a branch. This one is reset before the end, so it is never written. */
const SCRATCH_REF = "refs/preapply/scratch";

interface TreeChanges {
  readonly written: readonly (ListedFile & { readonly bytes: Uint8Array })[];
  readonly removed: readonly string[];
}

/** Writes successive commits of one branch, and sends git only the files that differ. */
export class CommitWriter {
  readonly #repository: Repository;
  /** Comparing with the last content is much quicker than hashing again. */
  readonly #hashed = new Map<string, { content: string | Uint8Array; id: string }>();

  constructor(repository: Repository) {
    this.#repository = repository;
  }

  /** What it takes for `parent` to hold `files`, and none of the other `owned` paths. */
  async changes(
    parent: string | undefined,
    files: BranchFiles,
    owned: Iterable<string>,
  ): Promise<TreeChanges> {
    const listing = await this.#listing(parent);
    const written: TreeChanges["written"][number][] = [];
    for (const [path, content] of files) {
      const id = this.#blobId(path, content);
      const existing = listing.get(path);
      if (existing?.id === id && existing.type === "file") continue;
      refuseEscapingPath(path);
      written.push({ path, id, type: "file", bytes: toBytes(content) });
    }
    const removed = [...owned].filter((path) => !files.has(path) && listing.has(path));
    for (const path of removed) this.#hashed.delete(path);
    return { written, removed };
  }

  /** Gives the new commit's id. No ref points at it. */
  async commit(parent: string | undefined, changes: TreeChanges, message: string): Promise<string> {
    const input = importStream(parent, changes, message);
    const config = [["fastimport.unpackLimit", "0"]] as const;
    const id = await this.#repository.git.text(["fast-import", "--quiet", "--done"], { input, config });

    // The next job reads this commit back, and need not ask git for what we know already.
    const listing = new Map(await this.#listing(parent));
    for (const path of changes.removed) listing.delete(path);
    for (const { bytes, ...file } of changes.written) {
      listing.set(file.path, file);
      this.#repository.blobs.remember(file.id, bytes);
    }
    this.#repository.rememberListing(id, listing);
    return id;
  }

  async #listing(commit: string | undefined): Promise<Listing> {
    return commit ? this.#repository.listing(commit) : new Map();
  }

  #blobId(path: string, content: string | Uint8Array): string {
    const known = this.#hashed.get(path);
    if (known?.content === content) return known.id;
    const id = createHash("sha1")
      .update(`blob ${Buffer.byteLength(content)}\0`)
      .update(content)
      .digest("hex");
    this.#hashed.set(path, { content, id });
    return id;
  }
}

function importStream(
  parent: string | undefined,
  { written, removed }: TreeChanges,
  message: string,
): Buffer {
  const committer = `${AUTHOR.name} <${AUTHOR.email}> ${Math.floor(Date.now() / 1000)} +0000`;
  const parts = [
    `commit ${SCRATCH_REF}\nmark :1\ncommitter ${committer}\ndata ${Buffer.byteLength(message)}\n${message}\n`,
    parent ? `from ${parent}\n` : "",
    ...removed.map((path) => `D ${quote(path)}\n`),
    ...written.flatMap(({ path, bytes }) => [
      `M 100644 inline ${quote(path)}\ndata ${bytes.length}\n`,
      bytes,
    ]),
    `\nget-mark :1\nreset ${SCRATCH_REF}\n\ndone\n`,
  ];
  return Buffer.concat(parts.map(toBytes));
}

function quote(path: string): string {
  return `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}

function toBytes(content: string | Uint8Array): Uint8Array {
  return typeof content === "string" ? Buffer.from(content) : content;
}
