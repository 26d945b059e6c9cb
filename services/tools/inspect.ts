import { OLDEST_HELM } from "./helm.ts";
import { TOOL_LIMITS } from "./invocation.ts";
import type { Program } from "./program.ts";
import { runTool } from "./run-tool.ts";
import { sandboxFor } from "./sandbox/choose.ts";

/** What the operating system keeps a tool from, on this machine. */
export interface Isolation {
  readonly network: boolean;
  readonly files: boolean;
  readonly memory: boolean;
  /** Why a restriction is missing, as the end of a sentence. */
  readonly obstacle?: string;
}

export async function isolationOf(program: Program): Promise<Isolation> {
  const { unshare, mount, limitsMemory, obstacle } = await sandboxFor(program);
  return { network: unshare !== undefined, files: mount !== undefined, memory: limitsMemory, obstacle };
}

/** The version of a helm that is too old, and the oldest that will do. */
export async function outdatedHelm(program: Program): Promise<{ found: string; oldest: string } | undefined> {
  const invocation = { args: ["version", "--short"], files: new Map() };
  const [result] = await runTool(program, invocation, TOOL_LIMITS);
  const version = result?.type === "printed" ? /\bv(\d+)\.(\d+)/.exec(result.output.toString()) : null;
  if (!version) return undefined;
  const [major, minor] = [Number(version[1]), Number(version[2])];
  if ((major - OLDEST_HELM.major || minor - OLDEST_HELM.minor) >= 0) return undefined;
  return { found: `${major}.${minor}`, oldest: `${OLDEST_HELM.major}.${OLDEST_HELM.minor}` };
}
