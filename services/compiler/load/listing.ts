import { posix } from "node:path";
import picomatch from "picomatch";
import type { PathSetting } from "../model/settings.ts";
import type { TreeEntry } from "../model/source.ts";

const GLOB_CHARACTER = /[*?[{]/;

/** A tree's entries, arranged so that a folder's contents are found without a search. */
export class Listing {
  readonly #entries = new Map<string, TreeEntry>();
  readonly #below = new Map<string, TreeEntry[]>();

  constructor(entries: readonly TreeEntry[]) {
    for (const entry of entries) {
      if (this.#entries.has(entry.path)) continue;
      this.#entries.set(entry.path, entry);
      for (const folder of foldersAbove(entry.path)) {
        const contents = this.#below.get(folder);
        if (contents) contents.push(entry);
        else this.#below.set(folder, [entry]);
      }
    }
  }

  entry(path: string): TreeEntry | undefined {
    return this.#entries.get(path);
  }

  /** The link or submodule that a path leads through, if any. */
  linkAbove(path: string): TreeEntry | undefined {
    return foldersAbove(path)
      .map((folder) => this.#entries.get(folder))
      .find((entry) => entry && entry.type !== "file");
  }

  isFolder(path: string): boolean {
    return this.#below.has(path);
  }

  below(folder: string): readonly TreeEntry[] {
    return this.#below.get(folder) ?? [];
  }

  /** The files and folders that a path or glob names, sorted. */
  match(setting: PathSetting): string[] {
    const { pattern } = setting;
    if (this.#entries.has(pattern) || this.#below.has(pattern)) return [pattern];
    if (!isGlob(setting)) return [];
    const matches = picomatch(pattern);
    return [...this.#below.keys(), ...this.#entries.keys()].filter((path) => matches(path)).sort();
  }
}

/** A flag's path is never a glob, because the shell has expanded it already. */
export function isGlob({ pattern, place }: PathSetting): boolean {
  return place !== undefined && GLOB_CHARACTER.test(pattern);
}

/** The deepest path that holds all that a setting can name. Placeholders count as globs. */
export function fixedPart(setting: PathSetting): string {
  if (!isGlob(setting)) return setting.pattern;
  const steps = setting.pattern.split("/");
  const firstGlob = steps.findIndex((step) => GLOB_CHARACTER.test(step));
  return steps.slice(0, firstGlob).join("/");
}

/** Nearest first. The root is "", and is not above a path that leaves it. */
export function foldersAbove(path: string): string[] {
  const folders: string[] = [];
  for (let end = path.lastIndexOf("/"); end > 0; end = path.lastIndexOf("/", end - 1)) {
    folders.push(path.slice(0, end));
  }
  return posix.isAbsolute(path) || `${path}/`.startsWith("../") ? folders : [...folders, ""];
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || foldersAbove(path).includes(folder);
}
