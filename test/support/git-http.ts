import { spawn } from "node:child_process";
import type { IncomingMessage, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { GIT_VARIABLES } from "./git.ts";

/** Answers one request of git's HTTP protocol from a bare repository, through git's own CGI program. */
export async function serveGit(
  folder: string,
  url: URL,
  request: IncomingMessage,
  body: Buffer,
  response: ServerResponse,
) {
  const backend = spawn("git", ["http-backend"], {
    stdio: ["pipe", "pipe", "ignore"],
    env: {
      ...GIT_VARIABLES,
      GIT_PROJECT_ROOT: folder,
      GIT_HTTP_EXPORT_ALL: "1",
      GIT_PROTOCOL: request.headers["git-protocol"] ?? "",
      PATH_INFO: url.pathname.replace(/^.*?\.git/, ""),
      QUERY_STRING: url.search.slice(1),
      REQUEST_METHOD: request.method,
      REMOTE_USER: "preapply",
      CONTENT_TYPE: request.headers["content-type"] ?? "",
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"] ?? "",
    },
  });
  backend.stdin.on("error", () => {}).end(body);
  const output = await buffer(backend.stdout);
  const end = output.indexOf("\r\n\r\n");
  const lines = output.subarray(0, end).toString().split("\r\n");
  const { Status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
  response.writeHead(Number.parseInt(Status, 10), headers).end(output.subarray(end + 4));
}
