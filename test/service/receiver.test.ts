import { createHmac } from "node:crypto";
import { once } from "node:events";
import type { Server } from "node:http";
import { createRequire } from "node:module";
import { pino } from "pino";
import { Registry } from "prom-client";
import { afterAll, beforeAll, beforeEach, describe, expect, it } from "vitest";
import { createApp } from "../../services/receiver/app.ts";
import { webhookRouter } from "../../services/receiver/webhooks.ts";

const SECRET = "secret";
const LISTED = "codertocat/hello-world";
const FORM = "application/x-www-form-urlencoded";

/** GitHub's own example payloads, by event. */
const EVENTS = createRequire(import.meta.url)("@octokit/webhooks-examples");
const examplesOf = (event) => EVENTS.find(({ name }) => name === event).examples;

function sign(content, secret = SECRET) {
  return `sha256=${createHmac("sha256", secret).update(content).digest("hex")}`;
}

describe("the webhook route", () => {
  const jobs = [];
  let server: Server;

  beforeAll(async () => {
    const log = pino({ enabled: false });
    const queue = { add: async (job) => jobs.push(job) };
    const options = {
      secret: SECRET,
      repositories: [LISTED],
      payloadSize: 200_000,
      queue,
      log,
      onDelivery() {},
    };
    server = createApp({ routers: [webhookRouter(options)], metrics: new Registry(), log }).listen(
      0,
      "127.0.0.1",
    );
    await once(server, "listening");
  });
  beforeEach(() => {
    jobs.length = 0;
  });
  afterAll(() => server.close());

  async function post(event, body, headers = {}) {
    const { status } = await fetch(`http://127.0.0.1:${server.address().port}/webhooks/github`, {
      method: "POST",
      headers: {
        "content-type": "application/json",
        "x-github-event": event,
        "x-hub-signature-256": sign(body),
        ...headers,
      },
      body,
    });
    return status;
  }

  const push = JSON.stringify({ ref: "refs/heads/main", repository: { full_name: LISTED } });

  it.each([
    ["JSON", (json) => json, {}],
    ["form encoding", (json) => new URLSearchParams({ payload: json }).toString(), { "content-type": FORM }],
  ])("takes GitHub's own payloads in %s, and queues only a ref or a number", async (_, encode, headers) => {
    const expected = [];
    for (const event of ["ping", "push", "delete", "pull_request", "check_run", "issue_comment"]) {
      for (const example of examplesOf(event)) {
        const status = await post(event, encode(JSON.stringify(example)), headers);
        expect([200, 202]).toContain(status);
        if (example.repository?.full_name !== "Codertocat/Hello-World") continue;

        if (event === "push") expected.push({ kind: "push", ref: example.ref });
        if (event === "delete") expected.push({ kind: "push", ref: `refs/tags/${example.ref}` });
        if (
          event === "pull_request" &&
          /^(opened|reopened|synchronize|edited|closed)$/.test(example.action)
        ) {
          expected.push({ kind: "review", pullRequest: example.number });
        }
      }
    }
    expect(expected.length).toBeGreaterThan(10);
    expect(jobs).toEqual(expected.map((job) => ({ ...job, repository: LISTED })));
  });

  it("takes a delivery made by hand, with only the number and with curl's content type", async () => {
    const body = JSON.stringify({ action: "opened", number: 7, repository: { full_name: LISTED } });

    expect(await post("pull_request", body, { "content-type": FORM })).toBe(202);
    expect(jobs).toEqual([{ kind: "review", repository: LISTED, pullRequest: 7 }]);
  });

  it("refuses a body that the secret did not sign", async () => {
    for (const signature of [
      "",
      "sha256=",
      sign(push, "other"),
      sign(`${push} `),
      `${sign(push).slice(0, -1)}é`,
    ]) {
      expect(await post("push", push, { "x-hub-signature-256": signature })).toBe(401);
    }
    expect(jobs).toEqual([]);
  });

  it("ignores other repositories and refs, and refuses what it cannot read", async () => {
    expect(await post("push", push.replace(LISTED, "acme/other"))).toBe(200);
    expect(await post("push", push.replace("refs/heads/main", "refs/preapply/state/prod"))).toBe(200);
    for (const body of ["", "{", "null", "[]", '{"repository": 7}'])
      expect(await post("push", body)).toBe(400);
    expect(await post("push", push, { "content-encoding": "gzip" })).toBe(400);
    expect(await post("push", push.padEnd(200_001))).toBe(413);
    expect(jobs).toEqual([]);
  });
});
