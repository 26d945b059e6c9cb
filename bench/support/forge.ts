import { EventEmitter, once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import express from "express";
import { REPOSITORY } from "./service.ts";

const USER = { login: "preapply" };

/** As much of GitHub's API as a review of one pull request needs. It answers at once. */
export class StubForge implements Disposable {
  readonly #server: Server;
  readonly #events = new EventEmitter();
  #headCommit = "";
  #comments: object[] = [];

  constructor() {
    const repository = `/repos/${REPOSITORY}`;
    const app = express().use(express.json({ limit: "1mb" }));
    app.get("/user", (_request, response) => response.json(USER));
    app.get(`${repository}/pulls`, (_request, response) => response.json([]));
    app.get(`${repository}/pulls/1`, (_request, response) => response.json(this.#pullRequest()));
    app.get(`${repository}/issues/1/comments`, (_request, response) => response.json(this.#comments));
    app.post(`${repository}/statuses/:commit`, (_request, response) => response.json({}));
    app.post(`${repository}/issues/1/comments`, ({ body: { body } }, response) => {
      this.#comments = [{ id: 1, user: USER, body }];
      this.#events.emit("comment", body);
      response.json({});
    });
    this.#server = app.listen(0, "127.0.0.1");
  }

  async url(): Promise<string> {
    if (!this.#server.listening) await once(this.#server, "listening");
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** Opens pull request 1 anew, from the branch `change`. Gives the Markdown of its first comment. */
  async propose(headCommit: string): Promise<string> {
    this.#headCommit = headCommit;
    this.#comments = [];
    const [body] = await once(this.#events, "comment", { signal: AbortSignal.timeout(120_000) });
    return body;
  }

  #pullRequest(): object {
    const head = { ref: "change", sha: this.#headCommit, repo: { full_name: REPOSITORY } };
    return { number: 1, state: "open", base: { ref: "main" }, head };
  }

  [Symbol.dispose](): void {
    this.#server.close().closeAllConnections();
  }
}
