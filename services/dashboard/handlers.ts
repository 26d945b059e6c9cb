import type { Request, Response } from "express";
import type { Logger } from "pino";
import type { ForgePages } from "../forge/pages.ts";
import type { History, Run } from "../history/history.ts";
import type { JobQueue } from "../queue/queue.ts";
import type { Gate } from "./gate.ts";
import { graphPage } from "./pages/graph.ts";
import { overviewPage } from "./pages/overview.ts";
import { Problem } from "./pages/problem.ts";
import { runPage } from "./pages/run.ts";
import { runsPage } from "./pages/runs.ts";
import { signInPage } from "./pages/sign-in.ts";
import { redirect, sendJson, sendPage, wantsJson } from "./respond.ts";
import type { RunView } from "./views/run-frame.ts";
import type { Visit } from "./visit.ts";

export interface Dashboard {
  readonly gate: Gate;
  readonly repositories: readonly string[];
  readonly history: History;
  readonly queue: JobQueue;
  /** Gives undefined for plain git, which has no pages to link to. */
  readonly pagesOf: (repository: string) => ForgePages | undefined;
  readonly log: Logger;
}

interface Exchange {
  readonly request: Request;
  readonly response: Response;
  readonly visit: Visit;
}

/** Answers a request that has been let in, or throws a `Problem`. */
export type Handler = (dashboard: Dashboard, exchange: Exchange) => Promise<void>;

/** The pages that signing in may lead back to. Anything else could lead to another site. */
const RETURN_PATH = /^runs(\/[\w-]+(\/graph)?)?(\?[\w%&=.*+-]*)?$/;

export async function showOverview(
  dashboard: Dashboard,
  { request, response, visit }: Exchange,
): Promise<void> {
  const { history, pagesOf } = dashboard;
  const repositories = await Promise.all(
    dashboard.repositories.map(async (name) => {
      const [status, runs] = await fromBackend(Promise.all([history.status(name), history.runs(name)]));
      return { name, status, runs };
    }),
  );
  if (wantsJson(request)) return sendJson(response, 200, { repositories });
  sendPage(response, 200, overviewPage(visit, repositories, pagesOf));
}

export async function showRuns(
  { repositories, history }: Dashboard,
  { response, visit }: Exchange,
): Promise<void> {
  const chosen = repositories.filter((name) => name === (visit.query.repository ?? name));
  const runs = await fromBackend(Promise.all(chosen.map((name) => history.runs(name))));
  sendPage(response, 200, runsPage(visit, repositories, runs.flat()));
}

export async function showRun(dashboard: Dashboard, exchange: Exchange): Promise<void> {
  const view = await viewOfRun(dashboard, exchange);
  const { request, response } = exchange;
  if (wantsJson(request)) return sendJson(response, 200, view.run);
  sendPage(response, 200, runPage(view));
}

export async function showGraph(dashboard: Dashboard, exchange: Exchange): Promise<void> {
  sendPage(exchange.response, 200, graphPage(await viewOfRun(dashboard, exchange)));
}

export async function rerun(dashboard: Dashboard, { request, response, visit }: Exchange): Promise<void> {
  const { id, job } = (await findRun(dashboard, request)).summary;
  await fromBackend(dashboard.queue.add(job));
  dashboard.log.info({ run: id, ...job }, "A re-run was queued from the dashboard.");
  if (visit.visitor.type === "script") return sendJson(response, 202, { queued: job });
  redirect(response, visit.linkTo("runs", { repository: job.repository, queued: String(visit.now) }));
}

export async function signIn(
  { gate, log }: Dashboard,
  { request, response, visit }: Exchange,
): Promise<void> {
  const wanted: unknown = request.body?.next;
  const next = typeof wanted === "string" && RETURN_PATH.test(wanted) ? wanted : "";
  if (gate.signIn(request, response)) return redirect(response, visit.root + next);
  log.warn({ address: request.ip }, "A sign-in to the dashboard was refused.");
  sendPage(response, 401, signInPage(visit, { next, wasRefused: true }));
}

export async function signOut({ gate }: Dashboard, { request, response, visit }: Exchange): Promise<void> {
  gate.signOut(request, response);
  redirect(response, visit.root);
}

async function viewOfRun(dashboard: Dashboard, { request, visit }: Exchange): Promise<RunView> {
  const run = await findRun(dashboard, request);
  return { visit, run, pages: dashboard.pagesOf(run.summary.job.repository) };
}

/** A repository that is taken off the list takes its runs with it. */
async function findRun({ history, repositories }: Dashboard, request: Request): Promise<Run> {
  const run = await fromBackend(history.run(String(request.params.id)));
  if (!run || !repositories.includes(run.summary.job.repository)) throw new Problem("no-such-run");
  return run;
}

function fromBackend<T>(answer: Promise<T>): Promise<T> {
  return answer.catch(() => {
    throw new Problem("backend-away");
  });
}
