import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Asks again until `check` gives something truthy. A throw counts as "not yet". */
export async function eventually<T>(what: string, check: () => T | Promise<T>, timeoutMs = 60_000) {
  const start = Date.now();
  const deadline = start + timeoutMs;
  let cause: unknown;
  while (Date.now() < deadline) {
    try {
      const result = await check();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    // Many checks run git, and on a busy machine would slow down what they wait for.
    await sleep(Math.min(25 + (Date.now() - start) / 10, 500));
  }
  throw new Error(`Gave up waiting for ${what}`, { cause });
}

export async function stopProcess(child: ChildProcess, signal: NodeJS.Signals = "SIGTERM") {
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.kill(signal);
  await once(child, "exit");
}
