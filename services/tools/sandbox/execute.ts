import { execFile } from "node:child_process";
import { availableParallelism } from "node:os";
import { limiter, MachineFault } from "../../base/index.ts";

export const MAX_OUTPUT_BYTES = 256 * 2 ** 20;

/** A shell's status for a program that it could not run. Those above it stand for signals. */
export const NOT_RUN = 126;

/** Every run of a tool goes through this. */
export const onFreeCore = limiter(availableParallelism());

export interface Command {
  /** The program's path, and then its arguments. */
  readonly words: readonly string[];
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
}

/** How a process ended. */
export interface Exit {
  /** A number, or the name of a signal. */
  readonly status: number | string;
  /** Set if we ended it. */
  readonly passedLimit?: "time" | "output";
  readonly output: Buffer;
  readonly errorText: string;
}

/** Throws a `MachineFault` if the process cannot be started. */
export function execute({ words, cwd, env }: Command, timeout: number): Promise<Exit> {
  const [path = "", ...args] = words;
  const limits = { timeout, maxBuffer: MAX_OUTPUT_BYTES, killSignal: "SIGKILL" } as const;
  return new Promise((resolve, reject) => {
    const child = execFile(
      path,
      args,
      { cwd, env, ...limits, encoding: "buffer" },
      (error, output, stderr) => {
        const exit = {
          status: error?.signal ?? error?.code ?? 0,
          output,
          errorText: stderr.toString().trim(),
        };
        if (error?.code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") resolve({ ...exit, passedLimit: "output" });
        else if (error?.killed) resolve({ ...exit, passedLimit: "time" });
        else if (error?.syscall) reject(notStarted(path, error));
        else resolve(exit);
      },
    );
    child.stdin?.end();
  });
}

export function notStarted(path: string, { code }: Error & { readonly code?: unknown }): MachineFault {
  return new MachineFault(`${path} could not be started (${code}).`);
}

/** A message must be the same for each run, and the folder's name is not. Both paths are as the tool sees them. */
export function withoutWorkFolder(exit: Exit, folder: string, cwd: string): Exit {
  const errorText = exit.errorText.replaceAll(`${cwd}/`, "").replaceAll(cwd, ".").replaceAll(folder, "");
  return { ...exit, errorText };
}
