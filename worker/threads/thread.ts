import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { megabytes, Refusal } from "../../services/git/errors.ts";
import type { ReplyMessage, TaskMessage, ThreadSetup } from "./messages.ts";

/** The build puts it beside the bundle's chunks. */
const ENTRY = new URL("./render-thread.js", import.meta.url);

/** One render thread, as the main thread sees it. It does one task at a time. */
export class Thread {
  /** The mirrors for which it probably has caches. */
  readonly mirrors = new Set<string>();
  readonly ready: Promise<unknown>;
  isAlive = true;
  readonly #worker: Worker;
  readonly #limits: ThreadSetup["limits"];

  constructor(setup: ThreadSetup) {
    this.#limits = setup.limits;
    this.#worker = new Worker(ENTRY, {
      workerData: setup,
      env: {},
      resourceLimits: { maxOldGenerationSizeMb: Math.ceil(setup.limits.renderMemory / 2 ** 20) },
    });
    this.#worker.on("error", () => {
      this.isAlive = false;
    });
    this.ready = once(this.#worker, "message");
  }

  /** Past a limit on time or memory, the thread ends and this throws a `Refusal`. */
  async run(message: TaskMessage): Promise<ReplyMessage> {
    const { renderTime, renderMemory } = this.#limits;
    try {
      await this.ready;
      this.mirrors.add(message.mirror);
      this.#worker.postMessage(message);
      const [reply] = await once(this.#worker, "message", { signal: AbortSignal.timeout(renderTime) });
      return reply;
    } catch (error) {
      this.stop();
      const { code } = error as NodeJS.ErrnoException;
      if (code === "ABORT_ERR") throw tooSlow(renderTime);
      if (code === "ERR_WORKER_OUT_OF_MEMORY") throw tooLarge(renderMemory);
      throw error;
    }
  }

  stop(): void {
    this.isAlive = false;
    void this.#worker.terminate();
  }
}

function tooSlow(limit: number): Refusal {
  return new Refusal({
    code: "render-time-limit",
    message: `Rendering took longer than limits.renderTime, which is ${limit / 1000}s.`,
    hint: "Look for a loop that is far larger than meant, or raise the limit in the service's settings.",
  });
}

function tooLarge(limit: number): Refusal {
  return new Refusal({
    code: "render-memory-limit",
    message: `Rendering took more memory than limits.renderMemory, which is ${megabytes(limit)}.`,
    hint: "Look for a loop that is far larger than meant, or raise the limit in the service's settings.",
  });
}
