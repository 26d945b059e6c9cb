import { existsSync } from "node:fs";
import { open } from "node:fs/promises";
import { delimiter } from "node:path";
import { LRUCache } from "lru-cache";
import { MachineFault } from "../../base/index.ts";
import { TOOL_LIMITS } from "../invocation.ts";
import { findProgram, type Program } from "../program.ts";
import { runInSandbox } from "./run.ts";
import { type Sandbox, SHELL } from "./sandbox.ts";

/** An answer is kept only for a while, because a trial can fail by accident. */
const sandboxes = new LRUCache<string, Sandbox, Program>({
  max: 16,
  ttl: 10 * 60_000,
  ignoreFetchAbort: true,
  fetchMethod: (_key, _stale, { context }) => trySandboxes(context),
});

/** The strongest sandbox in which this program runs here. */
export async function sandboxFor({ helper, ...program }: Program): Promise<Sandbox> {
  const own = await sandboxes.forceFetch(`${program.path} ${program.stamp}`, { context: program });
  if (!helper || !own.mount) return own;
  const ofHelper = await sandboxFor(helper);
  return { ...ofHelper, needsLibraries: own.needsLibraries || ofHelper.needsLibraries };
}

async function trySandboxes(program: Program): Promise<Sandbox> {
  // We cannot know which files a wrapper script needs, nor what asking it for its version would do.
  const isWrapper = await isScript(program);
  async function withVersion(sandbox: Sandbox): Promise<Sandbox> {
    return isWrapper ? sandbox : { ...sandbox, version: (await tryOut(sandbox, program)).version };
  }

  if (process.platform !== "linux" || !existsSync(SHELL)) {
    return withVersion({ limitsMemory: false, obstacle: `that needs Linux and ${SHELL}` });
  }
  const folders = ["/usr/bin", "/bin", program.searchPath].join(delimiter);
  const unshare = (await findProgram("unshare", folders))?.path;
  const mount = (await findProgram("mount", folders))?.path;
  if (!unshare || !mount) {
    return withVersion({ limitsMemory: true, obstacle: "unshare or mount is not installed" });
  }

  let obstacle = `${program.path} is a script`;
  for (const needsLibraries of isWrapper ? [] : [false, true]) {
    const whole = { unshare, mount, needsLibraries, limitsMemory: true };
    const trial = await tryOut(whole, program);
    if (trial.obstacle === undefined) return { ...whole, version: trial.version };
    obstacle = trial.obstacle;
  }

  const offline = { unshare, limitsMemory: true, obstacle };
  const second = isWrapper
    ? await tryOut(offline, { ...program, path: SHELL }, ["-c", ":"])
    : await tryOut(offline, program);
  if (second.obstacle === undefined) return { ...offline, version: second.version };
  return withVersion({ limitsMemory: true, obstacle: second.obstacle });
}

async function isScript({ path }: Program): Promise<boolean> {
  // A program that may be run but not read is no script.
  const file = await open(path).catch(() => undefined);
  if (!file) return false;
  const { buffer } = await file.read(Buffer.alloc(2), 0, 2).finally(() => file.close());
  return buffer.toString() === "#!";
}

/** What the program printed, or else what went wrong. */
type Trial = Pick<Sandbox, "version" | "obstacle">;

async function tryOut(sandbox: Sandbox, program: Program, args = ["version"]): Promise<Trial> {
  const run = { args, files: new Map(), timeZone: "UTC", limits: TOOL_LIMITS };
  const { status, output, errorText } = await runInSandbox(sandbox, program, run);
  if (status === "SIGKILL") throw new MachineFault(`${program.name} was ended by SIGKILL.`);
  if (status === 0) return { version: output.toString() };
  return { obstacle: `a trial ended with "${errorText.split("\n")[0] || status}"` };
}
