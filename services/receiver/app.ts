import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import express, { type NextFunction, type Request, type Response, Router } from "express";
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import { WEBHOOK_PATH, type WebhookHandler } from "./webhooks.ts";

interface AppOptions {
  readonly webhook: WebhookHandler | undefined;
  readonly routers: readonly Router[];
  readonly metrics: Registry;
  /** Why this process cannot take work just now, if it cannot. */
  readonly findObstacle: () => Promise<string | undefined>;
  readonly log: Logger;
}

/** The routes that every role has, beside the given ones. */
export function createApp({ webhook, routers, metrics, findObstacle, log }: AppOptions): RequestListener {
  function fail(error: Error, request: IncomingMessage, response: ServerResponse): void {
    // The query is left out, since a dashboard link has its signature there.
    log.error({ path: request.url?.split("?")[0], error: error.stack }, "A request failed.");
    if (response.headersSent) response.destroy();
    else plain(response, 500, "The request failed. The service's log says why.");
  }

  const app = express().disable("x-powered-by");
  app.get("/healthz", (_request, response) => plain(response, 200, "ok"));
  app.get("/readyz", async (_request, response) => {
    const obstacle = await findObstacle();
    plain(response, obstacle ? 503 : 200, obstacle ?? "ok");
  });
  app.get("/metrics", async (_request, response) => {
    response.type(metrics.contentType).send(await metrics.metrics());
  });
  if (webhook) app.use(Router().post(WEBHOOK_PATH, webhook));
  for (const router of routers) app.use(router);

  app.use((_request, response) => plain(response, 404, "Not found."));
  // Express's own handler would send the stack.
  app.use((error: Error & { status?: number }, request: Request, response: Response, _next: NextFunction) => {
    if (error.status && error.status < 500)
      return plain(response, error.status, "The request was not understood.");
    fail(error, request, response);
  });

  // Express would cost a delivery more than all its checks do. It still routes the path's other spellings.
  return (request, response) => {
    const isDelivery = webhook && request.method === "POST" && request.url === WEBHOOK_PATH;
    if (isDelivery) webhook(request, response).catch((error: Error) => fail(error, request, response));
    else app(request, response);
  };
}

function plain(response: ServerResponse, status: number, text: string): void {
  response.statusCode = status;
  response.setHeader("content-type", "text/plain; charset=utf-8").end(`${text}\n`);
}
