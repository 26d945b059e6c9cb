import { expect, it } from "vitest";
import { preapply, render } from "../support/cli.ts";
import { readFiles, temporaryFolder } from "../support/files.ts";
import {
  CONFIG_MAP,
  configStep,
  definition,
  ECHO,
  object,
  parent,
  renderAll,
  resourceFunction,
  step,
  stream,
  valueFunction,
  workflow,
} from "./definitions.ts";

const LAYERED = stream(
  definition("ResourceTemplate", "base", {
    template: { apiVersion: "v1", kind: "ConfigMap", data: { fixed: "from-template" } },
  }),
  valueFunction("extra", {
    locals: { text: '=inputs.text + "!"' },
    return: { data: { computed: "=locals.text" } },
  }),
  resourceFunction("layered", {
    resourceTemplateRef: { name: "base" },
    overlays: [{ overlayRef: { kind: "ValueFunction", name: "extra" }, inputs: { text: "=inputs.item" } }],
  }),
  ECHO,
  workflow(
    step("first", "ValueFunction/echo", { inputs: { value: "=parent.spec.texts" } }),
    step("second", "ResourceFunction/layered", {
      inputs: { name: "web" },
      forEach: { itemIn: "=steps.first.value", inputKey: "item" },
    }),
  ),
);

it.each([
  ["data.fixed", /lib\.k:\d+/, "parent.yaml"],
  [
    "data.computed",
    /locals\.text.*inputs\.text.*inputs\.item.*steps\.first\.value.*parent\.spec\.texts.*parent\.yaml:8/s,
    "from-template",
  ],
])("explains %s", async (field, shown, unrelated) => {
  const cwd = temporaryFolder({ "lib.k": LAYERED, "parent.yaml": parent({ texts: ["hello"] }) });
  const { stdout, status } = await preapply(["explain", "ConfigMap/web", field, "-f", "."], { cwd });
  expect(status).toBe(0);
  expect(stdout).toMatch(shown);
  expect(stdout).not.toContain(unrelated);
});

it("keeps what was read from a Secret secret, through steps and state", async () => {
  const reader = resourceFunction("reader", {
    apiConfig: { kind: "Secret", name: "token", readonly: true },
    return: { token: "=resource.data.token.b64decode()", name: "=resource.metadata.name" },
  });
  const child = definition("Workflow", "child", {
    steps: [step("read", "ResourceFunction/reader", { state: { all: "=value" } })],
  });
  const steps = workflow(
    step("nested", "Workflow/child"),
    configStep("web", { shout: '=steps.nested.all.token.replace("-", "_")', name: "=steps.nested.all.name" }),
  );
  const secret = object("v1", "Secret", "token", {
    metadata: { namespace: "shop" },
    data: { token: btoa("correct-horse-battery") },
  });
  const cwd = temporaryFolder({ "app.k": stream(reader, child, CONFIG_MAP, steps, parent(), secret) });
  const explain = async (field) =>
    (await preapply(["explain", "ConfigMap/web", field, "-f", "."], { cwd })).stdout;
  expect(await explain("data.shout")).toContain("steps.nested.all.token");
  expect(await explain("data.shout")).not.toMatch(/horse/);
});

it("publishes a Ref, and reads one that another app publishes", async () => {
  const apiConfig = {
    apiVersion: "refs.preapply.dev/v1",
    kind: "Endpoint",
    name: "api",
    namespace: undefined,
  };
  const type = object("preapply.dev/v1alpha1", "RefType", "Endpoint", {
    spec: { schema: { host: "string" } },
  });
  const library = stream(
    type,
    CONFIG_MAP,
    resourceFunction("publish", { apiConfig, resource: { spec: { host: "api.shop" } } }),
    resourceFunction("consume", {
      apiConfig: { ...apiConfig, readonly: true },
      return: { host: "=resource.spec.host" },
    }),
    workflow(
      step("publish", "ResourceFunction/publish", { skipIf: "=!parent.spec.serves" }),
      step("consume", "ResourceFunction/consume", { skipIf: "=parent.spec.serves" }),
      configStep("client", { host: '=steps.consume.host == "" ? "none" : steps.consume.host' }),
    ),
  );
  const { objects, errors } = await render({
    "preapply.yaml": "version: 1\nlibrary: [lib]\napps: [apps/*]\nenvironments: {prod: {}}\n",
    "lib/all.k": library,
    "apps/client/parent.yaml": parent({ serves: false }),
    "apps/server/parent.yaml": parent({ serves: true }, { name: "server" }),
  });
  expect(errors).toEqual([]);
  expect(objects).toMatchObject([{ kind: "ConfigMap", data: { host: "api.shop" } }]);
});

it.each([
  ["=has(resource.status.id)", "has(status.id)"],
  ['=resource.status.phase == "Up"', 'status.phase == "Up"'],
  ["=resource.config_connect_ready()", '"UpToDate"'],
])("gives Flux the retry condition %s as a health check", async (assert, check) => {
  const database = resourceFunction("database", {
    apiConfig: { apiVersion: "example.com/v1", kind: "Database", name: "db" },
    postconditions: [{ assert, retry: { message: "Waiting", delay: 5 } }],
  });
  const cwd = temporaryFolder({
    "app/all.k": stream(database, workflow(step("database", "ResourceFunction/database")), parent()),
  });
  await preapply(["render", "app", "--ordering", "flux", "--out", "out"], { cwd });
  const written = Object.entries(readFiles(`${cwd}/out`)).filter(([path]) => path.startsWith("_flux/"));
  expect(written.join("\n")).toContain(check);
});

it("does not quote a message that was computed from a Secret", async () => {
  const reader = resourceFunction("reader", {
    apiConfig: { kind: "Secret", name: "token", readonly: true },
    postconditions: [
      { assert: "=false", permFail: { message: '=resource.data.token.b64decode().replace("-", "_")' } },
    ],
  });
  const secret = object("v1", "Secret", "token", {
    metadata: { namespace: "shop" },
    data: { token: btoa("correct-horse") },
  });
  const { errors } = await renderAll([
    reader,
    workflow(step("read", "ResourceFunction/reader")),
    parent(),
    secret,
  ]);
  expect(errors).toMatchObject([{ code: "koreo-perm-fail" }]);
  expect(errors[0].message).not.toContain("horse");
});

const ENDPOINT = object("preapply.dev/v1alpha1", "RefType", "Endpoint", {
  spec: { schema: { host: "string" } },
});
const endpoint = { apiVersion: "refs.preapply.dev/v1", kind: "Endpoint", namespace: undefined };
const PEERS = [
  ENDPOINT,
  resourceFunction("consume", {
    apiConfig: { ...endpoint, readonly: true },
    return: { host: "=resource.spec.host" },
  }),
  resourceFunction("settings", {
    resource: { data: { peer: "=inputs.peer", port: "=string(80 / inputs.divisor)" } },
    return: { name: "=resource.metadata.name" },
  }),
  resourceFunction("publish", {
    apiConfig: endpoint,
    resource: { spec: { host: '=inputs.name + ".shop"' } },
  }),
  workflow(
    step("consume", "ResourceFunction/consume", { inputs: { name: "=parent.spec.peer" } }),
    step("settings", "ResourceFunction/settings", {
      inputs: { name: "=parent.metadata.name", peer: "=steps.consume.host", divisor: "=parent.spec.divisor" },
    }),
    step("publish", "ResourceFunction/publish", { inputs: { name: "=steps.settings.name" } }),
  ),
  parent({ peer: "auth", divisor: 1 }, { name: "broker" }),
];

it("settles two parents that each read the other's Ref", async () => {
  const { objects, errors } = await renderAll([
    ...PEERS,
    parent({ peer: "broker", divisor: 1 }, { name: "auth" }),
  ]);
  expect(errors).toEqual([]);
  expect(objects.map(({ metadata, data }) => [metadata.name, data.peer]).sort()).toEqual([
    ["auth", "broker.shop"],
    ["broker", "auth.shop"],
  ]);
});

it("does not also blame the readers of what a failed step would have led to", async () => {
  const { errors } = await renderAll([...PEERS, parent({ peer: "broker", divisor: 0 }, { name: "auth" })]);
  expect(errors.map(({ code }) => code)).toEqual(["koreo-evaluation"]);
});
