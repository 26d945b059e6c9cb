import express, { type RequestHandler, Router } from "express";
import { Gate, mayAct } from "./gate.ts";
import {
  type Dashboard,
  type Handler,
  rerun,
  showGraph,
  showOverview,
  showRun,
  showRuns,
  signIn,
  signOut,
} from "./handlers.ts";
import { Problem, problemPage } from "./pages/problem.ts";
import { signInPage } from "./pages/sign-in.ts";
import { redirect, sendPage, sendStylesheet } from "./respond.ts";
import { STYLESHEET_PATH } from "./stylesheet.ts";
import { Visit } from "./visit.ts";

/** Who may use a route. `link` is an admin or whoever has the run's signed link, and `action` changes something. */
type Access = "anyone" | "link" | "admin" | "action";

export function dashboardRouter(options: Omit<Dashboard, "gate"> & { readonly adminToken: string }): Router {
  const { adminToken, ...parts } = options;
  const dashboard = { ...parts, gate: new Gate(adminToken) };
  const route = (access: Access, handle: Handler): RequestHandler => guarded(dashboard, access, handle);
  const form = express.urlencoded({ limit: "16kb" });

  return Router()
    .get(`/${STYLESHEET_PATH}`, (_request, response) => sendStylesheet(response))
    .get("/", route("admin", showOverview))
    .get("/runs", route("admin", showRuns))
    .get("/runs/:id", route("link", showRun))
    .get("/runs/:id/graph", route("link", showGraph))
    .post("/runs/:id/rerun", form, route("action", rerun))
    .get("/sign-in", (_request, response) => redirect(response, "./"))
    .post("/sign-in", form, route("anyone", signIn))
    .post("/sign-out", form, route("action", signOut));
}

function guarded(dashboard: Dashboard, access: Access, handle: Handler): RequestHandler {
  return async (request, response) => {
    const linkedRun = access === "link" ? String(request.params.id) : undefined;
    const visit = new Visit(request, dashboard.gate.identify(request, linkedRun));
    if (access !== "anyone" && visit.visitor.type === "stranger") {
      return sendPage(response, 401, signInPage(visit, { next: request.method === "GET" ? visit.here : "" }));
    }
    try {
      if (access === "action" && !mayAct(visit.visitor, request)) throw new Problem("foreign-form");
      await handle(dashboard, { request, response, visit });
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      sendPage(response, error.status, problemPage(visit, error));
    }
  };
}
