import { describe, expect, it } from "vitest";
import { codes, configMap, configNode, graph, refTo, waveOf, widget } from "../kro/support.ts";
import { render } from "../support/cli.ts";
import { documents, yaml } from "../support/files.ts";

const REFS = "refs.preapply.dev/v1";

const PROJECT = {
  "preapply.yaml":
    'version: 1\nlibrary: [types]\napps: [apps/*]\nvalues: ["{app}/values/{env}.yaml"]\nenvironments: { e: {} }',
  "types/types.yaml": yaml`
    apiVersion: preapply.dev/v1alpha1
    kind: RefType
    metadata: { name: Endpoint }
    spec:
      schema: { url: string | required=true }
    ---
    apiVersion: preapply.dev/v1alpha1
    kind: RefType
    metadata: { name: Account }
    spec:
      schema:
        host: string | required=true
        port: integer | default=5432
        password: SecretKey
  `,
};

function ref(kind: string, name: string, spec: unknown) {
  return { apiVersion: REFS, kind, metadata: { name }, spec };
}

const ACCOUNT = ref("Account", "orders", {
  host: "db",
  password: { namespace: "shop", name: "db", key: "pw" },
});
const READ_ACCOUNT = { id: "db", ref: refTo("Account", { name: "orders" }, REFS) };

function renderApps(producer: object[], consumer: object[], more = {}, ...flags: string[]) {
  const apps = { "apps/one/a.yaml": documents(...producer), "apps/two/a.yaml": documents(...consumer) };
  return render({ ...PROJECT, ...apps, ...more }, ...flags);
}

function deployment(name: string, env: unknown, metadata = {}) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name, image: `${name}:1`, env: [env] }] } };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name, ...metadata },
    spec: { selector: { matchLabels: labels }, template },
  };
}

function envOf(object) {
  return object.spec.template.spec.containers[0].env[0];
}

describe("a broker and an auth service that need each other", () => {
  function peer(
    name: string,
    other: string,
    url = "http://${service.metadata.name}.${service.metadata.namespace}",
  ) {
    const spec = { selector: "${deployment.spec.selector.matchLabels}", ports: [{ port: 80 }] };
    const nodes = [
      { id: "peer", ref: refTo("Endpoint", { name: other }, REFS) },
      { id: "deployment", template: deployment(name, { name: "PEER", value: "${peer.spec.url}" }) },
      { id: "service", template: { apiVersion: "v1", kind: "Service", metadata: { name }, spec } },
      { id: "endpoint", template: ref("Endpoint", name, { url }) },
    ];
    return { ...graph(...nodes), metadata: { name, namespace: name } };
  }

  it("renders from two apps, with no Ref in the output and no wave between them", async () => {
    const result = await renderApps([peer("broker", "auth")], [peer("auth", "broker")]);

    expect(result.diagnostics).toEqual([]);
    expect(result.objects.map(({ kind }) => kind).sort()).toEqual([
      "Deployment",
      "Deployment",
      "Service",
      "Service",
    ]);
    expect(envOf(result.object("Deployment", "broker")).value).toBe("http://auth.auth");
    expect(envOf(result.object("Deployment", "auth")).value).toBe("http://broker.broker");
    expect(result.object("Service", "auth").spec.selector).toEqual({ app: "auth" });
    expect(["auth", "broker"].map((name) => waveOf(result.object("Deployment", name)))).toEqual([0, 0]);
  });

  it.each(["flux", "kpt"])("orders neither after the other for %s", async (ordering) => {
    const result = await renderApps(
      [peer("broker", "auth")],
      [peer("auth", "broker")],
      {},
      "--ordering",
      ordering,
    );

    expect([...result.errors, ...result.warnings]).toEqual([]);
    expect(JSON.stringify(result.object("Deployment", "auth").metadata)).not.toContain("broker");
  });

  it("reports a real value cycle with its path", async () => {
    const result = await renderApps(
      [peer("broker", "auth", "${peer.spec.url}")],
      [peer("auth", "broker", "${peer.spec.url}")],
    );

    expect(result.errors).toMatchObject([{ code: "value-cycle" }]);
    expect(result.errors[0].message).toMatch(
      /Endpoint broker spec.url → Endpoint auth spec.url → Endpoint broker/,
    );
  });
});

describe("reading a Ref", () => {
  it("gives its defaults, to a Graph and to a values file", async () => {
    const plain = configMap("plain", { port: "" }, { annotations: { "field.knot8.io/port": "/data/port" } });
    const reader = graph(READ_ACCOUNT, configNode("made", { at: "${db.spec.host}:${string(db.spec.port)}" }));

    const result = await renderApps([ACCOUNT], [plain, reader], {
      "apps/two/values/e.yaml": "port: { $ref: Account/orders, field: port }",
    });

    expect(result.object("ConfigMap", "plain").data).toEqual({ port: "5432" });
    expect(result.object("ConfigMap", "made").data).toEqual({ at: "db:5432" });
  });

  it.each([
    ["no producer", "Account/order", "host", "ref-missing", 'Did you mean "orders"?'],
    ["the wrong type", "Endpoint/orders", "url", "ref-wrong-type", "Read it as Account"],
    ["an unknown type", "Acount/orders", "host", "ref-unknown-type", 'Did you mean "Account"?'],
    ["a misspelt field", "Account/orders", "hots", "ref-unknown-field", 'Did you mean "host"?'],
  ])("refuses %s in a values file", async (_name, target, field, code, hint) => {
    const plain = configMap("plain", { a: "" }, { annotations: { "field.knot8.io/a": "/data/a" } });

    const result = await renderApps([ACCOUNT], [plain], {
      "apps/two/values/e.yaml": `a: { $ref: ${target}, field: ${field} }`,
    });

    expect(result.errors).toMatchObject([
      { code, file: "apps/two/values/e.yaml", hint: expect.stringContaining(hint) },
    ]);
  });

  it("refuses a missing Ref even if nothing uses it, and whatever `live` says", async () => {
    expect(codes(await renderApps([widget("w")], [graph(READ_ACCOUNT)], {}, "--live", "hold"))).toEqual([
      "ref-missing",
    ]);
  });

  it("refuses a misspelt field in a branch not taken", async () => {
    const result = await renderApps(
      [ACCOUNT],
      [graph(READ_ACCOUNT, configNode("c", { a: "${true ? 'x' : db.spec.hots}" }))],
    );

    expect(result.errors).toMatchObject([{ hint: 'Did you mean "host"?' }]);
  });
});

describe("publishing a Ref", () => {
  const cloud = { id: "cloud", template: widget("cloud") };

  it.each([
    ["twice", [ACCOUNT, ACCOUNT], "duplicate-object"],
    ["without a required field", [ref("Account", "a", {})], "missing-field"],
    ["of an unknown type", [ref("Acount", "a", {})], "ref-unknown-type"],
    ["in a namespace", [{ ...ACCOUNT, metadata: { name: "a", namespace: "shop" } }], "ref-namespace"],
    [
      "from a live value",
      [graph(cloud, { id: "r", template: ref("Endpoint", "a", { url: "${cloud.status.url}" }) })],
      "ref-live-value",
    ],
    [
      "under a live name",
      [graph(cloud, { id: "r", template: ref("Endpoint", "${cloud.status.id}", { url: "x" }) })],
      "ref-live-value",
    ],
    [
      "on a live condition",
      [graph(cloud, { id: "r", includeWhen: ["${cloud.status.on}"], template: ACCOUNT })],
      "ref-live-value",
    ],
  ])("refuses one %s", async (_name, objects, code) => {
    expect(codes(await renderApps(objects, [widget("w")], {}, "--live", "hold"))).toEqual([code]);
  });
});

describe("a SecretKey", () => {
  const WAYS = {
    whole: "${db.spec.password}",
    "field by field": { name: "${db.spec.password.name}", key: "${db.spec.password.key}" },
  };

  function consumer(secretKeyRef: unknown, namespace: string) {
    return graph(READ_ACCOUNT, {
      id: "app",
      template: deployment("app", { name: "PW", valueFrom: { secretKeyRef } }, { namespace }),
    });
  }

  it.each(Object.entries(WAYS))(
    "fits a secretKeyRef %s, in its own namespace only",
    async (_name, secretKeyRef) => {
      const own = await renderApps([ACCOUNT], [consumer(secretKeyRef, "shop")]);
      const other = await renderApps([ACCOUNT], [consumer(secretKeyRef, "other")]);

      expect(envOf(own.object("Deployment")).valueFrom).toEqual({ secretKeyRef: { name: "db", key: "pw" } });
      expect(codes(other)).toEqual(["secret-key-namespace"]);
    },
  );

  it("fits through a values file too", async () => {
    const annotations = {
      "field.knot8.io/pw": "/spec/template/spec/containers/0/env/0/valueFrom/secretKeyRef",
    };
    const plain = (namespace) =>
      deployment(
        "app",
        { name: "PW", valueFrom: { secretKeyRef: { name: "x", key: "x" } } },
        { namespace, annotations },
      );
    const values = { "apps/two/values/e.yaml": "pw: { $ref: Account/orders, field: password }" };

    const own = await renderApps([ACCOUNT], [plain("shop")], values);

    expect(envOf(own.object("Deployment")).valueFrom).toEqual({ secretKeyRef: { name: "db", key: "pw" } });
    expect(codes(await renderApps([ACCOUNT], [plain("other")], values))).toEqual(["secret-key-namespace"]);
  });
});
