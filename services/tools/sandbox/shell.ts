import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { constants } from "node:os";
import type { Readable } from "node:stream";
import { type Exit, MAX_OUTPUT_BYTES, NOT_RUN, notStarted } from "./execute.ts";

/** A shell reports a program that a signal ended as this plus the signal's number. */
const SIGNALLED = 128;
const STATUS_DIGITS = 3;

/**
 * A process that a command leaves behind could print into the next one's output. For the first process of a
 * namespace, -1 means the others in that namespace, all of which it has started.
 */
const END_LEFTOVERS = "[ $$ = 1 ] && kill -KILL -1 2>/dev/null";

/**
 * A running shell that takes one command after another. All of them print to its two pipes, so after each it
 * prints a mark to both. The mark is random, and the command is never told it.
 */
export class Shell {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #ended: Promise<Exit["status"]>;

  /** The command must start a shell as the first process of a new namespace, which must end when the command does. */
  constructor([path = "", ...args]: readonly string[]) {
    const child = spawn(path, args, { cwd: "/", env: {} });
    this.#child = child;
    this.#ended = new Promise((resolve, reject) => {
      child.on("error", (error) => reject(notStarted(path, error)));
      child.on("close", (status, signal) => resolve(signal ?? status ?? 0));
    });
    // `run` learns of either failure when the output ends early.
    this.#ended.catch(() => {});
    child.stdin?.on("error", () => {});
  }

  /** After any status but 0, the shell may have ended. */
  async run(command: string, timeMs: number): Promise<Exit> {
    const { pid, stdin, stdout, stderr } = this.#child;
    if (pid === undefined) await this.#ended;

    let passedLimit: Exit["passedLimit"];
    const stop = (limit: Exit["passedLimit"]): void => {
      passedLimit ??= limit;
      this.#child.kill("SIGKILL");
    };
    const mark = randomUUID();
    const lines = [
      `${command} </dev/null`,
      "status=$?",
      END_LEFTOVERS,
      `printf %0${STATUS_DIGITS}d${mark} $status`,
      `printf ${mark} >&2`,
    ];
    stdin.write(`${lines.join("\n")}\n`);
    const timer = setTimeout(stop, timeMs, "time");
    const onExcess = (): void => stop("output");
    const [printed, complaint] = await Promise.all([
      readUntil(mark, stdout, onExcess),
      readUntil(mark, stderr, onExcess),
    ]).finally(() => clearTimeout(timer));

    const errorText = complaint.bytes.toString().trim();
    if (passedLimit || !printed.isComplete || !complaint.isComplete) {
      // The shell's own number would pass for the command's verdict on its input.
      const ended = await this.#ended;
      const status = typeof ended === "string" ? ended : NOT_RUN;
      return { status, passedLimit, output: Buffer.alloc(0), errorText };
    }
    const status = Number(printed.bytes.subarray(-STATUS_DIGITS).toString());
    return {
      status: signalOf(status) ?? status,
      output: printed.bytes.subarray(0, -STATUS_DIGITS),
      errorText,
    };
  }

  /** For when no command is running. */
  async close(): Promise<void> {
    this.#child.stdin?.end();
    await this.#ended.catch(() => {});
  }
}

/** Makes one word of any text. */
export function quoteForShell(text: string): string {
  if (text.includes("\0")) throw new Error("No program can be given a NUL character.");
  return /^[\w./=-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

interface Printed {
  /** Without the mark. */
  readonly bytes: Buffer;
  /** False if the stream ended first. */
  readonly isComplete: boolean;
}

function readUntil(mark: string, stream: Readable, onExcess: () => void): Promise<Printed> {
  const chunks: Buffer[] = [];
  let length = 0;
  let ending = "";
  return new Promise((resolve) => {
    function finish(isComplete: boolean): void {
      stream.off("data", add).off("close", end);
      const bytes = Buffer.concat(chunks);
      resolve({ bytes: isComplete ? bytes.subarray(0, -mark.length) : bytes, isComplete });
    }
    function add(chunk: Buffer): void {
      length += chunk.length;
      if (length > MAX_OUTPUT_BYTES) onExcess();
      else chunks.push(chunk);
      ending = (ending + chunk.subarray(-mark.length).toString("latin1")).slice(-mark.length);
      if (ending === mark) finish(true);
    }
    const end = (): void => finish(false);
    if (stream.closed) end();
    else stream.on("data", add).on("close", end);
  });
}

function signalOf(status: number): string | undefined {
  return Object.entries(constants.signals).find(([, number]) => SIGNALLED + number === status)?.[0];
}
