import { describe, expect, it } from "vitest";
import { render } from "../support/cli.ts";
import {
  CONFIG_MAP,
  configStep,
  definition,
  ECHO,
  object,
  parent,
  resourceFunction,
  step,
  stream,
  valueFunction,
  workflow,
} from "./definitions.ts";

const DATABASE = resourceFunction("database", {
  apiConfig: { apiVersion: "example.com/v1", kind: "Database", name: "db" },
  resource: { spec: { size: 1 } },
  postconditions: [{ assert: "=has(resource.status.id)", retry: { message: "Waiting", delay: 5 } }],
  return: { name: "=resource.metadata.name", whole: "=resource" },
});
const STATUS = "steps.database.whole.status";

function sources(steps, others = []) {
  const all = workflow(step("database", "ResourceFunction/database"), ...steps);
  return { "app.k": stream(ECHO, CONFIG_MAP, DATABASE, all, parent(), ...others) };
}

function observing(files, status, ...flags) {
  // With a resourceVersion it is a whole export, so what it lacks is absent.
  const metadata = { namespace: "shop", resourceVersion: "1" };
  const seen = object("example.com/v1", "Database", "db", { metadata, status });
  return render({ ...files, "seen/db.yaml": seen }, "--observed", "seen", "--ordering", "none", ...flags);
}

const configMaps = ({ objects }) => objects.filter(({ kind }) => kind === "ConfigMap");
const waveOf = ({ metadata }) => Number(metadata.annotations["argocd.argoproj.io/sync-wave"]);

describe("a retry on status", () => {
  const files = sources([configStep("client", { db: "=steps.database.name" })]);

  it("passes, and becomes ordering", async () => {
    const output = await render(files);
    expect(output.errors).toEqual([]);
    expect(waveOf(output.object("ConfigMap"))).toBeGreaterThan(waveOf(output.object("Database")));
  });

  it("passes even when `observed` says that it does not hold yet", async () => {
    expect(configMaps(await observing(files, { phase: "Pending" }))).toHaveLength(1);
  });

  it("is an error if it is false whatever the status", async () => {
    const hopeless = resourceFunction("hopeless", {
      apiConfig: { apiVersion: "example.com/v1", kind: "Cache", name: "cache" },
      resource: { spec: { size: 1 } },
      postconditions: [
        { assert: "=resource.status.isUp && resource.spec.size > 1", retry: { message: "", delay: 5 } },
      ],
    });
    const { errors } = await render(sources([step("cache", "ResourceFunction/hopeless")], [hopeless]));
    expect(errors).toMatchObject([{ code: "koreo-endless-retry" }]);
  });

  it("passes in a later step's precondition too", async () => {
    const gate = valueFunction("gate", {
      preconditions: [{ assert: '=inputs.phase == "Ready"', retry: { message: "Waiting", delay: 5 } }],
      return: { open: "yes" },
    });
    const steps = [
      step("gate", "ValueFunction/gate", { inputs: { phase: `=${STATUS}.phase` } }),
      configStep("client", "=steps.gate"),
    ];
    expect(configMaps(await render(sources(steps, [gate])))).toHaveLength(1);
    expect(configMaps(await observing(sources(steps, [gate]), { phase: "Pending" }))).toHaveLength(1);
  });
});

const STATUSES = [
  { id: "A-1/x", isOpen: true, tier: "gold", zones: ["east", "west"] },
  { id: "b-2", isOpen: false, tier: "tin", zones: [], extra: "here" },
];

const gate = (otherwise) => ({
  assert: "=inputs.isOpen",
  [otherwise]: otherwise === "ok" ? {} : { message: "closed" },
});
const gated = step("client", "ResourceFunction/gated", {
  inputs: { name: "client", isOpen: `=${STATUS}.isOpen` },
});
const after = configStep("after", { a: '=has(steps.client) ? "x" : "x"' });
const tier = (name) => resourceFunction(name, { resource: { data: { tier: name } }, return: { tier: name } });

/** Each has steps that only a cluster can decide, and the ConfigMaps that each status then gives. */
const UNDECIDED = {
  "a field": {
    steps: [configStep("client", { id: `="db-" + ${STATUS}.id` })],
    gives: [{ client: { id: "db-A-1/x" } }, { client: { id: "db-b-2" } }],
  },
  "Koreo's functions": {
    steps: [
      configStep("client", {
        text: `=[${STATUS}.id.lower(), ${STATUS}.id.split_last("/"), ${STATUS}.id.split_index("-", -1)][2] + ${STATUS}.id.lower()`,
        more: `=${STATUS}.id.split_first("-").b64encode() + string(${STATUS}.isOpen) + ${STATUS}.id.split_last("/").replace("-", "+")`,
      }),
    ],
    gives: [
      { client: { text: "1/xa-1/x", more: "QQ==Truex" } },
      { client: { text: "2b-2", more: "Yg==Falseb+2" } },
    ],
  },
  "has()": {
    steps: [configStep("client", { extra: `=has(${STATUS}.extra) ? ${STATUS}.extra : "none"` })],
    gives: [{ client: { extra: "none" } }, { client: { extra: "here" } }],
  },
  skipIf: {
    steps: [configStep("client", { a: "b" }, { skipIf: `=!${STATUS}.isOpen` }), after],
    gives: [{ client: { a: "b" }, after: { a: "x" } }, {}],
  },
  "a precondition": {
    steps: [gated, after],
    others: [resourceFunction("gated", { preconditions: [gate("skip")], resource: { data: { a: "b" } } })],
    gives: [{ client: { a: "b" }, after: { a: "x" } }, {}],
  },
  "an `ok` condition": {
    steps: [gated],
    others: [
      resourceFunction("gated", {
        preconditions: [gate("ok"), { assert: "=false", skip: { message: "" } }],
        resource: { data: { a: "b" } },
      }),
    ],
    gives: [{}, { client: { a: "b" } }],
  },
  "an overlay's skipIf": {
    steps: [gated],
    others: [
      resourceFunction("gated", {
        resource: { data: { a: "b" } },
        overlays: [{ skipIf: "=inputs.isOpen", overlay: { data: { c: "d" } } }],
      }),
    ],
    gives: [{ client: { a: "b" } }, { client: { a: "b", c: "d" } }],
  },
  itemIn: {
    steps: [configStep("each", { a: "b" }, { forEach: { itemIn: `=${STATUS}.zones`, inputKey: "name" } })],
    gives: [{ east: { a: "b" }, west: { a: "b" } }, {}],
  },
  switchOn: {
    steps: [
      {
        label: "client",
        inputs: { name: `="for-" + ${STATUS}.tier` },
        refSwitch: {
          switchOn: `=${STATUS}.tier`,
          cases: [
            { case: "gold", kind: "ResourceFunction", name: "best" },
            { case: "other", kind: "ResourceFunction", name: "plain", default: true },
          ],
        },
      },
    ],
    others: [tier("best"), tier("plain")],
    gives: [{ "for-gold": { tier: "best" } }, { "for-tin": { tier: "plain" } }],
  },
  "a sub-workflow's state": {
    steps: [
      step("nested", "Workflow/child", { inputs: { isOpen: `=${STATUS}.isOpen` } }),
      configStep("client", { a: "=steps.nested.text" }),
    ],
    others: [
      definition("Workflow", "child", {
        steps: [
          step("usual", "ValueFunction/echo", {
            inputs: { value: "usual" },
            state: { text: "=value.value" },
          }),
          step("special", "ValueFunction/echo", {
            inputs: { value: "special" },
            skipIf: "=parent.isOpen",
            state: { text: "=value.value" },
          }),
        ],
      }),
    ],
    gives: [{ client: { a: "usual" } }, { client: { a: "special" } }],
  },
  "a template's name": {
    steps: [
      step("client", "ResourceFunction/templated", { inputs: { name: "client", tier: `=${STATUS}.tier` } }),
    ],
    others: [
      resourceFunction("templated", { resourceTemplateRef: { name: "=inputs.tier" } }),
      ...["gold", "tin"].map((name) =>
        definition("ResourceTemplate", name, {
          template: { apiVersion: "v1", kind: "ConfigMap", data: { name } },
        }),
      ),
    ],
    gives: [{ client: { name: "gold" } }, { client: { name: "tin" } }],
    refusal: "ResourceTemplate",
  },
};

const dataByName = (output) =>
  Object.fromEntries(configMaps(output).map(({ metadata, data }) => [metadata.name, data]));

describe.each(Object.entries(UNDECIDED))(
  "when only a cluster knows %s",
  (_name, { steps, others, gives, refusal }) => {
    const files = sources(steps, others);

    it("is an error that names the live field", async () => {
      const { errors } = await render(files);
      expect(errors[0].message).toMatch(/status\.\w+/);
    });

    it("withholds just those objects under `hold`", async () => {
      const { objects, withheld, errors } = await render(files, "--live", "hold");
      expect(errors).toEqual([]);
      expect(objects.map(({ kind }) => kind)).toEqual(["Database"]);
      expect(withheld.length).toBeGreaterThan(0);
    });

    it.each([0, 1])("renders them from status %i once it is observed", async (index) => {
      const output = await observing(files, STATUSES[index]);
      expect(output.errors).toEqual([]);
      expect(dataByName(output)).toEqual(gives[index]);
    });

    it(
      refusal ? "says why it cannot be deferred" : "defers to a Graph that gives the same objects",
      async () => {
        const deferred = await render(files, "--live", "defer", "--ordering", "none");
        if (refusal) return expect(deferred.errors[0].message).toContain(refusal);
        expect(deferred.errors).toEqual([]);
        for (const [index, status] of STATUSES.entries()) {
          const { apiVersion, kind, metadata, spec } = deferred.object("Graph");
          const graph = object(apiVersion, kind, metadata.name, {
            metadata: { namespace: metadata.namespace },
            spec,
          });
          const output = await observing({ "graph.yaml": graph }, status);
          expect(output.errors).toEqual([]);
          expect(dataByName(output)).toEqual(gives[index]);
        }
      },
    );
  },
);

it("does not fail on a step that may never run, but withholds its object and warns", async () => {
  const doomed = resourceFunction("doomed", {
    preconditions: [{ assert: "=false", permFail: { message: "no" } }],
  });
  const steps = [
    step("client", "ResourceFunction/doomed", { inputs: { name: "x" }, skipIf: `=${STATUS}.isOpen` }),
  ];
  const output = await render(sources(steps, [doomed]), "--live", "hold");
  expect(output).toMatchObject({ status: 0, withheld: [{ kind: "ConfigMap", node: "client" }] });
  expect(output.warnings.map(({ code }) => code)).toContain("koreo-perm-fail");
});

it("knows that an input is given, even if its value is live", async () => {
  const careful = resourceFunction("careful", {
    resource: { data: { given: '=has(inputs.id) ? "yes" : "no"' } },
  });
  const steps = [
    step("client", "ResourceFunction/careful", { inputs: { name: "client", id: `=${STATUS}.id` } }),
  ];
  expect(dataByName(await render(sources(steps, [careful])))).toEqual({ client: { given: "yes" } });
});

it.each([
  ["=resource.data.token", "aGVsbG8="],
  ['=has(resource.data.token) ? resource.data.token.b64decode() : "none"', "hello"],
])("defers %s of a Secret, which kro reads as bytes", async (text, expected) => {
  const reader = resourceFunction("reader", {
    apiConfig: { kind: "Secret", name: "token", readonly: true },
    return: { text },
  });
  const steps = [step("read", "ResourceFunction/reader"), configStep("client", { text: "=steps.read.text" })];
  const { apiVersion, kind, metadata, spec } = (
    await render(sources(steps, [reader]), "--live", "defer")
  ).object("Graph");
  const graph = object(apiVersion, kind, metadata.name, { metadata: { namespace: "shop" }, spec });
  const secret = object("v1", "Secret", "token", {
    metadata: { namespace: "shop" },
    data: { token: "aGVsbG8=" },
  });
  const output = await render({ "all.yaml": stream(graph, secret) });
  expect(output.errors).toEqual([]);
  expect(dataByName(output)).toEqual({ client: { text: expected } });
});
