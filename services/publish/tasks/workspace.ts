import { LRUCache } from "lru-cache";
import { RECORDED_FILE } from "../../branch/index.ts";
import { Memo } from "../../compiler/cache/index.ts";
import { CompileCache, type Render } from "../../compiler/index.ts";
import type { AppPin, EnvironmentSettings, Limits, ProjectSettings } from "../../compiler/model/index.ts";
import type { EnvironmentVariables, Repository } from "../../git/index.ts";
import {
  type EnvironmentSources,
  type LoadedProject,
  loadProject,
  type WithProgress,
} from "../../project/index.ts";
import { PublishedApps } from "../status/published-apps.ts";
import { DeployCommits } from "./deploy-commits.ts";
import { areSameSources, type Sources } from "./sources.ts";

/** A pull request is untrusted, since its author may have no right to publish. It gets no approval key. */
export type Trust = "trusted" | "untrusted";

/** Environment names can come from a pull request, so what is kept for them is bounded. */
const KEPT_ENVIRONMENTS = 64;

/** One mirror, with the caches that make its next render quick. */
export class Workspace {
  readonly repository: Repository;
  /** For all that follows a render: laying it out, guarding it, reviewing it and drawing it. */
  readonly memo = new Memo();
  readonly cache = new CompileCache();
  readonly deployCommits: DeployCommits;
  readonly publishedApps: PublishedApps;
  readonly #limits: Limits;
  readonly #variables: EnvironmentVariables;
  readonly #withProgress: WithProgress | undefined;
  readonly #remoteAccess: EnvironmentSources["remoteAccess"];
  readonly #projects = new LRUCache<string, LoadedProject>({ max: 8 });
  /** By environment, the newest first. */
  readonly #staged = new LRUCache<string, readonly (Sources & { render: Render })[]>({
    max: KEPT_ENVIRONMENTS,
  });

  constructor(
    repository: Repository,
    limits: Limits,
    variables: EnvironmentVariables,
    { withProgress, remoteAccess }: Pick<EnvironmentSources, "withProgress" | "remoteAccess"> = {},
  ) {
    this.repository = repository;
    this.deployCommits = new DeployCommits(repository, this.memo);
    this.publishedApps = new PublishedApps(repository);
    this.#limits = limits;
    this.#variables = variables;
    this.#withProgress = withProgress;
    this.#remoteAccess = remoteAccess;
  }

  async project(commit: string): Promise<LoadedProject> {
    const project = this.#projects.get(commit) ?? (await loadProject(this.repository.tree(commit)));
    this.#projects.set(commit, project);
    return project;
  }

  /** Undefined if the project has errors, or no such environment. */
  async environment(
    name: string,
    { projectCommit: commit, sourceCommit, liveValues, pins = [] }: Sources,
    trust: Trust,
  ): Promise<EnvironmentSources | undefined> {
    const { settings: project } = await this.project(commit);
    const environment = project?.environments.find((each) => each.name === name);
    if (!project || !environment) return undefined;
    const sources = this.sourcesOf(project, withPins(environment, pins), sourceCommit, trust);
    const pinnedTrees = new Map(pins.map((pin) => [revisionOf(pin), this.repository.tree(pin.commit)]));
    return { ...sources, pinnedTrees, liveValues: await this.liveValues(liveValues) };
  }

  /** Those of an earlier publication are gone if the report's ref was deleted since. */
  async liveValues(id: string | undefined): Promise<Uint8Array | undefined> {
    if (id === undefined || !(await this.repository.hasBlob(id))) return undefined;
    const files = await this.repository.blobs.read([{ path: RECORDED_FILE, type: "file", id }]);
    return files.get(RECORDED_FILE);
  }

  /** `source` is the commit or merge result that holds the files. */
  sourcesOf(
    project: ProjectSettings,
    environment: EnvironmentSettings,
    source: string,
    trust: Trust,
  ): EnvironmentSources {
    return {
      tree: this.repository.tree(source),
      project,
      environment,
      limits: this.#limits,
      cache: this.cache,
      memo: this.memo,
      variables: trust === "trusted" ? this.#variables : { PATH: this.#variables.PATH },
      withProgress: this.#withProgress,
      findHome: async () => ({ addresses: await this.repository.addresses(), prefix: "" }),
      remoteAccess: this.#remoteAccess,
    };
  }

  /** Keeps an environment's last two renders, so that describing a publication or reviewing against it need not repeat them. */
  keepStaged(sources: Sources, render: Render): void {
    const { name } = render.environment;
    const earlier = this.#staged.get(name)?.slice(0, 1) ?? [];
    this.#staged.set(name, [{ ...sources, render }, ...earlier]);
  }

  staged(environment: string, sources: Sources): Render | undefined {
    return this.#staged.get(environment)?.find((kept) => areSameSources(kept, sources))?.render;
  }
}

type Pins = NonNullable<Sources["pins"]>;

/** Under a gate, the pins that count are not those of the commit that is rendered. */
function withPins(environment: EnvironmentSettings, pins: Pins): EnvironmentSettings {
  if (pins.length + environment.pins.length === 0) return environment;
  const stated = (app: string, revision: string): AppPin =>
    environment.pins.find((pin) => pin.app === app && pin.revision === revision) ?? { app, revision };
  return { ...environment, pins: pins.map((pin) => stated(pin.app, revisionOf(pin))) };
}

function revisionOf({ revision, commit }: Pins[number]): string {
  return revision ?? commit.slice(0, 12);
}
