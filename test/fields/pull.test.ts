import { once } from "node:events";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { configMap, runIn } from "./support.ts";

/** A manifest as published with the values `defaults`, and now holding `current`. */
function version(defaults: Record<string, string>, current = defaults, extra = "") {
  const names = Object.keys(defaults);
  const data = names.map((name) => `${name}: ${current[name]}`).join("\n");
  const manifest = configMap(Object.fromEntries(names.map((name) => [name, `/data/${name}`])), data + extra);
  return manifest.replace(/^data:\n/m, `    knot8.io/original: '${JSON.stringify(defaults)}'\n$&`);
}

const V1 = { a: "one", b: "two" };
const LOCAL = version(V1, { ...V1, a: "mine" });
const V2 = version({ a: "one", b: "new" });
const MERGED = V2.replace("a: one", "a: mine");

function pull(local: string, upstream: string, ...flags: string[]) {
  const files = { "app.yaml": local, "v1.yaml": version(V1, V1, "\nfixed: old"), "v2.yaml": upstream };
  return runIn(files, ["fields", "pull", "-f", "app.yaml", "v2.yaml", ...flags]);
}

const codesIn = (stderr: string) => [...stderr.matchAll(/\w+\[[\w-]+\](?=:)/g)].map(([code]) => code);

describe("merging", () => {
  it("is silent, also with --strict, when nothing is lost", async () => {
    const upstream = version({ a: "one", b: "new" }, undefined, "\nadded: upstream # new");
    const result = await pull(LOCAL, upstream, "--strict");

    expect(result).toMatchObject({ status: 0, stderr: "" });
    expect(result.files["app.yaml"]).toBe(upstream.replace("a: one", "a: mine"));
  });

  it.each([
    ["field-conflict", LOCAL, version({ a: "theirs", b: "two" })],
    ["field-removed", LOCAL, version({ b: "two" })],
    ["no-baseline", LOCAL.replace(/.*original.*\n/, ""), V2],
    ["edit-dropped", `${LOCAL}  extra: mine\n`, V2],
    ["edit-dropped", `# mine\n${LOCAL}`, V2],
  ])("warns of %s, and fails on it with --strict", async (code, local, upstream) => {
    const [lenient, strict] = [await pull(local, upstream), await pull(local, upstream, "--strict")];

    expect([lenient.status, ...codesIn(lenient.stderr)]).toEqual([0, `warning[${code}]`]);
    expect([strict.status, ...codesIn(strict.stderr)]).toEqual([1, `error[${code}]`]);
    expect(strict.files["app.yaml"]).toBe(local);
  });

  it("tells local edits from upstream's changes when given the base", async () => {
    const flags = ["--strict", "--base", "v1.yaml"];
    const upstream = `${V2}  fixed: new\n`;

    expect(await pull(`${LOCAL}  fixed: old\n`, upstream, "--strict")).toMatchObject({ status: 1 });
    expect(await pull(`${LOCAL}  fixed: old\n`, upstream, ...flags)).toMatchObject({ status: 0, stderr: "" });
    expect((await pull(`${LOCAL}  fixed: mine\n`, upstream, ...flags)).stderr).toContain(
      "changes data.fixed",
    );
    expect((await pull(LOCAL, upstream, ...flags)).stderr).toContain("You removed data.fixed");
  });

  it("carries a field together with another that lies inside it", async () => {
    const manifest = (image: string) =>
      configMap({ image: "/data/a", tag: "/data/a/~(oci)/tag" }, `a: ${image}`);

    expect((await pull(manifest("web:mine"), manifest("web:2"))).files["app.yaml"]).toBe(
      manifest("web:mine"),
    );
  });

  it("refuses several files, and an upstream with no manifest", async () => {
    const files = { "k/a.yaml": LOCAL, "k/b.yaml": LOCAL, "v2.yaml": V2, page: "<html></html>" };

    expect(await runIn(files, ["fields", "pull", "-f", "k", "v2.yaml"])).toMatchObject({ status: 1, files });
    expect(await runIn(files, ["fields", "pull", "-f", "k/a.yaml", "page"])).toMatchObject({
      status: 1,
      files,
    });
  });
});

describe("over HTTP", () => {
  const ROUTES = {
    "/v2/app.yaml": (response) => response.end(V2),
    "/latest": (response) => response.writeHead(302, { location: "/v2/app.yaml" }).end(),
    "/loop": (response) => response.writeHead(302, { location: "/loop" }).end(),
    "/to-file": (response) => response.writeHead(302, { location: "file:///v2.yaml" }).end(),
    "/private": (response, { headers }) =>
      headers.authorization === `Basic ${btoa("me:p@ss")}` ? response.end(V2) : response.writeHead(401).end(),
    "/huge": (response) =>
      response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(V2 + "\n".repeat(2 ** 21))),
    "/stalled": (response) => response.write(V2),
    "/cut": (response) =>
      response.writeHead(200, { "content-length": 9999 }).write(V2, () => response.destroy()),
  };
  const server = createServer((request, response) => {
    const route = ROUTES[request.url.split("?")[0]];
    return route ? route(response, request) : response.writeHead(404).end(V2);
  });
  beforeAll(() => once(server.listen(0, "127.0.0.1"), "listening").then(() => undefined));
  afterAll(() => {
    server.closeAllConnections();
    server.close();
  });

  function pullFrom(path: string, flags: string[] = [], user = "") {
    const address = `http://${user}127.0.0.1:${server.address().port}${path}`;
    return runIn({ "app.yaml": LOCAL }, ["fields", "pull", "-f", "app.yaml", address, ...flags]);
  }

  it.each([
    ["/v2/app.yaml", ""],
    ["/latest", ""],
    ["/private", "me:p%40ss@"],
  ])("merges %s", async (path, user) => {
    expect(await pullFrom(path, [], user)).toMatchObject({ status: 0, files: { "app.yaml": MERGED } });
  });

  it.each([
    ["/missing?token=hush", [], "answered 404"],
    ["/private", [], "answered 401"],
    ["/loop", [], "more than 10 times"],
    ["/to-file", [], "redirects from http to file"],
    ["/huge", ["--max-size", "1"], "larger than 1 MiB"],
    ["/stalled", ["--timeout", "0.2"], "more than 0.2 s"],
    ["/cut", [], "Cannot download"],
    ["/v2/app.yaml?checksum=sha256:ab", [], "not supported"],
  ])("leaves the file alone for %s, and prints no credential", async (path, flags, message) => {
    const result = await pullFrom(path, flags, "me:hush@");

    expect(result).toMatchObject({ status: 1, files: { "app.yaml": LOCAL } });
    expect(result.stderr).toContain(message);
    expect(result.stderr).not.toContain("hush");
  });
});
