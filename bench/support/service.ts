import { createHmac } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { folderWith } from "./files.ts";
import { PREAPPLY } from "./programs.ts";
import { Server } from "./server.ts";

export const REPOSITORY = "bench/platform";
export const WEBHOOK_PATH = "/webhooks/github";

const WEBHOOK_SECRET = "a-webhook-secret-for-the-benchmark";

/** `preapply serve`, on a loopback port that it picks. */
export class Service extends Server {
  url = "";

  static async start(role: "all" | "receiver", settings: object): Promise<Service> {
    const config = JSON.stringify({ listen: "127.0.0.1:0", poll: "1h", ...settings });
    const folder = folderWith("service", { "service.yaml": config });
    const argv = [process.execPath, PREAPPLY, "serve", "--config", "service.yaml", "--role", role];
    const secrets = {
      PREAPPLY_WEBHOOK_SECRET: WEBHOOK_SECRET,
      ...("forge" in settings && { GITHUB_TOKEN: "unused" }),
    };
    const service = new Service({ folder, argv }, "stderr", secrets);
    service.url = JSON.parse(await service.nextLine(/has started/)).url;
    return service;
  }

  async deliver(event: string, payload: object): Promise<void> {
    const body = JSON.stringify({ ...payload, repository: { full_name: REPOSITORY } });
    const response = await fetch(this.url + WEBHOOK_PATH, {
      method: "POST",
      headers: webhookHeaders(event, body),
      body,
    });
    if (response.status !== 202) throw new Error(`The webhook was not queued: ${await response.text()}`);
  }

  /** The sum of the series that start with `prefix`. */
  async metric(prefix: string): Promise<number> {
    const lines = (await (await fetch(`${this.url}/metrics`)).text()).split("\n");
    const values = lines
      .filter((line) => line.startsWith(prefix))
      .map((line) => Number(line.split(" ").at(-1)));
    return values.reduce((sum, value) => sum + value, 0);
  }

  async idle(): Promise<void> {
    while ((await this.metric("preapply_queue_depth")) > 0) await sleep(100);
  }
}

export function webhookHeaders(event: string, body: string): Record<string, string> {
  return {
    "content-type": "application/json",
    "x-github-event": event,
    "x-github-delivery": "bench",
    "x-hub-signature-256": `sha256=${createHmac("sha256", WEBHOOK_SECRET).update(body).digest("hex")}`,
  };
}
