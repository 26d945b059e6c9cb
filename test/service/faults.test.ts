import { expect, it, onTestFinished } from "vitest";
import { FakeGitHub } from "../support/fake-github.ts";
import type { TestRepository } from "../support/git.ts";
import { describeWith } from "../support/needs.ts";
import { startRedis } from "../support/redis.ts";
import { eventually } from "../support/servers.ts";
import { FaultRun } from "./fault-run.ts";
import { releasesIn, smallProject, trailer } from "./projects.ts";

const PUSHES = Number(process.env.PREAPPLY_FAULT_PUSHES ?? 24);
const SEED = Number(process.env.PREAPPLY_FAULT_SEED ?? 1);
const SETTLE_MS = 180_000;
const ENVIRONMENTS = ["staging", "prod"];

/** Every value that a ref of the remote has had, oldest first. */
function valuesOf(remote: TestRepository, ref: string) {
  return remote.git("reflog", "show", "--format=%H", ref, "--").split("\n").reverse();
}

function expectSettled({ remote, pulls, comments }, tip) {
  for (const name of ENVIRONMENTS) {
    expect(trailer(remote, `refs/preapply/state/${name}`)).toBe(tip.commit);
    expect(releasesIn(remote, `deploy/${name}`)).toEqual([tip.release]);
  }
  for (const { number, state, head } of pulls) {
    const bodies = comments.filter(({ issue }) => issue === number).map(({ body }) => body);
    if (state === "closed") {
      expect(bodies.length).toBeLessThanOrEqual(1);
      expect(remote.resolve(`preview/pr-${number}`)).toBeUndefined();
      continue;
    }
    expect(bodies).toHaveLength(1);
    for (const commit of [tip.commit, head.sha]) expect(bodies[0]).toContain(commit.slice(0, 7));
    expect(releasesIn(remote, `preview/pr-${number}`)).toEqual([tip.release]);
    expect(trailer(remote, `preview/pr-${number}`)).toBe(head.sha);
  }
  return true;
}

/** Gives how many times the deploy branch moved. */
function expectOnlyForward(remote: TestRepository, name: string, tips) {
  let position = 0;
  for (const state of valuesOf(remote, `refs/preapply/state/${name}`)) {
    const source = trailer(remote, state);
    position = tips.findIndex(({ commit }, index) => index >= position && commit === source);
    expect(position, `${name} stepped back to ${source}`).toBeGreaterThanOrEqual(0);
    expect(releasesIn(remote, `${state}^`), `${name} at ${source}`).toEqual([tips[position].release]);
  }
  const heads = valuesOf(remote, `refs/heads/deploy/${name}`);
  expect(heads).toEqual(remote.git("rev-list", "--reverse", `deploy/${name}`).split("\n"));
  const recorded = valuesOf(remote, `refs/preapply/state/${name}`).map((state) =>
    remote.resolve(`${state}^`),
  );
  expect([...new Set(recorded)]).toEqual(heads);
  return heads.length;
}

describeWith(["redis-server"], "three workers under faults", () => {
  it(`end right after ${PUSHES} pushes, without a step back`, {
    timeout: PUSHES * 5000 + 2 * SETTLE_MS,
  }, async () => {
    const [github, redis] = await Promise.all([new FakeGitHub().start(), startRedis()]);
    const repository = github.addRepository(
      "acme/shop",
      smallProject({ more: "previews: { from: staging }" }),
    );
    const { remote } = repository;
    remote.git("config", "core.logAllRefUpdates", "always");
    remote.git("config", "receive.autoGc", "false");
    const run = new FaultRun(github, redis, repository);
    onTestFinished(() => Promise.all([run.stop(), redis.stop(), github.stop()]));

    await run.start();
    const startedAt = Date.now();
    await run.run(PUSHES, SEED);
    const pushedAt = Date.now();
    await eventually("everything to settle", () => expectSettled(repository, run.tips.at(-1)), SETTLE_MS);
    const settledAt = Date.now();

    // Whatever was still under way when things first looked right must leave them right.
    await Promise.all(run.workers.map((worker) => worker.ready()));
    await run.receiver.idle();
    expect(await Promise.all(run.workers.map((worker) => worker.stop()))).toEqual([0, 0, 0]);
    expectSettled(repository, run.tips.at(-1));
    const moves = ENVIRONMENTS.map((name) => expectOnlyForward(remote, name, run.tips));
    const log = run.everyWorker.flatMap(({ records }) => records);
    expect(github.faults).toEqual([]);
    expect(
      log.filter(({ error }) =>
        /^(Type|Range|Reference)?Error: (?!Stream isn't|Command timed|Connection is)/.test(error),
      ),
    ).toEqual([]);

    if (!process.env.PREAPPLY_FAULT_PUSHES) return;
    console.log({
      ...run.counts,
      pullRequests: repository.pulls.length,
      comments: repository.comments.length,
      moves,
      retries: log.filter(({ msg }) => msg.includes("tried again")).length,
      mirrorsReplaced: log.filter(({ msg }) => msg.includes("fetched anew")).length,
      pushingSeconds: (pushedAt - startedAt) / 1000,
      settlingSeconds: (settledAt - pushedAt) / 1000,
    });
  });
});
