import { execFile, execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { MachineFault } from "../../services/base/index.ts";
import { Diagnostics } from "../../services/compiler/diagnostics/index.ts";
import { folderTree } from "../../services/project/index.ts";
import { buildApp, findProgram, isolationOf } from "../../services/tools/index.ts";
import { TOOL_LIMITS } from "../../services/tools/invocation.ts";
import { runTool } from "../../services/tools/run-tool.ts";
import { preapply } from "../support/cli.ts";
import { readFiles, temporaryFolder, writeFiles, yaml } from "../support/files.ts";
import { checkoutWith } from "../support/git.ts";
import { describeWith, programPath } from "../support/needs.ts";

let requests = 0;
let server = "";
const listener = createServer((_, response) => {
  requests++;
  response.end("{}");
});
beforeAll(async () => {
  await once(listener.listen(0, "127.0.0.1"), "listening");
  server = `http://127.0.0.1:${listener.address().port}`;
});
afterAll(() => listener.close());

function project(app, files) {
  const settings = `{ version: 1, apps: [${app}], namespace: shop, environments: { prod: {} } }`;
  return temporaryFolder({ "preapply.yaml": settings, ...files });
}

async function renderWith(programs, cwd, ...args) {
  const env = { PATH: programs.map((name) => dirname(programPath(name))).join(delimiter) };
  const { stdout, status } = await preapply(["render", "--format", "json", ...args], { cwd, env });
  return { status, ...JSON.parse(stdout) };
}

function configMap(name, data = "{}") {
  return `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata: ${data}\n`;
}

const chart = (name, more = "") => `{ apiVersion: v2, name: ${name}, version: 1.0.0, ${more} }`;

describeWith(["helm"], "a Helm chart as an app", () => {
  const renderChart = (files) =>
    renderWith(["helm"], project("cache", { "cache/Chart.yaml": chart("cache"), ...files }));

  it("sees the cluster's version and APIs if they are stated, and otherwise asks for them", async () => {
    const files = {
      "cache/Chart.yaml": chart("cache", "kubeVersion: '<1.30.0'"),
      "cache/templates/main.yaml": configMap(
        "seen",
        `{ version: {{ .Capabilities.KubeVersion.Version }}, has: "{{ .Capabilities.APIVersions.Has "example.com/v1" }}" }`,
      ),
    };
    const stated = "{ path: cache, helm: { kubeVersion: 1.29.3, apiVersions: [example.com/v1] } }";
    expect((await renderWith(["helm"], project(stated, files))).objects).toMatchObject([
      { data: { version: "v1.29.3", has: "true" } },
    ]);
    expect((await renderChart(files)).diagnostics).toMatchObject([
      { code: "tool-failed", hint: expect.stringContaining("helm.kubeVersion") },
    ]);
  });

  it("fails with a command that repeats the failure", async () => {
    const cwd = project("{ path: cache, helm: { values: [prod.yaml] } }", {
      "prod.yaml": "size: huge",
      "cache/Chart.yaml": chart("cache"),
      "cache/templates/main.yaml": "{{ fail .Values.size }}",
    });
    const [{ hint }] = (await renderWith(["helm"], cwd)).diagnostics;
    const env = { HOME: cwd, PATH: dirname(programPath("helm")) };
    expect(spawnSync(hint.split("`")[1], { shell: true, cwd, env }).stderr.toString()).toContain("huge");
  });

  it("is built with its release, namespace, values, CRDs and local dependencies, and then gets fields", async () => {
    const cwd = project(
      "{ name: cache, path: charts/cache, helm: { release: fast, values: ['helm/a,{env}.yaml'] } }",
      {
        "helm/a,prod.yaml": "size: large",
        "charts/cache/Chart.yaml": chart(
          "cache",
          "dependencies: [{ name: common, version: 1.0.0, repository: 'file://../common' }]",
        ),
        "charts/cache/values.yaml": "size: small",
        "charts/cache/crds/first.yaml": configMap("from-crds"),
        "charts/cache/templates/main.yaml": yaml`
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: {{ .Release.Name }}
          annotations: { field.knot8.io/colour: /data/colour }
        data: { size: {{ .Values.size }}, in: {{ .Release.Namespace }}, colour: red }
      `,
        "charts/cache/templates/test.yaml":
          "{ apiVersion: v1, kind: Pod, metadata: { name: test, annotations: { helm.sh/hook: test } } }",
        "charts/common/Chart.yaml": chart("common"),
        "charts/common/templates/main.yaml": configMap("shared"),
      },
    );
    expect(await renderWith(["helm"], cwd, "--set", "colour=blue")).toMatchObject({
      diagnostics: [],
      objects: [
        {
          metadata: { name: "fast", namespace: "shop" },
          data: { size: "large", in: "shop", colour: "blue" },
        },
        { metadata: { name: "from-crds" } },
        { metadata: { name: "shared" } },
      ],
    });
  });

  it.each(["randAlphaNum 16", 'now | date "2006-01-02"', "now | unixEpoch"])(
    "is refused if it uses %s, without showing the value",
    async (call) => {
      const { diagnostics } = await renderChart({
        "cache/templates/main.yaml": configMap("a", `\n  token: {{ ${call} | quote }}`),
      });
      expect(diagnostics).toMatchObject([
        {
          code: "tool-output-unstable",
          file: "cache/templates/main.yaml",
          message:
            'The chart of app cache gives different output each time, first at "token". Every render would change the cluster.',
        },
      ]);
    },
  );

  it("may repeat a key, whose last value is kept, but may not run two objects together", async () => {
    expect(
      await renderChart({ "cache/templates/main.yaml": configMap("a", "{ b: first, b: last }") }),
    ).toMatchObject({
      objects: [{ data: { b: "last" } }],
      diagnostics: [{ severity: "warning", code: "duplicate-key" }],
    });
    const together = await renderChart({ "cache/templates/main.yaml": configMap("a") + configMap("b") });
    expect(together.diagnostics).toMatchObject([{ severity: "error", code: "duplicate-key" }]);
  });

  it("has its errors placed in the template", async () => {
    const { diagnostics } = await renderChart({
      "cache/templates/main.yaml": configMap("a", '{{ required "size is needed" .Values.size }}'),
    });
    expect(diagnostics).toMatchObject([
      {
        code: "tool-failed",
        file: "cache/templates/main.yaml",
        line: 5,
        message: expect.stringContaining("size is needed"),
      },
    ]);
  });

  it
    .runIf(process.platform === "linux")
    .each([
      '{{ $a := "x" }}{{ range until 40 }}{{ $a = print $a $a }}{{ end }}',
      '{{ repeat 100000000000 "x" }}',
    ])("is at fault if it passes the memory limit with %s", async (template) => {
    const diagnostics = new Diagnostics();
    const tree = folderTree(temporaryFolder({ "Chart.yaml": chart("a"), "templates/a.yaml": template }));
    const variables = { PATH: dirname(programPath("helm")) };
    const limits = { memoryBytes: 256 * 2 ** 20 };
    await buildApp({ tree, app: { name: "a", folder: "" }, tool: "helm", variables, limits }, diagnostics);
    expect(diagnostics.all).toMatchObject([
      { code: "tool-limit-exceeded", message: expect.stringContaining("256 MiB of memory") },
    ]);
  });

  it("passes on its author's advice, also from an archive, less the values in it", async () => {
    const advice = "Set db.password, or name a Secret in db.passwordRef";
    const cwd = project("cache", {
      "cache/Chart.yaml": chart("cache"),
      "cache/values.yaml": "db: { password: admin }",
      "db/Chart.yaml": chart("db"),
      "db/templates/_advice.tpl": `{{ define "advice" }}\n${advice}\n  The admin cannot use {{ .Values.password }}{{ end }}`,
      "db/templates/secret.yaml": 'kind: Secret\n{{ include "advice" . | fail }}',
    });
    mkdirSync(join(cwd, "cache/charts"));
    execFileSync(programPath("helm"), ["package", "db", "-d", "cache/charts"], { cwd, env: { HOME: cwd } });
    expect((await renderWith(["helm"], cwd)).diagnostics).toMatchObject([
      { message: `helm could not build app cache: ${advice} The <hidden> cannot use <hidden>` },
    ]);

    const template = `kind: Secret\n{{ required "${advice}" .Values.password }}`;
    expect((await renderChart({ "cache/templates/main.yaml": template })).diagnostics).toMatchObject([
      { line: 2, message: `helm could not build app cache: ${advice}` },
    ]);
  });

  it("fetches no schema, and no dependency that is not allowed", async () => {
    const dependency = `dependencies: [{ name: redis, version: 1.0.0, repository: '${server}' }]`;
    expect((await renderChart({ "cache/Chart.yaml": chart("cache", dependency) })).diagnostics).toMatchObject(
      [{ code: "remote-not-allowed" }],
    );
    expect(
      await renderChart({
        "cache/templates/main.yaml": configMap("a"),
        "cache/values.schema.json": JSON.stringify({ $ref: `${server}/schema.json` }),
      }),
    ).toMatchObject({
      status: 0,
      diagnostics: [{ code: "chart-schema-skipped" }],
    });
    const rebased = { $ref: "#/enum/0", enum: [{ $id: `${server}/a.json`, items: { $ref: "#/b" } }] };
    expect(
      (await renderChart({ "cache/values.schema.json": JSON.stringify(rebased) })).diagnostics,
    ).toContainEqual(expect.objectContaining({ code: "chart-schema-skipped" }));
    expect(requests).toBe(0);
  });

  it("is refused a parameter that no program can be given", async () => {
    const diagnostics = new Diagnostics();
    const request = {
      tree: folderTree(temporaryFolder({ "Chart.yaml": chart("a") })),
      app: { name: "a", folder: "" },
      tool: "helm",
      variables: { PATH: dirname(programPath("helm")) },
      assignments: [{ flag: "set", name: "word", value: "a\0b" }],
    };
    await buildApp(request, diagnostics);
    expect(diagnostics.all).toMatchObject([{ code: "tool-failed", message: expect.stringContaining("NUL") }]);
  });

  it("is still checked against a schema of its own", async () => {
    const { diagnostics } = await renderChart({ "cache/values.schema.json": '{ "required": ["size"] }' });
    expect(diagnostics).toMatchObject([{ code: "tool-failed", message: expect.stringContaining("size") }]);
  });
});

describeWith(["kustomize"], "a kustomization as an app", () => {
  const OVERLAY = {
    "base/kustomization.yaml":
      "{ resources: [settings.yaml], configMapGenerator: [{ name: files, files: [a=sub/a.txt], envs: [.env] }] }",
    "base/settings.yaml": configMap("settings", "{ size: small }"),
    "base/sub/a.txt": "text",
    "base/.env": "B=b",
    "plugins/kustomization.yaml": "resources: [patch.yaml]",
    "plugins/patch.yaml":
      "{ apiVersion: builtin, kind: PatchTransformer, metadata: { name: p }, path: size.yaml }",
    "overlays/prod/kustomization.yaml":
      "{ resources: [../../base], namePrefix: prod-, transformers: [../../plugins] }",
    "overlays/prod/size.yaml": configMap("settings", "{ size: large }"),
  };
  const BUILT = {
    diagnostics: [],
    objects: [
      { data: { a: "text", B: "b" } },
      { metadata: { name: "prod-settings" }, data: { size: "large" } },
    ],
  };

  it("is built from bases, generators and transformers outside its folder", async () => {
    expect(
      await renderWith(["kustomize"], project("{ name: web, path: 'overlays/{env}' }", OVERLAY)),
    ).toMatchObject(BUILT);
  });

  it("is built without a project too, from inside the overlay", async () => {
    expect(
      await renderWith(["kustomize"], join(temporaryFolder(OVERLAY), "overlays/prod"), "."),
    ).toMatchObject(BUILT);
  });

  it("embeds a file of the working tree with the line endings that a commit gives it", async () => {
    const names = ["converted.txt", "kept.txt", "new.txt"];
    const checkout = checkoutWith({
      ...readFiles(project("web", {})),
      ".gitattributes": "*.txt eol=crlf\nkept.txt -text\n",
      "web/kustomization.yaml": `configMapGenerator: [{ name: a, files: [${names.join(", ")}] }]`,
      "web/converted.txt": "a\r\n",
      "web/kept.txt": "b\r\n",
    });
    writeFiles(checkout.folder, { "web/new.txt": "c\r\n" });

    const { objects } = await renderWith(["kustomize", "git"], checkout.folder);
    expect(objects[0].data).toEqual({ "converted.txt": "a\n", "kept.txt": "b\r\n", "new.txt": "c\n" });
  });

  it("gives what kustomize gives for the files as they are written", async () => {
    const cwd = project("web", {
      "web/kustomization.yaml": yaml`
        namePrefix: own-
        <<: { namePrefix: merged- }
        resources: [a.yaml] # a comment
        commonAnnotations: &notes { date: 2024-01-15, time: 12:30, url: "a: b", text: "é\\t😀" }
        labels: [{ pairs: { size: "010" }, includeSelectors: no }]
        transformers:
          - settings.yaml
          - |
            apiVersion: builtin
            kind: SuffixTransformer
            metadata: { name: a }
            suffix: -one
            fieldSpecs: [{ path: metadata/name }]
        configMapGenerator: [{ name: made, literals: [a=b], options: { annotations: *notes } }]
      `,
      "web/settings.yaml": `{ apiVersion: builtin, kind: AnnotationsTransformer, metadata: { name: b },
        annotations: { word: yes, tagged: !!str 1.10 }, fieldSpecs: [{ path: data, create: true }] }`,
      "web/a.yaml": configMap("a"),
    });
    const request = { tree: folderTree(cwd), app: { name: "web", folder: "web" }, tool: "kustomize" };
    const variables = { PATH: dirname(programPath("kustomize")) };
    const { bytes } = await buildApp({ ...request, variables }, new Diagnostics());
    expect(String(bytes)).toContain("merged-a-one");
    expect(String(bytes)).toBe(
      String(execFileSync(programPath("kustomize"), ["build", "web"], { cwd, stdio: "pipe" })),
    );
  });

  it.each([
    ["a missing file", "envs: [missing.env]", "tool-input-missing"],
    ["a syntax error", "literals: [a=b]]", "yaml-syntax"],
  ])("has %s in an inline plugin reported on its own line", async (_name, line, code) => {
    const cwd = project("web", {
      "web/kustomization.yaml": yaml`
        generators:
          - |
            apiVersion: builtin
            kind: SecretGenerator
            ${line}
      `,
    });
    const { diagnostics } = await renderWith(["kustomize"], cwd);
    expect(diagnostics).toMatchObject([{ code, file: "web/kustomization.yaml", line: 5 }]);
  });

  it("is kept from the network and other files by the system, if our own check fails", async ({ skip }) => {
    const program = await findProgram("kustomize", dirname(programPath("kustomize")));
    const isolation = await isolationOf(program);
    skip(!isolation.files, isolation.obstacle);

    const outside = temporaryFolder({ "kustomization.yaml": "configMapGenerator: [{ name: outside }]" });
    for (const text of [
      `configMapGenerator: [{ name: a, files: ["k=${server}/a"] }]`,
      `resources: ["${"../".repeat(20)}${outside}"]`,
    ]) {
      const files = new Map([["kustomization.yaml", Buffer.from(text)]]);
      const invocation = { args: ["build"], files };
      expect(await runTool(program, invocation, TOOL_LIMITS)).toMatchObject([{ type: "failed" }]);
      expect(requests).toBe(0);
      // With no isolation, the same file builds.
      await promisify(execFile)(program.path, ["build"], {
        cwd: temporaryFolder({ "kustomization.yaml": text }),
      });
      requests = 0;
    }
  });

  it.each([
    ["resources: [URL/a.yaml]", "remote-not-allowed"],
    ["resources: [sops.yaml]\n<<: { resources: [URL/a.yaml] }", "remote-not-allowed"],
    ["configMapGenerator: [{ name: a, files: [sops.yaml], <<: { files: [k=URL/a] } }]", "remote-not-allowed"],
    ["resources: [sops.yaml]\n<<: { resources: [../../outside.yaml] }", "tool-input-missing"],
    [
      "transformers: ['--- { apiVersion: builtin, kind: PatchTransformer, path: URL/a }']",
      "remote-not-allowed",
    ],
    [
      "transformers: ['{ apiVersion: builtin, kind: A, \"<<\": { path: URL/a } }']",
      "tool-feature-unsupported",
    ],
    ["configMapGenerator: [{ name: a, files: [kustomization.yaml] }]", "tool-feature-unsupported"],
    ["resources: ['URL/acme/repo.git//base?ref=v1']", "remote-not-allowed"],
    ["Resources: [URL/a.yaml]", "remote-not-allowed"],
    ["resources: [../base]", "remote-not-allowed"],
    ["patches: [{ path: URL/a.yaml }]", "remote-not-allowed"],
    ["secretGenerator: [{ name: a, files: [a=URL/a] }]", "remote-not-allowed"],
    [
      "transformers: ['{ apiVersion: builtin, kind: PatchTransformer, metadata: { name: a }, path: URL/a }']",
      "remote-not-allowed",
    ],
    ["transformers: [../patched]", "tool-feature-unsupported"],
    [
      "generators: ['{ apiVersion: example.com/v1, kind: Plugin, metadata: { name: a } }']",
      "tool-feature-unsupported",
    ],
    ["helmCharts: [{ name: a, repo: URL }]", "remote-not-allowed"],
    ["helmCharts: [{ name: a, releaseName: --post-renderer=a }]", "tool-feature-unsupported"],
    ["helmCharts: [{ name: a, Repo: URL }]", "tool-feature-unsupported"],
    ["helmCharts: [{ name: a, nameTemplate: a }]", "tool-feature-unsupported"],
    ["helmCharts: [{ name: a }]\nhelmGlobals: { chartHome: /charts }", "tool-feature-unsupported"],
    ["helmCharts: [{ name: a }]", "tool-input-missing"],
    ["helmChartInflationGenerator: [{ chartName: a, chartRepoUrl: URL }]", "tool-feature-unsupported"],
    ["resources: [missing.yaml]", "tool-input-missing"],
    ["resources: [../../outside.yaml]", "tool-input-missing"],
    ["resources: [folder-link/outside.yaml]", "tool-input-is-link"],
    ["resources: [link.yaml]", "tool-input-is-link"],
    ["resources: [sops.yaml]", "tool-output-encrypted"],
    ["resourcez: [sops.yaml]", "tool-failed"],
  ])("is refused with %s", async (kustomization, code) => {
    const parent = temporaryFolder({
      "outside.yaml": configMap("outside"),
      "project/preapply.yaml": "{ version: 1, apps: [web], environments: { prod: {} } }",
      "project/web/kustomization.yaml": kustomization.replace("URL", server),
      "project/web/sops.yaml": `${configMap("a")}sops: { mac: "ENC[x]" }`,
      "project/base/kustomization.yaml": `components: [${server}/a]`,
      "project/patched/kustomization.yaml": "namePrefix: a",
    });
    symlinkSync(join(parent, "outside.yaml"), join(parent, "project/web/link.yaml"));
    symlinkSync(parent, join(parent, "project/web/folder-link"));
    const { status, diagnostics } = await renderWith(["kustomize"], join(parent, "project"));
    expect(status).toBe(1);
    expect(diagnostics.filter(({ severity }) => severity === "error")).toMatchObject([{ code }]);
    expect(requests).toBe(0);
  });
});

describe("running a tool", () => {
  /** A script stands in for kustomize, to show what a tool is given. */
  function withScript(script) {
    const folder = temporaryFolder({
      "bin/kustomize": `#!/bin/sh\n${script}\n`,
      "web/kustomization.yaml": "resources: [a.yaml]",
      "web/a.yaml": "a",
      "web/unused": "",
    });
    chmodSync(join(folder, "bin/kustomize"), 0o755);
    async function build(fields = {}) {
      const diagnostics = new Diagnostics();
      const variables = { PATH: join(folder, "bin") + delimiter + process.env.PATH, GITHUB_TOKEN: "hunter2" };
      const request = {
        tree: folderTree(folder),
        app: { name: "web", folder: "web" },
        tool: "kustomize",
        variables,
        ...fields,
      };
      return { bytes: (await buildApp(request, diagnostics))?.bytes, diagnostics: diagnostics.all };
    }
    return { folder, build };
  }

  it("says so when it is not installed", async () => {
    expect(
      (await renderWith([], project("cache", { "cache/Chart.yaml": chart("cache") }))).diagnostics,
    ).toMatchObject([
      {
        code: "tool-not-installed",
        file: "cache/Chart.yaml",
        message: "App cache is built by helm, which is not on PATH.",
      },
    ]);
  });

  it("gives it a private copy of just its files, and none of our variables", async () => {
    const { bytes } = await withScript("find . -type f | sort; env").build();
    const [first, second, ...variables] = String(bytes).trim().split("\n");
    expect([first, second]).toEqual(["./web/a.yaml", "./web/kustomization.yaml"]);
    const names = variables
      .map((line) => line.split("=")[0])
      .filter((name) => !["PWD", "SHLVL", "_"].includes(name));
    expect(names.sort()).toEqual([
      "GIT_ALLOW_PROTOCOL",
      "GOGC",
      "GOMAXPROCS",
      "GOMEMLIMIT",
      "HOME",
      "KUBECONFIG",
      "PATH",
      "TMPDIR",
      "TZ",
    ]);
    const home = /^HOME=(.*)/m.exec(String(bytes))[1];
    expect(() => readFileSync(home)).toThrow("ENOENT");
  });

  it("removes what it leaves behind, and follows no link in doing so", async () => {
    const outside = temporaryFolder({ "a.yaml": "kept", "kustomization.yaml": "kept" });
    const { bytes } = await withScript(`mv web left; ln -s ${outside} web; pwd`).build();
    expect(existsSync(String(bytes).trim())).toBe(false);
    expect(Object.values(readFiles(outside))).toEqual(["kept", "kept"]);
  });

  it("gives it a kustomization as we read it", async () => {
    const { folder, build } = withScript("cat web/kustomization.yaml");
    writeFiles(folder, { "web/kustomization.yaml": "a: &a [a.yaml] # b\n<<: { resources: *a }\n---\nc: d" });
    expect(String((await build()).bytes)).toBe("{resources: [a.yaml], a: [a.yaml]}");
  });

  it("runs it again only when one of its files changes", async () => {
    const { folder, build } = withScript("pwd");
    const first = await build();
    writeFiles(folder, { "web/unused": "changed" });
    expect((await build()).bytes).toBe(first.bytes);
    writeFiles(folder, { "web/a.yaml": "changed" });
    expect((await build()).bytes).not.toEqual(first.bytes);
  });

  it("stops it at the time limit", async () => {
    expect((await withScript("exec sleep 60").build({ limits: { timeMs: 50 } })).diagnostics).toMatchObject([
      { code: "tool-limit-exceeded" },
    ]);
  });

  it.each([
    ["kill -KILL $$", "was ended by SIGKILL"],
    ["exit 137", "was killed"],
    ["echo 'SIGQUIT: quit' >&2; exit 2", "was ended by SIGQUIT"],
    ["echo 'Release web has been cancelled.'", "was told to stop"],
    [
      "echo 'Error: hunter2: write /a: no space left on device' >&2; exit 1",
      "kustomize failed: no space left",
    ],
    ["rm web/a.yaml", "could not use the temporary folder"],
  ])("throws after `%s`, and builds anew the next time", async (fault, reason) => {
    const { build } = withScript(`[ -e "$0.ran" ] && exec echo built\ntouch "$0.ran"\n${fault}`);
    const error = await build().catch((thrown) => thrown);
    expect(error).toBeInstanceOf(MachineFault);
    expect(error.message).toContain(reason);
    expect(String((await build()).bytes)).toBe("built\n");
  });

  it("throws while there is no temporary folder", async () => {
    const { folder, build } = withScript("echo built");
    onTestFinished(() => vi.unstubAllEnvs());
    vi.stubEnv("TMPDIR", join(folder, "gone"));
    await expect(build()).rejects.toThrow(MachineFault);
    vi.unstubAllEnvs();
    expect(String((await build()).bytes)).toBe("built\n");
  });

  it("does not repeat a complaint that it does not know", async () => {
    const { diagnostics } = await withScript(
      `echo 'Error: bad patch {"kind":"Secret","stringData":{"a":"hunter2"}}' >&2; exit 1`,
    ).build();
    expect(diagnostics[0].message).toBe(
      "kustomize could not build app web: its message is not shown, as it may hold a secret.",
    );
  });
});

it("refuses a kustomization below the top of an app, even one that states no type", async () => {
  const cwd = project("web", {
    "web/base/settings.yaml": configMap("settings"),
    "web/base/kustomization.yaml": "resources: [settings.yaml]",
  });
  expect(await renderWith([], cwd)).toMatchObject({ status: 1, diagnostics: [{ code: "nested-tool-file" }] });
});
