import { availableParallelism } from "node:os";
import { join } from "node:path";
import { type Invocation, TOOL_LIMITS, type ToolLimits } from "../invocation.ts";
import type { Program } from "../program.ts";

// A tool gets only files that we checked. The operating system's restrictions, which this folder sets up, are
// for whatever that check misses. They need Linux, and two of them need a user namespace, which many
// containers refuse. So we try them out, and use those that work.

export interface Sandbox {
  /** If set, the tool runs in a network namespace that has no interface up, not even loopback. */
  readonly unshare?: string;
  /** If set too, the tool's root has only its work folder, the program and the system's time zones. */
  readonly mount?: string;
  /** Set if the system's libraries must be mounted too. The usual builds of both tools need none. */
  readonly needsLibraries?: boolean;
  readonly limitsMemory: boolean;
  /** Why a restriction is missing, as the end of a sentence. */
  readonly obstacle?: string;
  /** What the program printed when it was tried out. A wrapper script is not asked. */
  readonly version?: string;
}

export interface ToolRun extends Pick<Invocation, "args" | "files"> {
  readonly timeZone: string;
  readonly limits: ToolLimits;
}

export const SHELL = "/bin/sh";

const HELPER_SECONDS = (4 * TOOL_LIMITS.timeMs) / 1000;

/** All the environment variables of a run. An empty `home` means no plugins, repositories, credentials or cluster. */
export function variablesOf(
  { timeZone, limits }: ToolRun,
  home: string,
  path: string,
): Record<string, string> {
  return {
    PATH: path,
    HOME: home,
    TMPDIR: home,
    TZ: timeZone,
    KUBECONFIG: join(home, "no-cluster"),
    GIT_ALLOW_PROTOCOL: "none",
    // Each run has one core, and is too short to collect garbage as often as Go would, except near the limit.
    GOMAXPROCS: "1",
    GOGC: "400",
    GOMEMLIMIT: String(Math.floor(limits.memoryBytes / 2)),
  };
}

/**
 * Shell commands that limit all that the shell then starts.
 *
 * The limit on data is the real one. Linux checks it only at the allocation after the one that passes it,
 * though, so a wider limit on addresses stops a single huge one. That leaves room for what Go and the C
 * library reserve and never use. If `ulimit` fails, a lower limit is in force already.
 */
export function limitCommands({ helper }: Program, bytes: number): string {
  const reserved = (2048 + 72 * availableParallelism()) * 2 ** 20;
  const [data, addresses] = [bytes, bytes + reserved].map((size) => Math.ceil(size / 1024));
  // Ending a program does not end its helper, which must then not run for ever.
  const time = helper ? ` ulimit -t ${HELPER_SECONDS};` : "";
  return `{ ulimit -d ${data}; ulimit -v ${addresses};${time} } 2>/dev/null;`;
}
