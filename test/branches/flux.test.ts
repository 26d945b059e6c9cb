import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { layOut, layOutFolders, planUpdate } from "../../services/branch/index.ts";
import { Diagnostics } from "../../services/compiler/diagnostics/index.ts";
import { preapply, renderIn } from "../support/cli.ts";
import { readFiles, temporaryFolder, writeFiles } from "../support/files.ts";
import { describeWith, programPath } from "../support/needs.ts";
import { FLUX_PROJECT } from "./flux-project.ts";
import { asBytes, manifest, ordered, rendered, service, workload } from "./objects.ts";

function forFlux(objects, settings = {}) {
  const render = ordered(objects, { ordering: "flux", ...settings });
  const files = layOut(render);
  return { ...render, kustomization: (app = "web") => parse(files.get(`_flux/${app}.flux.yaml`)) };
}

function ready(plain, ...expressions) {
  return rendered(plain, { readyWhen: { variable: "db", expressions } });
}

describe("an app's Kustomization", () => {
  it("has a stable name, waits, prunes, and leaves its objects behind when it goes", () => {
    expect(forFlux([rendered(service("web"))]).kustomization()).toEqual({
      apiVersion: "kustomize.toolkit.fluxcd.io/v1",
      kind: "Kustomization",
      metadata: { name: "prod.web", namespace: "flux-system" },
      spec: {
        path: "./web",
        sourceRef: { kind: "GitRepository", name: "preapply-prod" },
        prune: true,
        wait: true,
        deletionPolicy: "Orphan",
        interval: "10m",
        retryInterval: "1m",
        timeout: "5m",
      },
    });
  });

  it("cannot be taken for the real environment's in a preview", () => {
    expect(forFlux([rendered(service("web"))], { pullRequest: 7 }).kustomization()).toMatchObject({
      metadata: { name: "pr-7.web" },
      spec: { sourceRef: { name: "preapply-pr-7" }, deletionPolicy: "Delete" },
    });
  });

  it("depends on the apps that it has real edges to, but not on one whose address it merely has", () => {
    const database = rendered(workload("StatefulSet", "db"), { app: "db" });
    const web = workload("Deployment", "web", { env: [{ name: "AUTH", value: "http://auth:80" }] });
    const result = forFlux([
      rendered(manifest("Namespace", "shop"), { app: "zones" }),
      rendered(service("auth"), { app: "auth" }),
      database,
      rendered(web, { after: [database] }),
    ]);
    expect(result.kustomization().spec.dependsOn).toEqual([{ name: "prod.db" }, { name: "prod.zones" }]);
    expect(result.codes).toEqual([]);
  });

  it("drops only the dependencies that form a cycle, with a warning", () => {
    const result = forFlux([
      rendered(manifest("Namespace", "shop"), { app: "zones" }),
      rendered(manifest("Secret", "a"), { app: "a" }),
      rendered(manifest("Secret", "b"), { app: "b" }),
      rendered(workload("Deployment", "a", { secrets: ["b"] }), { app: "a" }),
      rendered(workload("Deployment", "b", { secrets: ["a"] }), { app: "b" }),
    ]);
    for (const app of ["a", "b"])
      expect(result.kustomization(app).spec.dependsOn).toEqual([{ name: "prod.zones" }]);
    expect(result.diagnostics).toMatchObject([
      {
        code: "flux-dependency-cycle",
        severity: "warning",
        message: expect.stringContaining("a needs b (Deployment shop/a after Secret shop/b)"),
      },
    ]);
  });

  it("does not wait for a claim that only another app mounts", () => {
    const result = forFlux([
      rendered(manifest("PersistentVolumeClaim", "data"), { app: "storage" }),
      rendered(manifest("Secret", "key"), { app: "storage" }),
      rendered(workload("Deployment", "web", { claims: ["data"], secrets: ["key"] })),
    ]);
    const { wait, healthChecks } = result.kustomization("storage").spec;
    expect({ wait, healthChecks }).toEqual({
      healthChecks: [{ apiVersion: "v1", kind: "Secret", namespace: "shop", name: "key" }],
    });
  });

  it.each([
    ["mounts a claim", { claims: ["data"] }],
    ["calls a Service", { env: [{ name: "DB_HOST", value: "db" }] }],
  ])("does not wait for a workload that %s of an app which waits for this one", (_, uses) => {
    const web = rendered(workload("Deployment", "web", uses));
    const scaler = rendered(manifest("HorizontalPodAutoscaler", "web"), { after: [web] });
    const storage = [manifest("PersistentVolumeClaim", "data"), service("db")];
    const result = forFlux([
      rendered(manifest("Namespace", "shop")),
      web,
      scaler,
      ...storage.map((plain) => rendered(plain, { app: "storage" })),
    ]);
    expect(result.kustomization("storage").spec.dependsOn).toEqual([{ name: "prod.web" }]);
    const { wait, healthChecks } = result.kustomization("web").spec;
    expect({ wait, healthChecks }).toEqual({
      healthChecks: [{ apiVersion: "v1", kind: "Namespace", name: "shop" }],
    });
  });
});

describe("an object that Flux applies only if absent", () => {
  const policy = (value) => ({ annotations: { "kustomize.toolkit.fluxcd.io/ssa": value } });
  const job = (name, value) => rendered(workload("Job", name, policy(value)), { app: "jobs" });

  it("is checked every time if another app comes after it, unlike those that Flux never applies", () => {
    const migrate = job("migrate", "IfNotPresent");
    const local = manifest("ConfigMap", "a", {
      annotations: { "config.kubernetes.io/local-config": "true" },
    });
    const jobs = [
      migrate,
      job("other", "IfNotPresent"),
      job("off", "Ignore"),
      rendered(local, { app: "jobs" }),
    ];
    expect(forFlux(jobs).kustomization("jobs").spec.wait).toBe(true);

    const gated = forFlux([...jobs, rendered(workload("Deployment", "web"), { after: [migrate] })]);
    const { wait, healthChecks } = gated.kustomization("jobs").spec;
    expect({ wait, healthChecks }).toEqual({
      healthChecks: [{ apiVersion: "batch/v1", kind: "Job", namespace: "shop", name: "migrate" }],
    });
  });
});

it("warns of a namespaced object that names no namespace, under Flux alone", async () => {
  const objects = [
    { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "page" } },
    { apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } },
    { apiVersion: "example.com/v1", kind: "Unheard", metadata: { name: "a" } },
  ];
  const cwd = temporaryFolder({
    "all.yaml": objects.map((object) => JSON.stringify(object)).join("\n---\n"),
  });
  const render = (...flags) => preapply(["render", "all.yaml", ...flags], { cwd });

  expect(await render("--ordering", "flux")).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(
      /all.yaml:1:\d+: warning\[flux-namespace-missing\]: ConfigMap page names no/,
    ),
  });
  const { stderr } = await render("--ordering", "flux");
  expect(stderr).toContain("warning[flux-namespace-missing]: Unheard a names no");
  expect((await render("--ordering", "flux", "--namespace", "shop")).stderr).not.toContain("flux-namespace");
  expect((await render("--ordering", "argocd")).stderr).not.toContain("flux-namespace");
});

describe("readyWhen under Flux", () => {
  it.each([
    ["db.status.phase == 'db.Ready'", "status.phase == 'db.Ready'"],
    ["db.status.conditions.exists(c, c.db == 'x') // db", "status.conditions.exists(c, c.db == 'x')"],
    ["has(db.status) && has(db.status.arn)", "(status != null) && has(status.arn)"],
    ["db.?status.?ready.orValue(false)", "status.?ready.orValue(false)"],
    ["db.status.db > db.spec.replicas", "status.db > spec.replicas"],
    ["size(db) > 3", undefined],
    ["db['status'].ready", undefined],
    ["!has(db.status)", undefined],
    ["db.status.items.all(db, db.ready)", undefined],
    ["(db).status.url == 'http://db' // it's db.x\n", "status.url == 'http://db'"],
    ["db.?status.ready.orValue(false)", "status.?ready.orValue(false)"],
    ["has(db.status) ? db.status.ready : false", "(status != null) ? status.ready : false"],
    ["base64.decode(db.data.a.trim()) == b'1'", "base64.decode(data.a.trim()) == b'1'"],
    ["type(db.status.a) == string", "type(status.a) == string"],
    ["db.status.all.exists(status, status.ok)", "status.all.exists(status, status.ok)"],
    ["has(db.status) == false", undefined],
    ["!(db.spec.a && has(db.status))", undefined],
    ["has(db.status) ? db.status.ready : true", undefined],
    ["db.namespace == 'a'", undefined],
    ["db.status.`a-b`", undefined],
    ["has(db.status.`a-b`)", undefined],
    ["other.status.ready", undefined],
  ])("%s", (expression, current) => {
    const result = forFlux([ready(workload("StatefulSet", "db"), expression)]);
    expect(result.kustomization().spec.healthCheckExprs).toEqual(
      current && [{ apiVersion: "apps/v1", kind: "StatefulSet", current }],
    );
    expect(result.codes).toEqual(current ? [] : ["flux-readiness-not-checked"]);
  });

  it.each([
    ["quantity(db.status.size).isGreaterThan(quantity('1Gi'))", "has no quantity()"],
    ["db.status.conditions.all(i, c, c.status == 'True')", "has no all() with 3 arguments"],
    ["cel.bind(s, db.status, s.ready)", "has no bind()"],
    ["db.status.counts.sum() > 0", "has no sum()"],
    ["db.status.name.find('a') == 'a'", "has no find()"],
    ["json.unmarshal(db.status.text).ready", "has no unmarshal()"],
    ["db.status.conditions.exists(status, status.type == db.status.phase)", 'hide the field "status"'],
  ])("says why it cannot have %s", (expression, why) => {
    const result = forFlux([ready(workload("StatefulSet", "db"), expression)]);
    expect(result.kustomization().spec.healthCheckExprs).toBeUndefined();
    expect(result.diagnostics).toMatchObject([
      { code: "flux-readiness-not-checked", message: expect.stringContaining(why) },
    ]);
  });

  it("is left out if the tests of one kind are too long for Flux's parser together", () => {
    const objects = ["a", "b"].map((name) => ready(service(name), `db.spec.x == '${name.repeat(60_000)}'`));
    expect(forFlux(objects).kustomization().spec.healthCheckExprs).toBeUndefined();
  });

  it("tells objects of one kind apart by name", () => {
    const result = forFlux([ready(service("a"), "db.spec.x", "db.spec.y"), ready(service("b"), "db.spec.z")]);
    expect(result.kustomization().spec.healthCheckExprs[0].current).toBe(
      '(metadata.name == "a" && metadata.namespace == "shop" && ((spec.x) && (spec.y))) || (metadata.name == "b" && metadata.namespace == "shop" && (spec.z))',
    );
  });

  it("is left out where it would replace the check of another object", () => {
    const result = forFlux([
      ready(workload("Deployment", "a"), "db.status.x"),
      rendered(workload("Deployment", "b")),
    ]);
    expect(result.kustomization().spec.healthCheckExprs).toBeUndefined();
    expect(result.codes).toEqual(["flux-readiness-not-checked"]);
  });
});

describe("objects under Flux", () => {
  const SUBSTITUTE = "kustomize.toolkit.fluxcd.io/substitute";

  it.each([
    [{ data: { a: "${HOME}" } }, "disabled"],
    [{ data: { a: "echo $$" } }, "disabled"],
    [{ data: { a: "$HOME $(HOME)" } }, undefined],
    [{ data: { a: "${CLUSTER}" }, annotations: { [SUBSTITUTE]: "enabled" } }, "enabled"],
  ])("are protected from substitution as needed: %j", (fields, expected) => {
    expect(
      forFlux([rendered(manifest("ConfigMap", "a", fields))]).annotations("ConfigMap/a")[SUBSTITUTE],
    ).toBe(expected);
  });

  it("are merged and never pruned if they are patches", () => {
    expect(forFlux([rendered(service("theirs"), { form: "partial" })]).annotations("Service/theirs")).toEqual(
      {
        "kustomize.toolkit.fluxcd.io/ssa": "merge",
        "kustomize.toolkit.fluxcd.io/prune": "disabled",
      },
    );
  });

  it("get a warning that names each edge that Flux will not enforce", () => {
    const earlier = [rendered(manifest("Namespace", "shop")), rendered(workload("Job", "migrate"))];
    expect(
      forFlux([...earlier, rendered(workload("Deployment", "web"), { after: earlier })]).diagnostics,
    ).toMatchObject([
      {
        code: "flux-edge-not-enforced",
        severity: "warning",
        message: expect.stringMatching(/enforce: Deployment shop\/web after Job shop\/migrate\.$/),
      },
    ]);
  });

  it("get a warning where Flux would skip them, run them early or never know their kind", () => {
    const { codes } = forFlux([
      rendered(manifest("ConfigMap", "a", { annotations: { "config.kubernetes.io/local-config": "true" } })),
      rendered(workload("Job", "b", { annotations: { "helm.sh/hook": "pre-delete" } })),
      rendered({
        ...manifest("ResourceGraphDefinition", "site", { spec: { schema: { kind: "Site" } } }),
        apiVersion: "kro.run/v1alpha1",
      }),
      rendered({ ...manifest("Site", "c"), apiVersion: "kro.run/v1alpha1" }),
    ]);
    expect(codes.sort()).toEqual(["flux-ignores-hook", "flux-kind-not-installed", "flux-skips-object"]);
  });
});

describeWith(["flux", "kustomize"], "the real flux and kustomize, reading a branch", () => {
  function build(program, cwd, ...args) {
    const env = { HOME: cwd, KUBECONFIG: join(cwd, "no-cluster") };
    const output = execFileSync(programPath(program), ["build", ...args], { cwd, env, encoding: "utf8" });
    return parseAllDocuments(output).flatMap((document) => document.toJS() ?? []);
  }

  function byIdentity(objects) {
    return Object.fromEntries(
      objects.map((object) => [
        `${object.kind} ${object.metadata.namespace} ${object.metadata.name}`,
        object,
      ]),
    );
  }

  function withoutOwnerLabels({ metadata: { labels = {}, ...metadata }, ...object }) {
    const own = Object.entries(labels).filter(([key]) => !key.startsWith("kustomize.toolkit.fluxcd.io/"));
    return {
      ...object,
      metadata: own.length > 0 ? { ...metadata, labels: Object.fromEntries(own) } : metadata,
    };
  }

  it("return exactly our objects, and none from a file that we do not own", async () => {
    const project = temporaryFolder(FLUX_PROJECT);
    const branch = temporaryFolder();
    const { objects, errors } = await renderIn(project);
    expect(errors).toEqual([]);
    expect(objects.length).toBeGreaterThan(8);
    expect((await preapply(["render", "--out", branch], { cwd: project })).status).toBe(0);
    writeFiles(branch, { "web/theirs.yaml": JSON.stringify(manifest("ConfigMap", "theirs")) });

    const kustomizations = build("kustomize", branch, "_flux");
    expect(kustomizations.map(({ metadata }) => metadata.name)).toEqual([
      "prod.empty",
      "prod.platform",
      "prod.web",
    ]);
    const fromKustomize = kustomizations.flatMap(({ spec }) => build("kustomize", branch, spec.path));
    expect(byIdentity(fromKustomize)).toEqual(byIdentity(objects));

    // A cluster's own patch adds substitution, which must change nothing.
    const fromFlux = kustomizations.flatMap((kustomization) => {
      kustomization.spec.postBuild = { substitute: { HOME: "substituted" } };
      const file = join(temporaryFolder({ "k.yaml": JSON.stringify(kustomization) }), "k.yaml");
      const flags = ["--path", kustomization.spec.path, "--kustomization-file", file, "--dry-run"];
      return build("flux", branch, "kustomization", kustomization.metadata.name, ...flags);
    });
    const isSecret = ({ kind }) => kind === "Secret";
    // flux masks the data of a SOPS file.
    expect(fromFlux.filter(isSecret).map(({ metadata }) => metadata.name)).toEqual(["db"]);
    expect(byIdentity(fromFlux.filter((object) => !isSecret(object)).map(withoutOwnerLabels))).toEqual(
      byIdentity(objects.filter((object) => !isSecret(object))),
    );
    expect(readFiles(branch)["web/secret_shop_db.yaml"]).toBe(FLUX_PROJECT["apps/web/secret.yaml"]);
  });
});

it("warns that Flux will not read a manifest that adoption keeps in an app's folder", () => {
  const existing = asBytes(new Map([["web/old.yaml", JSON.stringify(manifest("ConfigMap", "old"))]]));
  function codesFor(ordering) {
    const diagnostics = new Diagnostics();
    const next = layOutFolders(ordered([rendered(service("web"))], { ordering }));
    planUpdate({ existing, previous: undefined, next, adopt: true }, diagnostics);
    return diagnostics.all.map(({ code }) => code);
  }
  expect(codesFor("flux")).toEqual(["unowned-manifests", "unlisted-manifests"]);
  expect(codesFor("argocd")).toEqual(["unowned-manifests"]);
});
