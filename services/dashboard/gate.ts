import type { Request, Response } from "express";
import { isSameSecret, Signer } from "./signer.ts";

const COOKIE = "preapply_session";
const SESSION_SECONDS = 12 * 60 * 60;

/**
 * - `admin`: signed in with a browser. Its forms carry `formToken`, which another site cannot know.
 * - `script`: sent the admin token in a header, which a browser never adds by itself.
 * - `guest`: holds the signed link to the run that it asks for.
 */
export type Visitor =
  | { readonly type: "admin"; readonly formToken: string }
  | { readonly type: "script" }
  | { readonly type: "guest"; readonly key: string }
  | { readonly type: "stranger"; readonly link?: "expired" | "forged" };

/** Decides who is asking. It keeps no state, so any receiver can answer any request. */
export class Gate {
  readonly #adminToken: string;
  readonly #signer: Signer;

  constructor(adminToken: string) {
    this.#adminToken = adminToken;
    this.#signer = new Signer(adminToken);
  }

  /** A signed link counts only where the caller names the run that is being read. */
  identify(request: Request, run?: string): Visitor {
    const bearer = /^Bearer +(.+)$/i.exec(request.get("authorization") ?? "")?.[1];
    if (this.#isAdminToken(bearer)) return { type: "script" };

    const session = sessionsIn(request).find((ticket) => this.#signer.check("session", ticket) === "valid");
    if (session) return { type: "admin", formToken: this.#signer.sign(`form ${session}`) };

    const { key } = request.query;
    if (run === undefined || typeof key !== "string") return { type: "stranger" };
    const link = this.#signer.check(`run ${run}`, key);
    return link === "valid" ? { type: "guest", key } : { type: "stranger", link };
  }

  /** Gives whether the token was right. */
  signIn(request: Request, response: Response): boolean {
    if (!this.#isAdminToken(request.body?.token)) return false;
    const ticket = this.#signer.issue("session", Date.now() + SESSION_SECONDS * 1000);
    setCookie(request, response, ticket, SESSION_SECONDS);
    return true;
  }

  signOut(request: Request, response: Response): void {
    setCookie(request, response, "", 0);
  }

  #isAdminToken(given: unknown): boolean {
    return typeof given === "string" && isSameSecret(given.trim(), this.#adminToken.trim());
  }
}

/** Whether a request that changes something was meant by an admin, and not caused by another site. */
export function mayAct(visitor: Visitor, request: Request): boolean {
  if (visitor.type === "script") return true;
  const given: unknown = request.body?.formToken;
  return visitor.type === "admin" && typeof given === "string" && isSameSecret(given, visitor.formToken);
}

/** Two services under one host name may each have set the cookie. */
function sessionsIn(request: Request): string[] {
  const cookies = request.get("cookie")?.split(/; */) ?? [];
  return cookies.filter((each) => each.startsWith(`${COOKIE}=`)).map((each) => each.slice(COOKIE.length + 1));
}

/** With no Path, the browser takes the folder of the sign-in page, which is right behind a proxy too. */
function setCookie(request: Request, response: Response, value: string, seconds: number): void {
  // TLS usually ends at a proxy, so only the browser knows whether it is on a plain connection.
  const secure = request.get("origin")?.startsWith("http:") ? "" : "; Secure";
  response.append("set-cookie", `${COOKIE}=${value}; Max-Age=${seconds}; HttpOnly; SameSite=Lax${secure}`);
}
