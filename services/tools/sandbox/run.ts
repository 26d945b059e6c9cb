import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { limiter } from "../../base/index.ts";
import type { Program } from "../program.ts";
import { type Exit, execute, onFreeCore, withoutWorkFolder } from "./execute.ts";
import { OwnRoot, type WholeSandbox } from "./own-root.ts";
import { limitCommands, type Sandbox, SHELL, type ToolRun, variablesOf } from "./sandbox.ts";
import { asMachineFault, withWorkFolder } from "./work-folder.ts";

/** More work folders are made ready than there are cores, so that no core waits for one. */
const withRoomOnDisk = limiter(2 * availableParallelism());

/** By all that a root is set up with. They are kept only while some run is under way or waits its turn. */
const idleRoots = new Map<string, OwnRoot[]>();
let unfinishedRuns = 0;

/** Runs a program on a private copy of the files, once a core is free. Throws a `MachineFault` if the machine fails. */
export async function runInSandbox(sandbox: Sandbox, program: Program, run: ToolRun): Promise<Exit> {
  const { unshare, mount } = sandbox;
  unfinishedRuns++;
  try {
    return await withRoomOnDisk(() =>
      unshare && mount
        ? runInOwnRoot({ ...sandbox, unshare, mount }, program, run)
        : runOnHost(sandbox, program, run),
    );
  } catch (error) {
    throw asMachineFault(error);
  } finally {
    if (--unfinishedRuns === 0) await closeIdleRoots();
  }
}

async function runInOwnRoot(sandbox: WholeSandbox, program: Program, run: ToolRun): Promise<Exit> {
  const key = JSON.stringify([sandbox, program, run.limits.memoryBytes]);
  const root = idleRoots.get(key)?.pop() ?? new OwnRoot(sandbox, program);
  try {
    return await root.run(run);
  } finally {
    if (root.isReusable) idleRoots.set(key, [...(idleRoots.get(key) ?? []), root]);
    else await root.close();
  }
}

async function closeIdleRoots(): Promise<void> {
  const roots = [...idleRoots.values()].flat();
  idleRoots.clear();
  await Promise.all(roots.map((root) => root.close()));
}

/** Each step of the command replaces itself with the next, so there is one process, and a signal reaches the program. */
function runOnHost({ unshare, limitsMemory }: Sandbox, program: Program, run: ToolRun): Promise<Exit> {
  const { memoryBytes, timeMs } = run.limits;
  const words = [
    ...(unshare ? [unshare, "--map-root-user", "--net", "--"] : []),
    ...(limitsMemory ? [SHELL, "-c", `${limitCommands(program, memoryBytes)} exec "$@"`, "sh"] : []),
    program.path,
    ...run.args,
  ];
  return withWorkFolder(run.files, tmpdir(), async (folder) => {
    const cwd = join(folder.root, folder.cwd);
    const env = variablesOf(run, join(folder.root, folder.home), program.searchPath);
    return withoutWorkFolder(await onFreeCore(() => execute({ words, cwd, env }, timeMs)), folder.root, cwd);
  });
}
