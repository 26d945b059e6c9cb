import {
  type HeldSince,
  heldTrailers,
  type PinnedApp,
  pinnedTrailers,
  readHeldTrailers,
  readPinnedTrailers,
} from "../branch/index.ts";
import { Refusal } from "../compiler/diagnostics/index.ts";
import { type Commit, type Refs, type Repository, STATE_PREFIX, writeCommit } from "../git/index.ts";

export const STATE_FORMAT = 1;

/** What was last published for an environment. It is kept in the message of the state ref's commit. */
export interface StateRecord {
  /** The commit whose preapply.yaml was used: the source branch's tip, unless the environment is gated. */
  readonly projectCommit: string;
  /** The commit whose files were rendered: `projectCommit`, unless the environment is pinned. */
  readonly sourceCommit: string;
  /** The id of the blob with the reported live values, if there were any. */
  readonly liveValues?: string;
  readonly pins?: readonly PinnedApp[];
  /** For a gated environment, the source branch's tip, which stated its gates and pins. */
  readonly tip?: string;
  /** When the first environment on its way here published `sourceCommit`, in RFC 3339. */
  readonly enteredAt?: string;
  readonly version: string;
  readonly branch: string;
  readonly deployCommit: string;
  /** The default branch at the time, for when the repository's HEAD names none. */
  readonly defaultBranch: string;
  /** The apps that kept their earlier files. */
  readonly held: readonly HeldSince[];
}

export interface State {
  readonly commit: string;
  readonly format: number;
  /** Undefined if the commit is not one that this version can read. */
  readonly record: StateRecord | undefined;
  /** Why the commit is not believed, if it is not. It then has no record. */
  readonly distrust?: "unsigned" | "rewound";
}

type TrailerField = Exclude<keyof StateRecord, "held" | "pins">;

const TRAILERS: Readonly<Record<TrailerField, string>> = {
  sourceCommit: "Preapply-Source",
  projectCommit: "Preapply-Project",
  version: "Preapply-Version",
  branch: "Preapply-Branch",
  deployCommit: "Preapply-Deploy",
  defaultBranch: "Preapply-Default-Branch",
  liveValues: "Preapply-Live-Values",
  tip: "Preapply-Tip",
  enteredAt: "Preapply-Entered",
};

/** The states of all environments, past and present, by commit and newest first. */
export async function readStates(
  { commits, signatures }: Repository,
  refs: Refs,
): Promise<Map<string, State>> {
  const ids = [...refs].flatMap(([ref, id]) => (ref.startsWith(STATE_PREFIX) ? id : []));
  const verdicts = await Promise.all(ids.map((id) => signatures.isTrusted(id)));
  const found = await Promise.all(ids.filter((_, index) => verdicts[index]).map((id) => commits.read(id)));
  found.sort((left, right) => right.time - left.time);
  const unsigned = ids.filter((_, index) => !verdicts[index]).map((id) => distrusted(id, "unsigned"));
  return new Map([...found.map(parseState), ...unsigned].map((state) => [state.commit, state]));
}

/** For a commit that has been believed before. */
export async function stateAt({ commits }: Repository, id: string | undefined): Promise<State | undefined> {
  return id === undefined ? undefined : parseState(await commits.read(id));
}

export function distrusted(commit: string, distrust: State["distrust"]): State {
  return { commit, format: STATE_FORMAT, record: undefined, distrust };
}

function parseState({ id: commit, parents, message }: Commit): State {
  const trailer = (key: string): string => new RegExp(`^${key}: (\\S+)$`, "m").exec(message)?.[1] ?? "";
  const format = Number(trailer("Preapply-State"));
  const record: StateRecord = {
    projectCommit: trailer(TRAILERS.projectCommit),
    sourceCommit: trailer(TRAILERS.sourceCommit),
    liveValues: /^[0-9a-f]{40}$/.exec(trailer(TRAILERS.liveValues))?.[0],
    pins: readPinnedTrailers(message),
    tip: /^[0-9a-f]{40}$/.exec(trailer(TRAILERS.tip))?.[0],
    enteredAt: Number.isNaN(Date.parse(trailer(TRAILERS.enteredAt)))
      ? undefined
      : trailer(TRAILERS.enteredAt),
    version: trailer(TRAILERS.version),
    branch: trailer(TRAILERS.branch),
    deployCommit: trailer(TRAILERS.deployCommit),
    defaultBranch: trailer(TRAILERS.defaultBranch),
    held: readHeldTrailers(message),
  };
  const namesCommits = [record.projectCommit, record.sourceCommit].every((id) => /^[0-9a-f]{40}$/.test(id));
  // A deploy commit is signed too, and quotes other people's words, so trailers alone do not make a state.
  const isState = format === STATE_FORMAT && message.startsWith(`${subjectOf(record)}\n`);
  const isSound = isState && namesCommits && parents.includes(record.deployCommit);
  return { commit, format, record: isSound ? record : undefined };
}

function subjectOf({ branch }: StateRecord): string {
  return `Record ${branch}`;
}

/** Every push adds a state, so a long soak has many behind it. */
export const MOST_RECORDS = 20_000;

/** The records of a state and of those before it, newest first, and at most `most` of them. */
export async function* pastRecords(
  repository: Repository,
  latest: State | undefined,
  most: number,
): AsyncGenerator<StateRecord> {
  let id = latest?.record && latest.commit;
  for (let read = 0; id !== undefined && read < most; read++) {
    const state: Commit = await repository.commits.read(id);
    const { record } = parseState(state);
    if (record) yield record;
    id = state.parents[1];
  }
}

/** A merge is looked at within moments, or at the next sweep, so its publication is among the last few. */
const MOST_STATES_SEARCHED = 100;

/** The newest record that was published from `commit` or an ancestor of it. `commitOf` gives a record's on that branch. */
export async function recordAsOf(
  repository: Repository,
  latest: State,
  commit: string,
  commitOf: (record: StateRecord) => string,
): Promise<StateRecord | undefined> {
  for await (const record of pastRecords(repository, latest, MOST_STATES_SEARCHED)) {
    const source = await repository.resolve(commitOf(record));
    if (source && (await repository.isAncestor(source, commit))) return record;
  }
  return undefined;
}

/**
 * The deploy commit is the first parent, which keeps it reachable if its branch is deleted. The previous state
 * is the second, so the new commit differs from every earlier one, and a push that expects an old one fails.
 * A state that is not believed is left out. So the signature of a state vouches for all those before it.
 */
export async function writeState(
  repository: Repository,
  record: StateRecord,
  last: State | undefined,
): Promise<State> {
  const trailers = Object.entries(TRAILERS).flatMap(([field, key]) => {
    const value = record[field as TrailerField];
    return value === undefined ? [] : `${key}: ${value}`;
  });
  const lines = [
    subjectOf(record),
    "",
    `Preapply-State: ${STATE_FORMAT}`,
    ...trailers,
    ...pinnedTrailers(record.pins ?? []),
    ...heldTrailers(record.held),
    "",
  ];
  const parents = [record.deployCommit, ...(last && !last.distrust ? [last.commit] : [])];
  const commit = await writeCommit(repository, { parents, message: lines.join("\n") });
  return { commit, format: STATE_FORMAT, record };
}

/** For any ref that preapply keeps. */
export function newerFormat(ref: string): Refusal {
  return new Refusal({
    code: "newer-state",
    message: `${ref} was written by a newer preapply, in a format that this one cannot read.`,
    hint: "Upgrade preapply.",
  });
}
