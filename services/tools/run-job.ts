import { execFile } from "node:child_process";
import { constants } from "node:fs";
import { access, mkdir, mkdtemp, realpath, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Job } from "./job.ts";

const MOST_OUTPUT_BYTES = 256 * 1024 * 1024;

export interface Program {
  readonly path: string;
  /** Changes when the program is replaced. */
  readonly stamp: string;
  /** The folders that were searched, which a wrapper script may need too. */
  readonly searchPath: string;
}

export type Outcome =
  | { readonly type: "printed"; readonly output: Buffer }
  | { readonly type: "failed"; readonly complaint: string }
  | { readonly type: "too-slow" | "too-large" };

/** A relative entry of PATH is passed over, since it would find a program in the repository. */
export async function findProgram(name: string, variable = ""): Promise<Program | undefined> {
  const folders = variable.split(delimiter).filter(isAbsolute);
  for (const folder of folders) {
    const path = join(folder, process.platform === "win32" ? `${name}.exe` : name);
    const found = await access(path, constants.X_OK).then(
      () => stat(path),
      () => undefined,
    );
    if (found?.isFile())
      return { path, stamp: `${found.size} ${found.mtimeMs}`, searchPath: folders.join(delimiter) };
  }
  return undefined;
}

/** Runs a job once for each of its clocks, on a private copy of its files. */
export async function runJob(program: Program, job: Job, timeLimitMs: number): Promise<Outcome[]> {
  const root = await realpath(await mkdtemp(join(tmpdir(), "preapply-build-")));
  try {
    const home = join(root, "home");
    const cwd = resolve(root, "project", "inner/".repeat(levelsAbove(job)));
    await Promise.all([mkdir(cwd, { recursive: true }), mkdir(home)]);
    for (const [path, bytes] of job.files) {
      await mkdir(dirname(join(cwd, path)), { recursive: true });
      await writeFile(join(cwd, path), bytes);
    }
    const runs: Promise<Outcome>[] = [];
    for (const { timeZone, pauseMs } of job.clocks) {
      if (pauseMs !== undefined) await Promise.all(runs).then(() => sleep(pauseMs));
      runs.push(execute(program, job, cwd, isolatedVariables(program, home, timeZone), timeLimitMs));
    }
    return await Promise.all(runs);
  } finally {
    await rm(root, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** How far the job's paths climb. It runs that deep inside the copy, so that none of them leaves it. */
function levelsAbove({ files }: Job): number {
  const climbs = [...files.keys()].map((path) => path.split(/[/\\]/).filter((step) => step === "..").length);
  return climbs.reduce((most, levels) => Math.max(most, levels), 0);
}

/** An empty home means no plugins, repositories, credentials or cluster. */
function isolatedVariables(program: Program, home: string, timeZone: string): NodeJS.ProcessEnv {
  return {
    PATH: program.searchPath,
    HOME: home,
    TMPDIR: home,
    KUBECONFIG: join(home, "no-cluster"),
    GIT_ALLOW_PROTOCOL: "none",
    TZ: timeZone,
  };
}

function execute(
  program: Program,
  job: Job,
  cwd: string,
  env: NodeJS.ProcessEnv,
  timeout: number,
): Promise<Outcome> {
  const options = {
    cwd,
    env,
    timeout,
    maxBuffer: MOST_OUTPUT_BYTES,
    killSignal: "SIGKILL",
    encoding: "buffer",
  } as const;
  return new Promise((settle) => {
    const child = execFile(program.path, job.args, options, (error, output, stderr) => {
      if (!error) return settle({ type: "printed", output });
      if (error.code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") return settle({ type: "too-large" });
      if (error.killed) return settle({ type: "too-slow" });
      const complaint = stderr.toString().replaceAll(`${cwd}/`, "").replaceAll(cwd, ".").trim();
      settle({ type: "failed", complaint: complaint || `It ended with ${error.signal ?? error.code}.` });
    });
    child.stdin?.end();
  });
}
