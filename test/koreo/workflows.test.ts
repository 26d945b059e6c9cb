import { describe, expect, it } from "vitest";
import { render } from "../support/cli.ts";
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

const echo = (label, value, fields = {}) =>
  step(label, "ValueFunction/echo", { inputs: { value }, ...fields });
const run = (steps, spec = {}, others = []) =>
  renderAll([ECHO, CONFIG_MAP, workflow(...steps), parent(spec), ...others]);

describe("the parent", () => {
  const expose = (value) => workflow(echo("expose", value, { state: { seen: "=value.value" } }));
  const crd = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "apps.example.com", {
    spec: {
      group: "example.com",
      scope: "Namespaced",
      names: { kind: "App", plural: "apps" },
      versions: [
        {
          ...{ name: "v1", served: true, storage: true },
          schema: {
            openAPIV3Schema: {
              type: "object",
              properties: { spec: { type: "object", properties: { size: { type: "integer", default: 3 } } } },
            },
          },
        },
      ],
    },
  });

  it("has only metadata, spec and state, with its namespace and its CRD's defaults", async () => {
    const { report } = await renderAll([ECHO, expose("=parent"), crd, parent({}, { namespace: undefined })]);
    expect(report.state.seen).toEqual({
      metadata: { name: "web", namespace: "default" },
      spec: { size: 3 },
      state: null,
    });
  });

  it("is checked against its CRD, with one message for the mistake", async () => {
    const { errors } = await renderAll([ECHO, expose("=parent.spec.size + 1"), crd, parent({ size: "big" })]);
    expect(errors).toMatchObject([{ message: expect.stringContaining("spec.size") }]);
  });

  it("has a uid only if its source or `observed` states one", async () => {
    const definitions = [ECHO, expose("=parent.metadata.uid")];
    expect((await renderAll([...definitions, parent()])).codes).toEqual(["koreo-parent-metadata"]);
    expect((await renderAll([...definitions, parent({}, { uid: "u-1" })])).report.state).toEqual({
      seen: "u-1",
    });
    const files = { "app.k": stream(...definitions, parent()), "seen/web.yaml": parent({}, { uid: "u-2" }) };
    expect((await render(files, "--observed", "seen")).components[0].state).toEqual({ seen: "u-2" });
  });

  it("has the state that `observed` records, and otherwise none, with a warning", async () => {
    const definitions = stream(ECHO, expose("=has(parent.state.id) ? parent.state.id : 0"), parent());
    const bare = await renderAll([definitions]);
    expect(bare).toMatchObject({ codes: ["koreo-parent-state"], report: { state: { seen: 0 } } });
    const files = { "app.k": definitions, "seen/web.yaml": `${parent()}status: {state: {id: 7}}\n` };
    expect((await render(files, "--observed", "seen")).components[0].state).toEqual({ seen: 7 });
  });

  it("chooses among Workflows by its annotation", async () => {
    const both = [
      CONFIG_MAP,
      workflow(configStep("one")),
      workflow(configStep("two")).replace("main", "other"),
    ];
    const annotated = (name) => parent({}, { annotations: { "koreo.dev/workflow": name } });
    expect((await renderAll([...both, parent()])).codes).toEqual(["koreo-ambiguous-workflow"]);
    expect((await renderAll([...both, annotated("other")])).names).toEqual(["two"]);
    expect((await renderAll([...both, annotated("othr")])).errors).toMatchObject([
      { hint: 'Did you mean "other"?' },
    ]);
  });

  it("can hand its annotations on without making a parent of the object", async () => {
    const copy = resourceFunction("copy", { resource: { metadata: { annotations: "=inputs.annotations" } } });
    const inputs = { name: "child", annotations: "=parent.metadata.annotations" };
    const annotations = { "koreo.dev/workflow": "main" };
    const output = await renderAll([
      copy,
      workflow(step("copy", "ResourceFunction/copy", { inputs })),
      parent({}, { annotations }),
    ]);
    expect(output).toMatchObject({
      diagnostics: [],
      objects: [{ metadata: { name: "child", annotations } }],
    });
  });

  it("is passed through, with a warning, if its version matches no crdRef", async () => {
    const output = await renderAll([CONFIG_MAP, workflow(configStep("one")), parent().replace("/v1", "/v2")]);
    expect(output).toMatchObject({ names: ["web"], codes: ["koreo-version-mismatch"] });
  });

  it("may be produced by another Workflow, which then reads its state", async () => {
    const stamp = resourceFunction("stamp", {
      apiConfig: { apiVersion: "example.com/v1", kind: "App" },
      return: { seen: "=resource.status.state.seen" },
    });
    const outer = definition("Workflow", "outer", {
      crdRef: { apiGroup: "example.com", version: "v1", kind: "Fleet" },
      steps: [
        step("stamp", "ResourceFunction/stamp", { inputs: { name: "inner" } }),
        configStep("result", { seen: "=steps.stamp.seen" }),
      ],
    });
    const fleet = object("example.com/v1", "Fleet", "all");
    const { objects } = await renderAll([
      ECHO,
      CONFIG_MAP,
      stamp,
      outer,
      expose("=parent.metadata.name"),
      fleet,
    ]);
    expect(objects.map(({ data }) => data)).toEqual([{ seen: "inner" }]);
  });
});

describe("steps", () => {
  it("skip their dependants, and no others", async () => {
    const { names, report } = await run([
      configStep("first", undefined, { skipIf: "=true", condition: { type: "First", name: "The first" } }),
      configStep("second", { a: '=false ? steps["first"].name : "x"' }),
      configStep("third"),
    ]);
    expect(names).toEqual(["third"]);
    expect(report.steps).toEqual({ first: "skip", second: "depSkip", third: "ok" });
    expect(report.conditions).toEqual([
      { type: "First", status: "False", reason: "Skip", message: "The first is skipped." },
      { type: "Ready", status: "True", reason: "Ready", message: "Workflow main is ready." },
    ]);
  });

  it("evaluate inputs before skipIf", async () => {
    expect((await run([echo("only", "=parent.spec.absent", { skipIf: "=true" })])).codes).toEqual([
      "koreo-evaluation",
    ]);
  });

  it("replace state by top-level key, and survive an error in it", async () => {
    const output = await run([
      echo("one", 1, { state: { shared: { a: "=value.value" }, own: "=value.value" } }),
      echo("two", 2, { state: { shared: { b: "=value.value" } } }),
      echo("three", 3, { state: { own: "=value.absent" } }),
    ]);
    expect(output).toMatchObject({ status: 0, report: { stateErrors: ["three"] } });
    expect(output.report.state).toEqual({ shared: { b: 2 }, own: 1 });
  });

  it("run once for each item, where a skipped item is text", async () => {
    const odd = valueFunction("odd", {
      preconditions: [{ assert: "=inputs.n % 2 == 1", skip: { message: "even" } }],
      return: { n: "=inputs.n" },
    });
    const loop = (label, itemIn) =>
      step(label, "ValueFunction/odd", {
        forEach: { itemIn, inputKey: "n" },
        inputs: { n: 0 },
        state: { [label]: "=value" },
      });
    const { report } = await run([loop("some", "=[1, 2] + [3]"), loop("none", "=[]")], {}, [odd]);
    expect(report.state).toEqual({ some: [{ n: 1 }, "Skip (message=even)", { n: 3 }], none: [] });
    expect(report.managedResources.resources).toEqual({ some: [null, null, null], none: null });
  });

  it("name the item that fails", async () => {
    const forEach = { itemIn: '=[{"id": "a"}, {}]', inputKey: "item" };
    const byId = resourceFunction("by-id", { apiConfig: { name: "=inputs.item.id" } });
    const { errors } = await run([step("each", "ResourceFunction/by-id", { forEach })], {}, [byId]);
    expect(errors).toMatchObject([{ code: "koreo-missing-input" }]);
    expect(errors[0].message).toMatch(/"item\.id".*item 2 of step "each"/);
  });

  describe("with refSwitch", () => {
    const others = ["one", "other"].map((name) => valueFunction(name, { return: { chosen: name } }));
    const choice = (switchOn, hasDefault) => ({
      label: "choice",
      state: { chosen: "=value.chosen" },
      refSwitch: {
        switchOn,
        cases: [
          { case: "1", kind: "ValueFunction", name: "one" },
          { case: "2", kind: "ValueFunction", name: "other", default: hasDefault },
        ],
      },
    });

    it.each([
      ['="1"', true, "one", []],
      ['="9"', true, "other", []],
      ['="9"', false, undefined, ["koreo-no-case"]],
      ["=1", true, "other", ["koreo-integer-switch"]],
      ["=1", false, "one", []],
      ["=true", true, undefined, ["koreo-wrong-type"]],
    ])("on %s, with default %s, run %s", async (switchOn, hasDefault, chosen, codes) => {
      const output = await run([choice(switchOn, hasDefault)], {}, others);
      expect([output.report?.state.chosen, output.codes]).toEqual([chosen, codes]);
    });

    it("choose for each item", async () => {
      const forEach = { itemIn: '=["2", "1"]', inputKey: "kind" };
      const { report } = await run(
        [{ ...choice("=inputs.kind"), forEach, state: { all: "=value" } }],
        {},
        others,
      );
      expect(report.state.all).toEqual([{ chosen: "other" }, { chosen: "one" }]);
    });
  });
});

describe("a sub-workflow", () => {
  const child = definition("Workflow", "child", {
    steps: [
      configStep("inner", { from: "=parent.text" }, { state: { made: "=value.name" } }),
      configStep("optional", undefined, { skipIf: "=true", state: { never: 1 } }),
    ],
  });
  const steps = [
    configStep("before"),
    step("nested", "Workflow/child", { inputs: { text: "=steps.before.name" } }),
    configStep("after", { state: "=steps.nested.to_json()" }),
  ];

  it("takes its inputs as `parent`, and gives its state", async () => {
    const { object, report } = await run(steps, {}, [child]);
    expect(object("ConfigMap", "inner").data).toEqual({ from: "before" });
    expect(object("ConfigMap", "after").data).toEqual({ state: '{"made": "inner"}' });
    expect(report.state).toEqual({});
    expect(report.managedResources.resources.nested).toEqual({
      workflow: "child",
      resources: {
        inner: {
          ...{ apiVersion: "v1", kind: "ConfigMap", plural: "configmaps", name: "inner", namespace: "shop" },
          ...{ readonly: false, resourceFunction: "config" },
        },
        optional: null,
      },
    });
  });

  it("is ordered between the steps around it", async () => {
    const { objects } = await render({ "app.k": stream(CONFIG_MAP, child, workflow(...steps), parent()) });
    expect(objects.map(({ metadata }) => metadata.name)).toEqual(["before", "inner", "after"]);
  });
});

describe("mistakes in definitions", () => {
  const ref = { kind: "ValueFunction", name: "echo" };

  it.each([
    ["koreo-invalid-definition", "spec.steps is empty", []],
    ["koreo-invalid-definition", 'repeats "one"', [echo("one", 1), echo("one", 2)]],
    ["koreo-invalid-definition", 'cannot be "a/b"', [echo("a/b", 1)]],
    ["koreo-invalid-definition", "has none of ref, refSwitch", [{ label: "one" }]],
    ["koreo-invalid-definition", "must be an expression", [echo("one", 1, { skipIf: "parent.spec.off" })]],
    [
      "koreo-invalid-definition",
      "forEach.inputKey is required",
      [echo("one", 1, { forEach: { itemIn: "=[]" } })],
    ],
    [
      "koreo-invalid-definition",
      "must be a map, but is a string",
      [{ label: "one", ref, inputs: "=parent.spec" }],
    ],
    ["koreo-syntax", "", [echo("one", "=1 +")]],
    ["koreo-step-order", 'reads step "two"', [echo("one", "=has(steps.two.value)"), echo("two", 2)]],
    ["koreo-unknown-step", 'reads step "tow"', [echo("two", 2), echo("one", "=steps.tow.value")]],
    ["koreo-computed-step", "computed", [echo("one", 1), echo("two", "=steps[parent.spec.name]")]],
    ["koreo-missing-definition", 'no ValueFunction "ecko"', [step("one", "ValueFunction/ecko")]],
    ["koreo-missing-input", 'Step "one" lacks the input "value"', [{ label: "one", ref }]],
    ["koreo-missing-field", "reads steps.one.valeu", [echo("one", 1), echo("two", "=steps.one.valeu")]],
    ["koreo-missing-field", "reads parent.size", [echo("one", "=parent.size")]],
    ["koreo-workflow-cycle", "main -> main", [step("again", "Workflow/main", { skipIf: "=true" })]],
  ])("%s: %s", async (code, message, steps) => {
    const expected = [{ code, message: expect.stringContaining(message) }];
    expect((await run(steps)).errors).toMatchObject(expected);
    expect((await renderAll([ECHO, workflow(...steps)])).errors).toMatchObject(expected);
  });

  it("point into the expression", async () => {
    const text = stream(ECHO, workflow(echo("one", "=parent.spec.nmae + 1")), parent({ name: "x" }));
    const [{ line, column, hint }] = (await render({ "app.k": text })).errors;
    expect(text.split("\n")[line - 1].slice(column - 1)).toBe("nmae + 1");
    expect(hint).toBe('Did you mean "name"?');
  });

  it("are only a warning while the step that lacks an input is skipped", async () => {
    const output = await run([{ label: "one", ref, skipIf: "=parent.spec.off" }], { off: true });
    expect(output).toMatchObject({ status: 0, warnings: [{ code: "koreo-missing-input" }] });
  });

  it("do not include an input that is tested for", async () => {
    const careful = valueFunction("careful", {
      return: { a: "=has(inputs.a) ? inputs.a : 0", b: "=true || inputs.b" },
    });
    expect((await run([step("one", "ValueFunction/careful")], {}, [careful])).diagnostics).toEqual([]);
  });

  it("leave an input that a precondition asks for to its author's message", async () => {
    const strict = valueFunction("strict", {
      preconditions: [{ assert: "=has(inputs.a)", permFail: { message: "Give a" } }],
      return: { a: "=inputs.a.b" },
    });
    expect((await run([step("one", "ValueFunction/strict")], {}, [strict])).codes).toEqual([
      "koreo-perm-fail",
    ]);
  });

  it("include an input that an overlay's function only tests for", async () => {
    const careful = valueFunction("careful", { return: { a: "=has(inputs.a)" } });
    const user = resourceFunction("user", {
      overlays: [{ overlayRef: { kind: "ValueFunction", name: "careful" } }],
    });
    const { codes } = await run([step("one", "ResourceFunction/user", { inputs: { name: "x" } })], {}, [
      careful,
      user,
    ]);
    expect(codes).toEqual(["koreo-missing-input"]);
  });

  it("include a field that Koreo would ignore, and a name that is used twice", async () => {
    const later = valueFunction("echo", { return: { value: "later" } });
    const { warnings, report } = await run(
      [echo("one", 1, { skipif: "=true", state: { v: "=value.value" } })],
      {},
      [later],
    );
    expect(warnings).toMatchObject([
      { code: "koreo-duplicate-definition" },
      { hint: 'Did you mean "skipIf"?' },
    ]);
    expect(report.state).toEqual({ v: "later" });
  });
});
