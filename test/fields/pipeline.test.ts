import { fileURLToPath } from "node:url";
import { describe, expect, it } from "vitest";
import { render, renderIn } from "../support/cli.ts";
import { type Files, yaml } from "../support/files.ts";
import { configMap, DEPLOYMENT, project } from "./support.ts";

/** Renders one app's manifests with one values file. */
function renderWith(manifests: string, values: string, ...flags: string[]) {
  return renderProject({ "apps/web/web.yaml": manifests, "apps/web/values/prod.yaml": values }, ...flags);
}

function renderProject(files: Files, ...flags: string[]) {
  return render(project(files), "--env", "prod", ...flags);
}

function widget(fields: Record<string, string>, spec: object) {
  const annotations = Object.fromEntries(
    Object.entries(fields).map(([name, to]) => [`field.knot8.io/${name}`, to]),
  );
  return JSON.stringify({
    apiVersion: "example.com/v1",
    kind: "Widget",
    metadata: { name: "w", annotations },
    spec,
  });
}

const containerOf = (result) => result.object("Deployment").spec.template.spec.containers[0];
const briefly = (diagnostics) =>
  diagnostics.map(({ code, file, line, column }) => `${code} ${file}:${line}:${column}`);

describe("layers", () => {
  const NAMES = ["a", "b", "c", "d", "e", "f"];
  const entries = (names: string[], value: string) => names.map((name) => `${name}: ${value}`).join("\n");

  it("go from the manifest through the Knot8file, the files and set to --set", async () => {
    const fields = Object.fromEntries(NAMES.map((name) => [name, `/data/${name}`]));
    const files = {
      "apps/web/web.yaml": configMap(fields, entries(NAMES, "manifest")),
      "apps/web/Knot8file": entries(NAMES.slice(1), "knot8file"),
      "values/prod.yaml": entries(NAMES.slice(2), "shared"),
      "apps/web/values/prod.yaml": `${entries(NAMES.slice(3), "own")}\nc: ~`,
    };
    const result = await render(
      project(files, 'set: { e: "{env} {name} {app}", f: set }'),
      "-e",
      "prod",
      "--set",
      "web:f=flag",
    );

    expect(result.object("ConfigMap").data).toEqual({
      a: "manifest",
      b: "knot8file",
      c: "shared",
      d: "own",
      e: "prod web apps/web",
      f: "flag",
    });
  });

  it("take values from annotated manifests, as --from does", async () => {
    const values = configMap(
      { tag: "/data/image/~(oci)/tag", replicas: "/data/count" },
      'image: a:1.10\ncount: "4"',
    );
    const result = await renderWith(DEPLOYMENT, values);

    expect([containerOf(result).image, result.object("Deployment").spec.replicas]).toEqual(["web:1.10", 4]);
  });

  it("declare fields for an object through the Knot8file's stubs, whatever namespace is filled in", async () => {
    const stub = (name: string) =>
      `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}, annotations: {field.knot8.io/${name}: /data/a}}`;
    const files = {
      "apps/web/web.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: here}\ndata: {a: old}",
      "apps/web/Knot8file": `here: new\n---\n${stub("here")}\n---\n${stub("gone")}`,
    };
    const result = await render(project(files, "namespace: shop"), "-e", "prod");

    expect(result.object("ConfigMap")).toMatchObject({ data: { a: "new" } });
    expect(JSON.stringify(result.objects)).not.toContain("knot8");
    expect(briefly(result.warnings)).toEqual(["stub-unmatched apps/web/Knot8file:9:18"]);
  });

  it.each([
    ["tag=v2", "values-not-a-map"],
    ["- tag: v2", "values-not-a-map"],
    ["tag: a\ntag: b", "duplicate-key"],
    ["tag: a\n---\nreplicas: 2", "values-ignored"],
  ])("report a file that says %j", async (values, code) => {
    expect((await renderWith(DEPLOYMENT, values)).diagnostics.map((found) => found.code)).toEqual([code]);
  });
});

describe("types", () => {
  it.each(["1.10", "010", "no", "1e3", "0x1F", "1_000", "2031-04-05"])(
    "keep %s as written for a string",
    async (text) => {
      const values = `level: ${text}\ntag: ${text}\nargs: [${text}]\nlabels: {on: ${text}}`;
      const result = await renderWith(DEPLOYMENT, values);

      expect(containerOf(result)).toMatchObject({
        image: `web:${text}`,
        args: [text],
        env: [{ value: text }],
      });
      expect(result.object("Deployment").metadata.labels).toEqual({ on: text });
    },
  );

  it("read what knot8 prints, where every number is quoted", async () => {
    const result = await renderWith(DEPLOYMENT, 'replicas: "3"\npaused: "true"\nsurge: "2"');

    expect(result.object("Deployment").spec).toMatchObject({
      replicas: 3,
      paused: true,
      strategy: { rollingUpdate: { maxSurge: 2 } },
    });
  });

  it("come from the schema for --set too, lists and maps included", async () => {
    const flags = ["replicas=3", "level=1.10", "surge=50%", "args=[a, 1.10]", "labels={a: no}"];
    const result = await renderWith(DEPLOYMENT, "", ...flags.flatMap((flag) => ["--set", flag]));

    expect(containerOf(result)).toMatchObject({ args: ["a", "1.10"], env: [{ value: "1.10" }] });
    expect(result.object("Deployment")).toMatchObject({
      metadata: { labels: { a: "no" } },
      spec: { replicas: 3, strategy: { rollingUpdate: { maxSurge: "50%" } } },
    });
  });

  it("come from the value replaced where there is no schema", async () => {
    const names = ["text", "count", "flag", "list", "open", "added"];
    const fields = Object.fromEntries(names.map((name) => [name, `/spec/${name}`]));
    const spec = { text: "a", count: 1, flag: false, list: ["a"], open: null };
    const values = 'text: 1.10\ncount: "2"\nflag: yes\nlist: [1.10, b]\nopen: {a: 1}\nadded: 7';
    const result = await renderWith(widget(fields, spec), values);

    expect(result.object("Widget").spec).toEqual({
      text: "1.10",
      count: 2,
      flag: true,
      list: ["1.10", "b"],
      open: { a: 1 },
      added: 7,
    });
  });

  it("are checked at the value, once however many places it has", async () => {
    const twice = `${DEPLOYMENT}---\n${DEPLOYMENT.replace("name: web", "name: other")}`;
    const result = await renderWith(twice, "replicas: many\nargs: [a, [b]]\ntag: {a: b}\npaused: 1");

    const file = "apps/web/values/prod.yaml";
    expect(briefly(result.errors)).toEqual(
      ["1:11", "2:11", "3:1", "4:9"].map((at) => `value-type ${file}:${at}`),
    );
    expect(result.errors[0].message).toContain("spec.replicas of Deployment");
  });
});

describe("pointers", () => {
  it("are all followed before any value is set", async () => {
    const fields = { name: "/spec/list/~{name: a}/name", to: "/spec/list/~{name: a}/to" };
    const result = await renderWith(widget(fields, { list: [{ name: "a", to: "x" }] }), "name: b\nto: z");

    expect(result.object("Widget").spec.list).toEqual([{ name: "b", to: "z" }]);
  });

  it("create a last key below a key that holds nothing", async () => {
    expect((await renderWith(widget({ a: "/spec/a" }, null), "a: 1")).object("Widget").spec).toEqual({
      a: 1,
    });
  });

  it.each([
    ["/spce/a", 'Did you mean "spec"?'],
    ["/spec/list/~{name: b}/to", "agree with one item"],
    ["/spec/list/~{}/to", "until it matches one"],
    ["/spec/list/2", "Count from 0"],
    ["/spec/list/0/name/~(json)/a", "yaml lens reads JSON"],
    ["spec", "like /spec/replicas"],
  ])("%s is an error with a value, and a warning without", async (pointer, hint) => {
    const manifest = widget({ a: pointer }, { list: [{ name: "a" }, { name: "a" }] });
    const expected = [
      { code: "field-pointer", file: "apps/web/web.yaml", hint: expect.stringContaining(hint) },
    ];

    expect((await renderWith(manifest, "a: x")).errors).toMatchObject(expected);
    expect(await renderWith(manifest, "")).toMatchObject({ status: 0, warnings: expected });
  });

  it.each([
    [{ a: "/spec/map", b: "/spec/map/image" }, "a: {c: d}\nb: x"],
    [{ a: "/spec/map/image", b: "/spec/map/image/~(oci)/tag" }, "a: web:2\nb: x"],
    [{ a: "/spec/map/image", b: "/spec/map/image" }, "a: one\nb: two"],
  ])("may not overlap when both are set: %j", async (fields, values) => {
    const { errors } = await renderWith(widget(fields, { map: { image: "web:1" } }), values);

    expect(errors).toMatchObject([{ code: "field-not-set", message: expect.stringContaining("overlap") }]);
  });
});

it("fields may overlap where their values agree", async () => {
  const fields = { map: "/spec/map", tag: "/spec/map/image/~(oci)/tag" };
  const result = await renderWith(widget(fields, { map: { image: "web:1" } }), "map: {image: web:2}\ntag: 2");

  expect(result.object("Widget").spec).toEqual({ map: { image: "web:2" } });
});

describe("names", () => {
  const apps = {
    "apps/web/web.yaml": DEPLOYMENT,
    "apps/db/db.yaml": configMap({ size: "/data/size" }, "size: s"),
  };

  it("in a shared file go to each app that declares them", async () => {
    const result = await renderProject({ ...apps, "values/prod.yaml": "size: xl\nreplicas: 5" });

    expect([result.object("ConfigMap").data.size, result.object("Deployment").spec.replicas]).toEqual([
      "xl",
      5,
    ]);
  });

  it("that nothing declares are errors with a suggestion, one for each", async () => {
    const files = {
      ...apps,
      "values/prod.yaml": "szie: xl",
      "apps/web/values/prod.yaml": "size: xl\nreplica: 2",
    };
    const { errors } = await renderProject(files, "--set", "wed:tag=1", "--set", "levl=1");

    expect(errors.map(({ file, hint }) => `${file} ${hint}`)).toEqual([
      'null Did you mean "web"?',
      'null Did you mean "level"?',
      'apps/web/values/prod.yaml The app "db" does. Give the value to that app, or to all of them.',
      'apps/web/values/prod.yaml Did you mean "replicas"?',
      'values/prod.yaml Did you mean "size"?',
    ]);
  });

  it("count when the environment skips the document that declares them", async () => {
    const skipped = configMap({ size: "/data/size" }, "size: s").replace(
      "annotations:",
      "$&\n    preapply.dev/environments: staging",
    );

    expect(await renderWith(skipped, "size: xl")).toMatchObject({ status: 0, objects: [], errors: [] });
  });

  it.each([
    ["a manifest", { "extra/db/db.yaml": configMap({ size: "/data/size" }, "size: s") }],
    [
      "a chart",
      {
        "extra/db/Chart.yaml": "name: db",
        "extra/db/templates/db.yaml": configMap({ size: "/data/size" }, "size: {{ .Values.size }}"),
      },
    ],
  ])("in a shared file may be declared by %s that only another environment has", async (_name, extra) => {
    const files = {
      ...extra,
      "preapply.yaml": yaml`
        version: 1
        apps: [apps/*]
        values: [common.yaml]
        environments: { prod: {}, staging: { apps: [apps/*, extra/*] } }
      `,
      "apps/web/web.yaml": DEPLOYMENT,
      "common.yaml": "size: xl\nszie: xl",
    };

    expect((await render(files, "--env", "prod")).errors).toMatchObject([
      { line: 2, hint: 'Did you mean "size"?' },
    ]);
  });

  it("in a file that matches no environment earn a warning", async () => {
    const result = await renderProject({ ...apps, "apps/web/values/prdo.yaml": "tag: v2" });

    expect(result).toMatchObject({ status: 0, warnings: [{ file: "apps/web/values/prdo.yaml" }] });
  });

  it("are not questioned when a source cannot be read", async () => {
    expect((await renderWith("a: [", "tag: v2")).errors.map(({ code }) => code)).toEqual(["yaml-syntax"]);
  });
});

describe("components", () => {
  const GRAPH = yaml`
    apiVersion: kro.run/v1alpha1
    kind: Graph
    metadata:
      name: shop
      annotations:
        field.knot8.io/motd: /spec/nodes/~{"id":"settings"}/def/motd
        field.knot8.io/extra: /spec/nodes/~{"id":"settings"}/def/extra
        field.knot8.io/port: /spec/nodes/~{"id":"service"}/template/spec/ports/0/port
        field.knot8.io/tag: /spec/nodes/~{"id":"config"}/template/data/image/~(oci)/tag
        field.knot8.io/inner: /spec/nodes/~{"id":"config"}/template/data/image/~(regexp)/settings.(\w+)/1
    spec:
      nodes:
        - id: settings
          def: { motd: hello, registry: example.com, extra: false }
        - id: service
          template:
            apiVersion: v1
            kind: Service
            metadata: { name: web }
            spec: { ports: [{ port: "\${40 + 40}" }] }
        - id: config
          template:
            apiVersion: v1
            kind: ConfigMap
            metadata:
              name: config
              annotations: { field.knot8.io/colour: /data/colour }
            data: { motd: "\${settings.motd}", image: "\${settings.registry}/web:1", colour: red }
        - id: optional
          includeWhen: ["\${settings.extra}"]
          template:
            apiVersion: v1
            kind: ConfigMap
            metadata:
              name: optional
              annotations: { field.knot8.io/size: /data/size }
            data: { seen: "\${config.data.colour}" }
  `;

  it("are set before they expand, with the type of the template's own kind", async () => {
    const result = await renderWith(GRAPH, 'port: "8080"\ntag: 1.10');

    expect(result.object("Service").spec.ports).toEqual([{ port: 8080 }]);
    expect(result.object("ConfigMap").data.image).toBe("example.com/web:1.10");
  });

  it("have a generated object's fields set before anything reads it", async () => {
    const result = await renderWith(GRAPH, "extra: true\ncolour: blue\nsize: 010");

    expect(result.object("ConfigMap", "optional").data).toEqual({ seen: "blue", size: "010" });
  });

  it("accept a value for an object that a condition leaves out", async () => {
    expect(await renderWith(GRAPH, "size: xl")).toMatchObject({ status: 0, errors: [], warnings: [] });
  });

  it("refuse a value that a controller would evaluate, in a document that is passed through", async () => {
    const annotations = { "preapply.dev/render": "false", "field.knot8.io/a": "/spec/nodes/0/def/a" };
    const graph = JSON.stringify({
      apiVersion: "kro.run/v1alpha1",
      kind: "Graph",
      metadata: { name: "g", annotations },
      spec: { nodes: [{ id: "d", def: { a: "x" } }] },
    });

    expect(briefly((await renderWith(graph, "a: ${secret}")).errors)).toEqual([
      "field-not-set apps/web/values/prod.yaml:1:4",
    ]);
    expect((await renderWith(graph, "a: plain")).object("Graph").spec.nodes[0].def.a).toBe("plain");
  });

  it("never evaluate a value", async () => {
    const result = await renderWith(GRAPH, 'motd: "${1 + 1} ${"\ncolour: "${settings.motd}"');

    expect(result.object("ConfigMap").data).toMatchObject({
      motd: "${1 + 1} ${",
      colour: "${settings.motd}",
    });
  });

  it.each(['tag: "${1}"', "inner: motd"])(
    "refuse %s in a string that holds the author's expressions",
    async (values) => {
      expect(briefly((await renderWith(GRAPH, values)).errors)).toEqual([
        expect.stringMatching(/^field-not-set apps\/web\/values\/prod.yaml:1:/),
      ]);
    },
  );

  const DEFINITION = yaml`
    apiVersion: kro.run/v1alpha1
    kind: ResourceGraphDefinition
    metadata:
      name: site
      annotations: { field.knot8.io/owner: /spec/resources/0/template/data/owner }
    spec:
      schema:
        apiVersion: v1alpha1
        kind: Site
        spec: { version: string | default=1, count: integer | default=1 }
      resources:
        - id: config
          template:
            apiVersion: v1
            kind: ConfigMap
            metadata: { name: site }
            data: { owner: nobody, text: "\${schema.spec.version} x\${string(schema.spec.count + 1)}" }
    ---
    apiVersion: kro.run/v1alpha1
    kind: Site
    metadata:
      name: site
      annotations: { field.knot8.io/version: /spec/version, field.knot8.io/count: /spec/count }
    spec: {}
  `;

  it("take fields on a definition, and on an instance, whose schema gives the types", async () => {
    const result = await renderWith(DEFINITION, 'version: 1.10\ncount: "2"\nowner: "${me}"');

    expect(result.object("ConfigMap").data).toEqual({ owner: "${me}", text: "1.10 x3" });
  });

  it("keep a value literal in a Koreo Function too", async () => {
    const koreo = yaml`
      apiVersion: koreo.dev/v1beta1
      kind: ResourceFunction
      metadata:
        name: make
        annotations: { field.knot8.io/sum: /spec/resource/data/sum, field.knot8.io/mode: /spec/resource/data/mode }
      spec:
        apiConfig: { apiVersion: v1, kind: ConfigMap, name: made, namespace: default }
        resource: { data: { sum: a, mode: b } }
      ---
      apiVersion: koreo.dev/v1beta1
      kind: Workflow
      metadata: { name: flow }
      spec:
        crdRef: { apiGroup: example.com, version: v1, kind: Parent }
        steps: [{ label: make, ref: { kind: ResourceFunction, name: make } }]
      ---
      { apiVersion: example.com/v1, kind: Parent, metadata: { name: parent }, spec: {} }
    `;
    const result = await renderWith(koreo, "sum: =1+1\nmode: 010");

    expect(result.object("ConfigMap").data).toEqual({ sum: "=1+1", mode: "010" });
  });

  it("only warn of a value for a library's template that the app does not use", async () => {
    const [definition] = DEFINITION.replace(
      "{ name: site }",
      "{ name: site, annotations: { field.knot8.io/inner: /data/owner } }",
    ).split("---");
    const files = {
      "platform/site.yaml": definition,
      "apps/web/web.yaml": DEPLOYMENT,
      "apps/web/values/prod.yaml": "inner: a",
    };
    const result = await render(project(files, "library: [platform]"), "-e", "prod");

    expect(briefly(result.diagnostics)).toEqual(["value-unused apps/web/values/prod.yaml:1:1"]);
  });

  const LIVE = yaml`
    apiVersion: kro.run/v1alpha1
    kind: Graph
    metadata: { name: live }
    spec:
      nodes:
        - id: service
          ref: { apiVersion: v1, kind: Service, metadata: { name: elsewhere } }
        - id: config
          template:
            apiVersion: v1
            kind: ConfigMap
            metadata:
              name: config
              annotations: { field.knot8.io/all: /data/host, field.knot8.io/part: /data/host/~(oci)/tag }
            data: { host: "\${service.spec.clusterIP}" }
  `;

  it("replace what only a cluster knows, but cannot edit part of it", async () => {
    expect((await renderWith(LIVE, "all: here")).object("ConfigMap").data).toEqual({ host: "here" });
    expect((await renderWith(LIVE, "part: v2")).errors).toHaveLength(1);
    expect((await renderWith(LIVE, "part: v2", "--live", "defer")).status).toBe(1);
  });
});

describe("$ref", () => {
  const REFS = yaml`
    apiVersion: preapply.dev/v1alpha1
    kind: RefType
    metadata: { name: Database }
    spec:
      schema: { host: string, port: integer | default=5432 }
    ---
    apiVersion: refs.preapply.dev/v1
    kind: Database
    metadata: { name: orders }
    spec: { host: db.orders.svc }
  `;
  const withRefs = (values: string) =>
    renderProject({
      "apps/db/db.yaml": REFS,
      "apps/web/web.yaml": DEPLOYMENT,
      "apps/web/values/prod.yaml": values,
    });

  it("gives a Ref's field, in the type of its place, also in a list or through a lens", async () => {
    const [host, port] = ["host", "port"].map((field) => `{ $ref: Database/orders, field: ${field} }`);
    const result = await withRefs(`level: ${port}\nreplicas: ${port}\ntag: ${host}\nargs: [--host, ${host}]`);

    expect(result.object("Deployment").spec.replicas).toBe(5432);
    expect(containerOf(result)).toMatchObject({
      image: "web:db.orders.svc",
      args: ["--host", "db.orders.svc"],
      env: [{ value: "5432" }],
    });
  });

  it.each([
    "{ $ref: orders, field: host }",
    "{ $ref: Database/orders, feild: host }",
    "{ $ref: Database/orders, field: hots }",
    "{ $ref: Database/missing, field: host }",
    "{ $ref: Database/orders }",
  ])("%s is one error, in the values file", async (ref) => {
    expect((await withRefs(`tag: ${ref}`)).errors).toMatchObject([
      { file: "apps/web/values/prod.yaml", line: 1 },
    ]);
  });
});

it("the example project renders with each environment's values", async () => {
  const result = await renderIn(
    fileURLToPath(new URL("../../examples/knot8", import.meta.url)),
    "--env",
    "prod",
  );

  expect(result.diagnostics).toEqual([]);
  expect(containerOf(result).resources).toEqual({ requests: { cpu: "500m", memory: "512Mi" } });
  expect(result.object("ConfigMap", "web").data["web.toml"]).toContain("pool = 20 # for each pod");
  expect(result.object("ConfigMap", "proxy").data["nginx.conf"]).toMatch(
    /processes 8;.*name shop.example.com;/s,
  );
});
