import { EventEmitter, once } from "node:events";
import type { Logger } from "pino";
import { GitError, Refusal } from "../../services/git/errors.ts";
import type { Tasks } from "../tasks/tasks.ts";
import type { ReplyMessage, TaskMessage, ThreadSetup } from "./messages.ts";
import { Thread } from "./thread.ts";

/** A cold render costs more than a short wait for the thread that has the caches. */
const WAIT_FOR_WARM_MS = 250;

/** Long-lived render threads. They keep the queue's locks renewed, and make time and memory limits possible. */
export class ThreadPool {
  readonly #setup: ThreadSetup;
  readonly #size: number;
  readonly #threads = new Set<Thread>();
  readonly #busy = new Set<Thread>();
  readonly #events = new EventEmitter().setMaxListeners(0);

  constructor(setup: ThreadSetup, size: number) {
    this.#setup = setup;
    this.#size = size;
  }

  /** Starts the first thread, so that a broken installation shows at once. */
  async start(): Promise<void> {
    await this.#addThread().ready;
  }

  tasksFor(mirror: string, log: Logger): Tasks {
    const call = async <Result>(task: keyof Tasks, request: unknown): Promise<Result> =>
      unwrap(await this.#run({ mirror, task, request }), log) as Result;
    return {
      outline: (request) => call("outline", request),
      stage: (request) => call("stage", request),
      compare: (request) => call("compare", request),
    };
  }

  close(): void {
    for (const thread of this.#threads) thread.stop();
  }

  async #run(message: TaskMessage): Promise<ReplyMessage> {
    let thread = await this.#acquire(message.mirror);
    const hadCaches = thread.mirrors.size > 0;
    try {
      return await thread.run(message);
    } catch (error) {
      // The memory may have gone to the caches of earlier tasks, which is not this one's fault.
      if (!(hadCaches && error instanceof Refusal && error.code === "render-memory-limit")) throw error;
      this.#release(thread);
      thread = this.#addThread();
      this.#busy.add(thread);
      return await thread.run(message);
    } finally {
      this.#release(thread);
    }
  }

  async #acquire(mirror: string): Promise<Thread> {
    const patientUntil = Date.now() + WAIT_FOR_WARM_MS;
    for (;;) {
      const thread = this.#choose(mirror, Date.now() < patientUntil);
      if (thread) {
        this.#busy.add(thread);
        return thread;
      }
      await once(this.#events, "released", { signal: AbortSignal.timeout(WAIT_FOR_WARM_MS) }).catch(() => {});
    }
  }

  #choose(mirror: string, isPatient: boolean): Thread | undefined {
    for (const thread of this.#threads) if (!thread.isAlive) this.#threads.delete(thread);
    const warm = [...this.#threads].filter(({ mirrors }) => mirrors.has(mirror));
    const warmAndIdle = warm.find((thread) => !this.#busy.has(thread));
    if (warmAndIdle || (warm.length > 0 && isPatient)) return warmAndIdle;

    const idle = [...this.#threads].filter((thread) => !this.#busy.has(thread));
    const unused = idle.find(({ mirrors }) => mirrors.size === 0);
    return unused ?? (this.#threads.size < this.#size ? this.#addThread() : idle[0]);
  }

  #addThread(): Thread {
    const thread = new Thread(this.#setup);
    this.#threads.add(thread);
    return thread;
  }

  #release(thread: Thread): void {
    this.#busy.delete(thread);
    this.#events.emit("released");
  }
}

function unwrap(reply: ReplyMessage, log: Logger): unknown {
  if (reply.type === "result") return reply.result;
  if (reply.type === "refusal") throw new Refusal(reply);
  if (reply.type === "git") throw new GitError(reply.message);

  // The same input would fail the same way, and must not hold up the other environments.
  log.error({ error: reply.message }, "A render failed through a bug in preapply.");
  throw new Refusal({
    code: "internal-error",
    message: "Rendering failed through a bug in preapply.",
    hint: "The service's log has the details. Please report them.",
  });
}
