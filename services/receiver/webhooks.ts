import express, { type NextFunction, type Request, type Response, Router } from "express";
import type { Logger } from "pino";
import { megabytes } from "../git/errors.ts";
import { hmacOf, isSameSignature } from "../hmac.ts";
import type { JobQueue } from "../queue/queue.ts";
import { readEvent } from "./events.ts";

const STATUSES = {
  queued: 202,
  ignored: 200,
  malformed: 400,
  unsigned: 401,
  "too-large": 413,
  unavailable: 503,
} as const;

type DeliveryOutcome = keyof typeof STATUSES;

interface WebhookOptions {
  readonly secret: string;
  /** The names of the listed repositories. */
  readonly repositories: readonly string[];
  readonly payloadSize: number;
  readonly queue: JobQueue;
  readonly log: Logger;
  readonly onDelivery: (outcome: DeliveryOutcome) => void;
}

const PATH = "/webhooks/github";

/** Checks each delivery's signature, queues its job and answers at once. */
export function webhookRouter(options: WebhookOptions): Router {
  const { secret, payloadSize, queue, log, onDelivery } = options;
  const listed = new Map(options.repositories.map((name) => [name.toLowerCase(), name]));

  function answer(request: Request, response: Response, outcome: DeliveryOutcome, message: string): void {
    const status = STATUSES[outcome];
    const fields = { delivery: header(request, "delivery"), event: header(request, "event"), outcome };
    log[status < 400 ? "info" : "warn"](fields, message);
    onDelivery(outcome);
    const body = JSON.stringify({ outcome, message });
    response
      .writeHead(status, { "content-type": "application/json", "content-length": Buffer.byteLength(body) })
      .end(body);
  }

  async function receive(request: Request, response: Response): Promise<void> {
    const json = signedPayload(request, secret);
    if (json === undefined) {
      return answer(request, response, "unsigned", "The signature does not match PREAPPLY_WEBHOOK_SECRET.");
    }
    const reading = readEvent(header(request, "event") ?? "", json, (name) => listed.get(name.toLowerCase()));
    if ("malformed" in reading) return answer(request, response, "malformed", reading.malformed);
    if ("ignored" in reading) return answer(request, response, "ignored", reading.ignored);

    try {
      await queue.add(reading.job, header(request, "delivery"));
    } catch {
      return answer(request, response, "unavailable", "The queue cannot be reached. A sweep will catch up.");
    }
    answer(request, response, "queued", `Queued a ${reading.job.kind} job for ${reading.job.repository}.`);
  }

  function refuseBody(error: { type?: string }, request: Request, response: Response, _: NextFunction): void {
    const limit = `The payload is larger than limits.payloadSize, which is ${megabytes(payloadSize)}.`;
    if (error.type === "entity.too.large") answer(request, response, "too-large", limit);
    else answer(request, response, "malformed", "The body could not be read.");
  }

  const readBody = express.raw({ type: () => true, limit: payloadSize, inflate: false });
  return Router().post(PATH, readBody, refuseBody, receive);
}

/** These headers are not signed, so they are cut short before they reach a log. */
function header(request: Request, name: "event" | "delivery"): string | undefined {
  return request.get(`x-github-${name}`)?.slice(0, 100);
}

/** The payload's JSON, if the signature holds. */
function signedPayload(request: Request, secret: string): string | undefined {
  const body: Buffer = request.body ?? Buffer.alloc(0);
  const signature = request.get("x-hub-signature-256") ?? "";
  const text = body.toString();
  // curl calls any body a form, unless it is told otherwise.
  if (text.startsWith("{") || !request.is("application/x-www-form-urlencoded")) {
    return isSigned(body, signature, secret) ? text : undefined;
  }
  // GitHub signs the whole form, and Gitea only the JSON inside it.
  const field = /(?:^|&)(payload=[^&]*)/.exec(text)?.[1];
  const json = new URLSearchParams(field).get("payload") ?? "";
  return isSigned(body, signature, secret) || isSigned(json, signature, secret) ? json : undefined;
}

function isSigned(content: Buffer | string, signature: string, secret: string): boolean {
  return isSameSignature(signature, `sha256=${hmacOf(content, secret)}`);
}
