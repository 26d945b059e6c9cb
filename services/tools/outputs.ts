import { LRUCache } from "lru-cache";
import { sha256, VERSION } from "../base/index.ts";
import { Memo } from "../compiler/cache/index.ts";
import type { BuildRequest, Invocation } from "./invocation.ts";
import { OutputCache } from "./output-cache.ts";
import type { Program } from "./program.ts";
import { sandboxFor } from "./sandbox/choose.ts";

const inMemory = new LRUCache<string, Uint8Array>({
  maxSize: 128 * 1024 * 1024,
  sizeCalculation: (bytes) => bytes.length + 1024,
});

const digests = new Memo();

/** Stands for the paths and the contents of some files. */
export function digestOfFiles(files: Invocation["files"]): string {
  const contents = [...files].map(([path, bytes]) => `${digests.call(sha256, bytes)} ${path}`);
  return sha256(JSON.stringify(contents.sort()));
}

/** The place of one build's output, in this process's memory and in the cache on disk. */
export class KeptOutput {
  /** Covers the program, and all that it is given. */
  readonly key: string;
  readonly #given: string;
  readonly #program: Program;
  readonly #disk: OutputCache | undefined;

  constructor(program: Program, { args, files }: Invocation, { isFollowed, cacheFolder }: BuildRequest) {
    this.#given = sha256(JSON.stringify([args, digestOfFiles(files), Boolean(isFollowed)]));
    this.key = sha256(JSON.stringify([program.path, program.stamp, program.helper?.stamp, this.#given]));
    this.#program = program;
    this.#disk = cacheFolder === undefined ? undefined : new OutputCache(cacheFolder);
  }

  async find(): Promise<Uint8Array | undefined> {
    for (const period of [ALWAYS, thisHour()]) {
      const output = inMemory.get(this.key + period);
      if (output) return output;
    }
    const lastingKey = await this.#lastingKey();
    for (const period of lastingKey ? [ALWAYS, thisHour()] : []) {
      const output = this.#disk?.read(lastingKey + period);
      if (!output) continue;
      inMemory.set(this.key + period, output);
      return output;
    }
    return undefined;
  }

  async keep(output: Uint8Array, period: string): Promise<void> {
    inMemory.set(this.key + period, output);
    const lastingKey = await this.#lastingKey();
    if (lastingKey) this.#disk?.write(lastingKey + period, output);
  }

  /**
   * On disk a program is known by its version, since the same one may be installed anew for each CI job, and a
   * launcher may stay the same while what it starts is upgraded. Undefined if that is not known.
   */
  async #lastingKey(): Promise<string | undefined> {
    if (!this.#disk) return undefined;
    const { helper, ...program } = this.#program;
    const releases = await Promise.all((helper ? [program, helper] : [program]).map(releaseOf));
    return releases.includes(undefined) ? undefined : JSON.stringify([VERSION, releases, this.#given]);
  }
}

/** For how long an output holds. */
export const ALWAYS = "";

/** A chart that reads the clock may print the date in UTC, which two builds a second apart agree on. */
export function thisHour(): string {
  return new Date().toISOString().slice(0, 13);
}

async function releaseOf(program: Program): Promise<string | undefined> {
  const { version } = await sandboxFor(program);
  return version ? `${program.name} ${program.size} ${version}` : undefined;
}
