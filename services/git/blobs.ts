import { LRUCache } from "lru-cache";
import { GitError, megabytes, Refusal } from "./errors.ts";
import type { Git } from "./git.ts";
import type { ListedFile } from "./listing.ts";

export interface ReadLimits {
  /** Bytes in one file that is read. */
  readonly fileSize: number;
  /** Bytes in all the files of one read. */
  readonly repositorySize: number;
}

const CACHE_BYTES = 128 * 2 ** 20;
const BYTES_PER_ENTRY = 200;

/** Reads files by id, and gives the same array for as long as it is cached. */
export class Blobs {
  readonly #git: Git;
  readonly #limits: ReadLimits | undefined;
  readonly #cache = new LRUCache<string, Uint8Array>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (bytes) => bytes.length + BYTES_PER_ENTRY,
  });

  constructor(git: Git, limits?: ReadLimits) {
    this.#git = git;
    this.#limits = limits;
  }

  /** By path, in the order given. */
  async read(files: readonly ListedFile[]): Promise<Map<string, Uint8Array>> {
    const cached = files.map(({ id }) => this.#cache.get(id));
    const loaded = await this.#load(files.filter((_file, index) => !cached[index]));
    const contents = new Map<string, Uint8Array>();
    for (const [index, { path, id }] of files.entries()) {
      const bytes = cached[index] ?? loaded.get(id);
      if (!bytes) throw new GitError(`The object ${id} of ${path} is missing from the repository.`);
      contents.set(path, bytes);
    }
    return contents;
  }

  /** Keeps the first array seen for an id, and gives that one. */
  remember(id: string, bytes: Uint8Array): Uint8Array {
    const known = this.#cache.get(id);
    if (!known) this.#cache.set(id, bytes);
    return known ?? bytes;
  }

  async #load(files: readonly ListedFile[]): Promise<Map<string, Uint8Array>> {
    const loaded = new Map<string, Uint8Array>();
    if (files.length === 0) return loaded;

    const input = files.map(({ id }) => `${id}\n`).join("");
    if (this.#limits) {
      const sizes = await this.#git.text(["cat-file", "--batch-check=%(objectsize)", "--buffer"], { input });
      refuseLargeFiles(files, sizes.split("\n").map(Number), this.#limits);
    }
    const output = await this.#git.bytes(["cat-file", "--batch", "--buffer"], { input });
    for (let offset = 0; offset < output.length; ) {
      const start = output.indexOf("\n", offset) + 1;
      const [id = "", type, size] = output.toString("latin1", offset, start - 1).split(" ");
      if (type !== "blob") break;
      const end = start + Number(size);
      // A copy, because a view would keep the whole batch alive.
      loaded.set(id, this.remember(id, new Uint8Array(output.subarray(start, end))));
      offset = end + 1;
    }
    return loaded;
  }
}

function refuseLargeFiles(files: readonly ListedFile[], sizes: readonly number[], limits: ReadLimits): void {
  let total = 0;
  for (const [index, size] of sizes.entries()) {
    total += size;
    if (size > limits.fileSize) {
      throw new Refusal({
        code: "file-too-large",
        message: `${files[index]?.path} takes ${megabytes(size)}, and limits.fileSize is ${megabytes(limits.fileSize)}.`,
        hint: "Split or exclude the file, or raise the limit in the service's settings.",
      });
    }
  }
  if (total > limits.repositorySize) throw repositoryTooLarge(limits.repositorySize);
}

export function repositoryTooLarge(limit: number): Refusal {
  return new Refusal({
    code: "repository-too-large",
    message: `The repository takes more than limits.repositorySize, which is ${megabytes(limit)}.`,
    hint: "Remove large files, or raise the limit in the service's settings.",
  });
}
