import { LRUCache } from "lru-cache";
import { FileSnapshot, Memo } from "./cache/index.ts";
import type { CompileInput } from "./input.ts";
import type { EnvironmentSettings, InputFile } from "./model/index.ts";
import type { Compilation } from "./render.ts";
import { isSameInput } from "./same-input.ts";
import { ExpansionCache, RENDERS_KEPT } from "./stages/expand/index.ts";

/** A pull request can name any number of environments. */
const ENVIRONMENTS_KEPT = 64;

/** A base and a head. */
const WHOLE_RENDERS_KEPT = 2;

interface CachedEnvironment {
  /** Set if it is a preview. */
  readonly pullRequest: number | undefined;
  /** Those of its last few renders, the newest first. */
  snapshots: readonly FileSnapshot[];
  readonly expansions: ExpansionCache;
  /** The last that the input alone decided, the newest first. */
  renders: readonly { readonly input: CompileInput; readonly render: Compilation }[];
}

/** What one render works with. */
interface OpenedCache {
  /** The caller's, with the cache's own copies in place of its files. */
  readonly input: CompileInput;
  readonly memo: Memo;
  readonly expansions: ExpansionCache;
  /** The render of the same input, if that was one of the last. */
  readonly known: Compilation | undefined;
  keep(render: Compilation): void;
}

/**
 * All that the compiler keeps between renders. It only saves work: a render with a cache equals one without.
 * One cache can serve every environment and revision of a project.
 *
 * Files are copied and compared by content, so the caller may reuse or rewrite its buffers. The rest of
 * an input is kept as it is, and renders share their unchanged objects with the cache and with each other. So
 * neither an input nor a render may be modified.
 *
 * The cache holds the files of the last few renders of each environment, and what was computed from those
 * files. Dropping it frees all of that.
 */
export class CompileCache {
  readonly #memo = new Memo();
  /** By name and deploy branch. The previews of one environment differ only in the branch. */
  readonly #environments = new LRUCache<string, CachedEnvironment>({ max: ENVIRONMENTS_KEPT });

  /** Drops what it keeps for the previews of all other pull requests. Each costs as much as a real environment. */
  keepPreviews(pullRequests: readonly number[]): void {
    for (const [key, { pullRequest }] of [...this.#environments]) {
      if (pullRequest !== undefined && !pullRequests.includes(pullRequest)) this.#environments.delete(key);
    }
  }

  /** Starts a render. Only `compile` calls it. */
  open(given: CompileInput): OpenedCache {
    const environment = this.#environmentFor(given.environment);
    // This one comes first, as the most recently used. The others let environments share a parsed file.
    const earlier = [...this.#environments.values()].flatMap(({ snapshots }) => snapshots);
    const snapshot = new FileSnapshot();
    environment.snapshots = [snapshot, ...environment.snapshots].slice(0, RENDERS_KEPT);
    const input = mapFiles(given, (file) => snapshot.add(file, earlier));
    const same = environment.renders.find((kept) => isSameInput(kept.input, input));
    if (!same) environment.expansions.startRender();

    function keep(render: Compilation): void {
      const others = environment.renders.filter((kept) => kept !== same);
      // Without a new one to push them out, the old ones would stay for good.
      environment.renders = render.usesExternalState
        ? []
        : [{ input, render }, ...others].slice(0, WHOLE_RENDERS_KEPT);
    }
    return { input, memo: this.#memo, expansions: environment.expansions, known: same?.render, keep };
  }

  #environmentFor({ name, branch, pullRequest }: EnvironmentSettings): CachedEnvironment {
    const key = JSON.stringify([name, branch]);
    let environment = this.#environments.get(key);
    if (!environment) {
      environment = { pullRequest, snapshots: [], renders: [], expansions: new ExpansionCache(this.#memo) };
      this.#environments.set(key, environment);
    }
    return environment;
  }
}

/** Charts are left as they are, since nothing that is cached reads them. */
export function mapFiles(input: CompileInput, replace: (file: InputFile) => InputFile): CompileInput {
  const apps = input.apps.map((app) => ({
    ...app,
    sources: app.sources.map(replace),
    knot8File: app.knot8File && replace(app.knot8File),
    values: app.values.map(({ file, shared }) => ({ file: replace(file), shared })),
    pin: app.pin && { ...app.pin, input: mapFiles(app.pin.input, replace) },
  }));
  const [library, observed] = [input.library.map(replace), input.observed.map(replace)];
  const { base } = input;
  return {
    ...input,
    apps,
    library,
    observed,
    reported: input.reported && replace(input.reported),
    policies: input.policies?.map(replace),
    otherSources: input.otherSources?.map(replace),
    base: typeof base === "object" ? { ...base, policies: base.policies?.map(replace) } : base,
  };
}
