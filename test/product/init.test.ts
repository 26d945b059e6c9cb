import { dirname } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { configMap, configNode, definition, instance, names } from "../kro/support.ts";
import { preapply } from "../support/cli.ts";
import { documents, readFiles, temporaryFolder } from "../support/files.ts";
import { describeWith, programPath } from "../support/needs.ts";

const config = (name: string) => documents(configMap(name));

async function init(files: Record<string, string>, args: string[] = [], env = {}) {
  const cwd = temporaryFolder(files);
  const result = await preapply(["init", ...args], { cwd, env });
  const settings = parse(readFiles(cwd)["preapply.yaml"] ?? "");
  async function rendered(environment: string) {
    const { stdout } = await preapply(["render", "--format", "json", "--env", environment], { cwd, env });
    expect(JSON.parse(stdout).diagnostics.filter(({ severity }) => severity !== "note")).toEqual([]);
    return names(JSON.parse(stdout)).sort();
  }
  return { ...result, settings, rendered, cwd };
}

describe("init", () => {
  it("gives an empty folder a first app", async () => {
    const { status, settings, rendered } = await init({ "README.md": "Hello." });

    expect(status).toBe(0);
    expect(settings).toMatchObject({ apps: ["apps/*"], environments: { staging: {}, prod: {} } });
    expect(await rendered("prod")).toEqual(["hello"]);
  });

  it("finds apps and a library, and renders every object once", async () => {
    const { settings, rendered } = await init({
      "apps/web/a.yaml": config("a"),
      "apps/web/more/b.yaml": config("b"),
      "apps/api/c.yaml": documents(instance({})),
      "infra/d.yml": config("d"),
      "infra/dns/e.yaml": config("e"),
      "platform/app.yaml": documents(definition({ spec: { a: "string" } }, configNode("c"))),
      "top.yaml": config("top"),
      "mkdocs.yml": "site_name: Docs",
      ".github/workflows/ci.yaml": "on: push",
    });

    expect(settings).toMatchObject({
      library: ["platform"],
      apps: [{ name: "main", path: "." }, "apps/*", "infra"],
    });
    expect(await rendered("staging")).toEqual(["a", "b", "c", "d", "e", "top"]);
  });

  it("takes the environments that are given, and writes nothing for a name that cannot be one", async () => {
    const files = { "web/a.yaml": config("a") };

    expect(Object.keys((await init(files, ["--env", "dev", "no,eu"])).settings.environments)).toEqual([
      "dev",
      "no",
      "eu",
    ]);
    expect(await init(files, ["--env", "a b"])).toMatchObject({ status: 1, settings: null });
  });

  it("leaves an existing project alone", async () => {
    expect(await init({ "preapply.yaml": "version: 1" })).toMatchObject({
      status: 1,
      settings: { version: 1 },
    });
  });
});

describeWith(["helm", "kustomize"], "init with charts and overlays", () => {
  const overlay = (name: string) => `resources: [../../base]\nnamePrefix: ${name}-`;

  it.each([
    ["alone", {}, []],
    ["below a plain app", { "top.yaml": config("top") }, ["top"]],
  ])(
    "takes the overlays' names for environments, and builds each base once, %s",
    async (_name, more, extra) => {
      const PATH = [
        ...["helm", "kustomize"].map((name) => dirname(programPath(name))),
        process.env.PATH,
      ].join(":");
      const files = {
        "billing/base/kustomization.yaml": "resources: [a.yaml]",
        "billing/base/a.yaml": config("a"),
        "billing/overlays/dev/kustomization.yaml": overlay("dev"),
        "billing/overlays/live/kustomization.yaml": overlay("live"),
        "charts/cache/Chart.yaml": "apiVersion: v2\nname: cache\nversion: 1.0.0",
        "charts/cache/templates/b.yaml": config("{{ .Release.Name }}"),
        ...more,
      };

      const { settings, rendered } = await init(files, [], { PATH });

      expect(Object.keys(settings.environments)).toEqual(["dev", "live"]);
      expect(await rendered("live")).toEqual(["cache", "live-a", ...extra]);
    },
  );
});
