import type { Request, Response } from "express";
import type { Html } from "./html.ts";
import { STYLESHEET } from "./stylesheet.ts";

/** The pages have no script and no inline style, so the policy allows neither. */
const CONTENT_POLICY = [
  "default-src 'none'",
  "style-src 'self'",
  "img-src data:",
  "form-action 'self'",
  "base-uri 'none'",
  "frame-ancestors 'none'",
].join("; ");

const HEADERS = {
  "content-security-policy": CONTENT_POLICY,
  "cache-control": "no-store",
  // A signed link's key is in the address, and pages link to the forge.
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "x-robots-tag": "noindex",
};

/** Of the JSON that scripts get. */
const FORMAT_VERSION = 1;

export function sendPage(response: Response, status: number, page: Html): void {
  if (status === 401) response.set("www-authenticate", 'Bearer realm="preapply"');
  response.status(status).set(HEADERS).type("html").send(page.text);
}

export function wantsJson(request: Request): boolean {
  return request.accepts("html", "json") === "json";
}

export function sendJson(response: Response, status: number, data: object): void {
  response
    .status(status)
    .set(HEADERS)
    .json({ version: FORMAT_VERSION, ...data });
}

export function redirect(response: Response, address: string): void {
  response.status(303).set(HEADERS).location(address).end();
}

/** Pages ask for it by its digest, so a browser may keep it. */
export function sendStylesheet(response: Response): void {
  response
    .set({ ...HEADERS, "cache-control": "public, max-age=86400" })
    .type("css")
    .send(STYLESHEET);
}
