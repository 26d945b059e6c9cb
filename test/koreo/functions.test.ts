import { describe, expect, it } from "vitest";
import { render } from "../support/cli.ts";
import {
  CONFIG_MAP,
  configStep,
  definition,
  object,
  parent,
  renderAll,
  resourceFunction,
  step,
  stream,
  valueFunction,
  workflow,
} from "./definitions.ts";

/** Runs one ResourceFunction, whose result becomes the state. */
function runFunction(spec, others = [], inputs = {}) {
  const fields = { inputs: { name: "web", ...inputs }, state: { result: "=value" } };
  return renderAll([
    resourceFunction("subject", spec),
    workflow(step("only", "ResourceFunction/subject", fields)),
    parent(),
    ...others,
  ]);
}

const labels = (values) => ({ metadata: { labels: values } });

describe("the target", () => {
  it("keeps a template's text as data, and forces the identity over it and over overlays", async () => {
    const template = {
      apiVersion: "v9",
      kind: "Other",
      metadata: { name: "x" },
      data: { a: "=1 + 1", b: "8080" },
    };
    const { objects, codes } = await runFunction(
      { resourceTemplateRef: { name: '="ba" + "se"' }, overlays: [{ overlay: { metadata: { name: "y" } } }] },
      [definition("ResourceTemplate", "base", { template })],
    );
    expect(codes).toEqual([]);
    expect(objects).toEqual([
      {
        apiVersion: "v1",
        kind: "ConfigMap",
        metadata: { name: "web", namespace: "shop" },
        data: template.data,
      },
    ]);
  });

  it.each([
    ["a mapping merges", { b: "two" }, { a: "one", b: "two" }],
    ["an expression replaces, even with a map", '={"b": "two"}', { b: "two" }],
    ["overlay() merges", '=resource.data.overlay({"b": "two"})', { a: "one", b: "two" }],
    ["an empty mapping replaces", {}, {}],
    ["each leaf sees the base as it was", { a: "new", b: "=resource.data.a" }, { a: "new", b: "one" }],
  ])("in an overlay, %s", async (_name, data, expected) => {
    const { objects } = await runFunction({
      resource: { data: { a: "one" } },
      overlays: [{ overlay: { data } }],
    });
    expect(objects[0].data).toEqual(expected);
  });

  it("applies overlays in order, leaving out those that are skipped", async () => {
    const suffix = valueFunction("suffix", { return: { data: { a: "=resource.data.a + inputs.text" } } });
    const overlayRef = { kind: "ValueFunction", name: "suffix" };
    const overlays = [
      { overlayRef, inputs: { text: "-b" } },
      { overlayRef, inputs: { text: "-c" }, skipIf: '=inputs.name == "web"' },
      { overlayRef, inputs: { text: "-d" } },
    ];
    const { objects } = await runFunction({ resource: { data: { a: "a" } }, overlays }, [suffix]);
    expect(objects[0].data).toEqual({ a: "a-b-d" });
  });

  it("is skipped as a whole when an overlay's function skips", async () => {
    const gate = valueFunction("gate", {
      preconditions: [{ assert: "=false", skip: { message: "no" } }],
      return: { a: 1 },
    });
    const output = await runFunction(
      { overlays: [{ overlayRef: { kind: "ValueFunction", name: "gate" } }] },
      [gate],
    );
    expect(output).toMatchObject({ status: 0, objects: [], report: { outcome: "skip" } });
  });

  it("loses its directives at every depth", async () => {
    const ports = [{ port: 80, "x-koreo-compare-last-applied": ["port"] }];
    const { objects } = await runFunction({
      apiConfig: { kind: "Service" },
      resource: { spec: { "x-koreo-compare-as-map": { ports: ["port"] }, ports } },
    });
    expect(objects[0].spec).toEqual({ ports: [{ port: 80 }] });
  });

  it("includes create.overlay, with a note", async () => {
    const { objects, codes } = await runFunction({
      resource: { data: { a: "one" } },
      create: { overlay: { data: { b: "=resource.data.a" } } },
    });
    expect(objects[0].data).toEqual({ a: "one", b: "one" });
    expect(codes).toEqual(["koreo-create-overlay"]);
  });

  it("warns when create.overlay changes a field that Koreo would change back", async () => {
    const { codes } = await runFunction({
      resource: { data: { a: "one" } },
      create: { overlay: { data: { a: "two" } } },
    });
    expect(codes).toContain("koreo-create-overlay-conflict");
  });

  it("turns a numeric string into a number, with a warning at that string", async () => {
    const { objects, warnings } = await runFunction({
      apiConfig: { kind: "Service" },
      resource: { spec: { ports: [{ port: "8080", name: '="http"' }] } },
    });
    expect(objects[0].spec.ports).toEqual([{ port: 8080, name: "http" }]);
    expect(warnings).toMatchObject([{ code: "koreo-numeric-string", line: 14 }]);
  });

  it("needs no namespace for a built-in kind that has none", async () => {
    const { objects } = await runFunction({ apiConfig: { kind: "Namespace", namespace: undefined } });
    expect(objects).toEqual([{ apiVersion: "v1", kind: "Namespace", metadata: { name: "web" } }]);
  });

  it("stays without a namespace under `namespaced: false`, whatever the setting", async () => {
    const apiConfig = { apiVersion: "example.com/v1", kind: "Zone", namespaced: false, namespace: undefined };
    const steps = workflow(step("only", "ResourceFunction/zone", { inputs: { name: "eu" } }));
    const { objects } = await renderAll(
      [resourceFunction("zone", { apiConfig }), steps, parent()],
      "-n",
      "other",
    );
    expect(objects[0].metadata).toEqual({ name: "eu" });
  });
});

describe("conditions", () => {
  const fails = { assert: "=false", permFail: { message: '="no " + inputs.name' } };

  it("let the first false one decide", async () => {
    const { status, report } = await runFunction({
      preconditions: [{ assert: "=false", depSkip: { message: "" } }, fails],
    });
    expect([status, report.outcome]).toEqual([0, "depSkip"]);
  });

  it("pass over the rest after `ok`", async () => {
    const { names } = await runFunction({ preconditions: [{ assert: "=false", ok: {} }, fails] });
    expect(names).toEqual(["web"]);
  });

  it("are all evaluated, so one cannot guard the next", async () => {
    const preconditions = [
      { assert: "=false", skip: { message: "" } },
      { ...fails, assert: "=1 / 0 == 1" },
    ];
    expect((await runFunction({ preconditions })).codes).toEqual(["koreo-evaluation"]);
  });

  it("make a permFail an error at the step", async () => {
    const { errors } = await runFunction({ preconditions: [fails] });
    expect(errors).toMatchObject([
      { code: "koreo-perm-fail", hint: expect.stringContaining("app.koreo:13") },
    ]);
    expect(errors[0].message).toMatch(/no web.*step "only".*App shop\/web/);
  });

  it.each(["preconditions", "postconditions"])(
    "make a retry in %s that nothing can satisfy an error",
    async (key) => {
      const assert = key === "preconditions" ? '=inputs.name == "db"' : '=resource.data.a == "two"';
      const spec = {
        resource: { data: { a: "one" } },
        [key]: [{ assert, retry: { message: "wait", delay: 5 } }],
      };
      expect((await runFunction(spec)).errors).toMatchObject([{ code: "koreo-endless-retry" }]);
    },
  );

  it("still write the object when a postcondition skips", async () => {
    const output = await runFunction({ postconditions: [{ assert: "=false", skip: { message: "" } }] });
    expect(output).toMatchObject({ names: ["web"], report: { outcome: "skip" } });
  });
});

describe("a function that does not create its object", () => {
  const existing = object("v1", "ConfigMap", "web", {
    metadata: { namespace: "shop", labels: { keep: "yes", drop: "yes" } },
    data: { a: "one" },
  });

  it("reads it under `readonly`, and never evaluates the target", async () => {
    const spec = {
      apiConfig: { readonly: true },
      resource: { data: "=1 / 0" },
      return: { a: "=resource.data.a" },
    };
    const { report, objects } = await runFunction(spec, [existing]);
    expect(report.state).toEqual({ result: { a: "one" } });
    expect(objects).toHaveLength(1);
  });

  it("knows only the identity of an object that nothing has", async () => {
    const spec = {
      apiConfig: { readonly: true },
      return: { ref: "=resource.self_ref()", a: "=resource.data.a" },
    };
    const { report, status } = await runFunction(spec);
    expect([status, report.outcome]).toEqual([0, "retry"]);
    expect(report.state.result).toEqual({
      ref: { apiVersion: "v1", kind: "ConfigMap", name: "web", namespace: "shop" },
      a: { $unknown: expect.stringContaining("data.a") },
    });
  });

  it("leaves it out under `deleteIfExists`", async () => {
    const output = await runFunction({
      apiConfig: { deleteIfExists: true },
      return: { size: "=size(resource)" },
    });
    expect(output).toMatchObject({ objects: [], report: { state: { result: { size: 0 } } } });
  });

  it("warns that `deleteIfExists` does not remove what something else renders", async () => {
    const remove = resourceFunction("remove", { apiConfig: { name: "old", deleteIfExists: true } });
    const documents = (skipIf) => [
      workflow(step("remove", "ResourceFunction/remove"), configStep("old", undefined, { skipIf })),
      remove,
      CONFIG_MAP,
      parent(),
    ];
    expect(await renderAll(documents("=false"))).toMatchObject({
      names: ["old"],
      codes: ["koreo-not-deleted"],
    });
    expect(await renderAll(documents("=true"))).toMatchObject({ names: [], codes: [] });
  });

  it("merges a patch into it, and sees the result", async () => {
    const { objects, report } = await runFunction(
      {
        create: { enabled: false },
        resource: labels({ added: "yes", drop: null }),
        return: { a: "=resource.data.a", added: "=resource.metadata.labels.added" },
      },
      [existing],
    );
    expect(objects[0].metadata.labels).toEqual({ keep: "yes", added: "yes" });
    expect(report.state.result).toEqual({ a: "one", added: "yes" });
  });

  it("emits only its own fields for an object that nothing renders", async () => {
    const { objects } = await runFunction({ create: { enabled: false }, resource: labels({ added: "yes" }) });
    expect(objects).toMatchObject([{ kind: "ConfigMap", metadata: { labels: { added: "yes" } } }]);
  });

  it("changes nothing if it may not update either", async () => {
    const spec = { create: { enabled: false }, update: { never: {} }, resource: labels({ added: "yes" }) };
    expect((await runFunction(spec, [existing])).objects[0].metadata.labels).toEqual({
      keep: "yes",
      drop: "yes",
    });
  });

  it("patches a built-in parent, which the Workflow reads as written", async () => {
    const annotations = { "koreo.dev/workflow": "count" };
    const count = "=string(size(parent.metadata.labels))";
    const { objects } = await renderAll([
      resourceFunction("label", { resource: labels({ count: "=inputs.count" }) }),
      definition("Workflow", "count", {
        steps: [step("label", "ResourceFunction/label", { inputs: { name: "web", count } })],
      }),
      object("v1", "ConfigMap", "web", { metadata: { namespace: "shop", annotations, labels: { a: "b" } } }),
    ]);
    expect(objects.map(({ metadata }) => metadata.labels)).toEqual([{ a: "b", count: "1" }]);
  });

  it("emits nothing for a patch on a parent that is consumed", async () => {
    const output = await runFunction({
      apiConfig: { apiVersion: "example.com/v1", kind: "App" },
      resource: labels({ a: "b" }),
    });
    expect(output).toMatchObject({ status: 0, objects: [] });
  });

  it.each([
    ["adds to", { b: "two" }, 0],
    ["may not contradict", { a: "two" }, 1],
  ])("%s what another function of the Workflow creates", async (_name, data, status) => {
    const inputs = { name: "web" };
    const output = await renderAll([
      resourceFunction("first", { resource: { data: { a: "one" } } }),
      resourceFunction("second", { resource: { data } }),
      workflow(
        step("first", "ResourceFunction/first", { inputs }),
        step("second", "ResourceFunction/second", { inputs }),
      ),
      parent(),
    ]);
    expect(output.status).toBe(status);
    expect(output.objects.map(({ data }) => data)).toEqual(status === 0 ? [{ a: "one", b: "two" }] : []);
  });
});

describe("knot8 values", () => {
  const field = (pointer) => ({ annotations: { "field.knot8.io/text": pointer } });
  const steps = workflow(
    step("only", "ResourceFunction/subject", { inputs: { name: "web", text: "=parent.spec.text" } }),
  );

  it.each(["=1 + 1", "8080", String.raw`a\tb`])("set %s on a parent as data", async (text) => {
    const subject = resourceFunction("subject", { resource: { data: { text: "=inputs.text" } } });
    const { objects } = await renderAll(
      [subject, steps, parent({ text: "x" }, field("/spec/text"))],
      "--set",
      `text=${text}`,
    );
    expect(objects[0].data).toEqual({ text });
  });

  it.each(["=1 + 1", "8080"])("set %s on a definition as data", async (text) => {
    const subject = object("koreo.dev/v1beta1", "ResourceFunction", "subject", {
      metadata: field("/spec/resource/data/text"),
      spec: {
        apiConfig: { apiVersion: "v1", kind: "ConfigMap", name: "web", namespace: "shop" },
        resource: { data: { text: "x" } },
      },
    });
    const { objects } = await renderAll([subject, steps, parent({ text: "x" })], "--set", `text=${text}`);
    expect(objects[0].data).toEqual({ text });
  });

  it("set a generated object's field before the function reads it", async () => {
    const subject = resourceFunction("subject", {
      resource: { metadata: field("/data/text"), data: { text: "x" } },
      postconditions: [{ assert: '=resource.data.text == "set"', permFail: { message: "not set" } }],
    });
    const output = await render(
      { "app.k": stream(subject, steps, parent({ text: "x" })) },
      "--set",
      "text=set",
    );
    expect(output.object("ConfigMap").data).toEqual({ text: "set" });
  });
});
