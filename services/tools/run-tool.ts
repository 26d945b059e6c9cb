import { setTimeout as sleep } from "node:timers/promises";
import { MachineFault } from "../base/index.ts";
import type { Clock } from "./clocks.ts";
import type { Invocation, ToolLimits } from "./invocation.ts";
import type { Program } from "./program.ts";
import { sandboxFor } from "./sandbox/choose.ts";
import { type Exit, NOT_RUN } from "./sandbox/execute.ts";
import { runInSandbox } from "./sandbox/run.ts";
import type { Sandbox } from "./sandbox/sandbox.ts";
import { UnwritableName } from "./sandbox/work-folder.ts";

/** What the sources made a tool do. The same sources would make it do so again. */
export type ToolResult =
  | { readonly type: "printed"; readonly output: Buffer }
  | { readonly type: "failed"; readonly errorText: string }
  | { readonly type: "over-limit"; readonly limit: "time" | "output" | "memory" }
  | { readonly type: "unwritable"; readonly path: string };

/** Runs a tool once for each clock, in a temporary copy of the files. Throws a `MachineFault` if the machine fails. */
export async function runTool(
  program: Program,
  { args, files }: Invocation,
  limits: ToolLimits,
  clocks: readonly Clock[] = [{ timeZone: "UTC" }],
): Promise<ToolResult[]> {
  const sandbox = await sandboxFor(program);
  const runs: Promise<Exit>[] = [];
  try {
    for (const { timeZone, pauseMs } of clocks) {
      if (pauseMs !== undefined) await Promise.all(runs).then(() => sleep(pauseMs));
      runs.push(runInSandbox(sandbox, program, { args, files, timeZone, limits }));
    }
    // No run may outlive this call, even if another could not be started.
    await Promise.allSettled(runs);
    return (await Promise.all(runs)).map((exit) => resultOf(exit, program, sandbox));
  } catch (error) {
    if (error instanceof UnwritableName) return [{ type: "unwritable", path: error.path }];
    throw error;
  }
}

function resultOf(exit: Exit, { name }: Program, sandbox: Sandbox): ToolResult {
  const { status, passedLimit, output, errorText } = exit;
  if (passedLimit) return { type: "over-limit", limit: passedLimit };
  if (sandbox.limitsMemory && status === GO_CRASH && OUT_OF_MEMORY.test(errorText)) {
    return { type: "over-limit", limit: "memory" };
  }
  const fault = machineFaultIn(exit);
  if (fault) throw new MachineFault(`${name} ${fault}.`);
  if (status === 0) return { type: "printed", output };
  return { type: "failed", errorText };
}

/** Both tools refuse their input with status 1. A Go program that crashes ends with 2. */
const GO_CRASH = 2;

const OUT_OF_MEMORY = /^fatal error: .*(?:out of memory|cannot allocate memory)/m;
const NO_THREAD = /^runtime(?:\/cgo)?: (?:failed to create new OS thread|pthread_create failed)/m;
const CAUGHT_SIGNAL = /^SIG[A-Z]+(?=: )/;
const KILLED_HELPER = /\(is 'helm' installed\?\): signal: (\w+)$/;
const LAUNCHER = /^(?:unshare|mount|(?:\/bin\/)?sh): .*/;
/** A system call's error, as Go prints it. The verb keeps a chart's own words from being taken for one. */
const SYSTEM_ERROR =
  /\b(?:open|read|write|mkdir|l?stat|readdirent|getwd)\b[^:\n]*: (no space left on device|disk quota exceeded|too many open files|input\/output error|cannot allocate memory|read-only file system|stale (?:NFS )?file handle)/;
/** helm catches SIGTERM and SIGINT, prints this among the manifests, and may still end with status 0. */
const CANCELLED = /^Release \S+ has been cancelled\.\n/;

/** What the machine did to a tool, as the end of a sentence. It repeats nothing that came from the sources. */
function machineFaultIn({ status, output, errorText }: Exit): string | undefined {
  if (typeof status === "string") return `was ended by ${status}`;
  if (CANCELLED.test(output.toString("utf8", 0, 200))) return "was told to stop";
  if (status === 0) return undefined;
  const launcher = LAUNCHER.exec(errorText)?.[0];
  if (launcher) return `could not be started (${launcher})`;
  if (status >= NOT_RUN) return `could not be run, or was killed (status ${status})`;

  const helperSignal = KILLED_HELPER.exec(errorText)?.[1];
  if (helperSignal) return `lost helm to a signal (${helperSignal})`;
  if (status === GO_CRASH) {
    const signal = CAUGHT_SIGNAL.exec(errorText)?.[0];
    if (signal) return `was ended by ${signal}`;
    if (OUT_OF_MEMORY.test(errorText)) return "was refused memory";
    if (NO_THREAD.test(errorText)) return "was refused a thread";
  }
  const reason = SYSTEM_ERROR.exec(errorText)?.[1];
  return reason && `failed: ${reason}`;
}
