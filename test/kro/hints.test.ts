import { describe, expect, it } from "vitest";
import { render } from "../support/cli.ts";
import { configMap, configNode, definition, graph, instance, refTo, renderAll, widget } from "./support.ts";

const SCHEMA = {
  spec: {
    name: "string | default=web",
    count: "integer | default=3",
    "log-level": "string | default=info",
    tags: '[]string | default=["a"]',
    limits: { cpu: "integer | default=1" },
    env: "[]Variable | default=[]",
  },
  types: { Variable: { name: "string" } },
};

function evaluate(text: string) {
  return renderAll(definition(SCHEMA, { id: "out", template: widget("out", { text }) }), instance({}));
}

function hints(result) {
  return result.errors.map(({ hint }) => hint);
}

describe("a common mistake gets one message, whose advice works", () => {
  it.each([
    ["schema.spec.log-level", "write log__dash__level", "schema.spec.log__dash__level", "info"],
    ["{'a-b': 1}.a-b", 'write ["a-b"]', "{'a-b': 1}['a-b']", 1],
    ["schema.spec.limits['cpu']", "dyn()", "dyn(schema.spec.limits)['cpu']", 1],
    ["'cpu' in schema.spec.limits", "dyn()", "'cpu' in dyn(schema.spec.limits)", true],
    ["schema.spec.limits.map(k, k)", "dyn()", "dyn(schema.spec.limits).map(k, k)", ["cpu"]],
    ["size(schema.spec.limits)", "dyn()", "size(dyn(schema.spec.limits))", 1],
    ["schema.spec.?limits.orValue({})", "dyn()", "dyn(schema.spec.?limits).orValue({})", { cpu: 1 }],
    ["schema.spec.env + [{'name': 'A'}]", "dyn()", "dyn(schema.spec.env) + [{'name': 'A'}]", [{ name: "A" }]],
    ["false ? 'a' : null", "omit()", "false ? 'a' : omit()", undefined],
    ["schema.spec.name || 'a'", "orValue(default)", "schema.spec.?name.orValue('a')", "web"],
    ["schema.spec.name.toUpperCase()", '"upperAscii"', "schema.spec.name.upperAscii()", "WEB"],
    ["schema.spec.tags.length", "size()", "schema.spec.tags.size()", 1],
    ["schema.spec.tags.contains('a')", "item in list", "'a' in schema.spec.tags", true],
    ["spec.name", '"schema.spec"', "schema.spec.name", "web"],
    ["schema.metadata.labels['kro.run/owned']", "kro's own labels are not added", "'true'", "true"],
  ])("%s", async (mistake, advice, repaired, value) => {
    expect(hints(await evaluate(`\${${mistake}}`))).toEqual([expect.stringContaining(advice)]);
    expect((await evaluate(`\${${repaired}}`)).object("Widget").spec.text).toEqual(value);
  });

  it("while a subtraction needs no spaces", async () => {
    const result = await evaluate("${[1].map(n, schema.spec.count-n-schema.spec.limits.cpu-1)}");
    expect(result.object("Widget").spec.text).toEqual([0]);
  });
});

it("says that a list type needs quotes", async () => {
  const result = await render({ "app.yaml": "spec:\n  tags: []string | required=true\n" });
  expect(hints(result)).toEqual([expect.stringContaining('"[]string"')]);
});

describe("one mistake in a Graph gets one message", () => {
  const inner = graph({ id: "inputs", def: { name: "a" } }, configNode("out", { a: "${inputs.name}" }));
  const replicas = { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "a" } };

  it.each([
    ['"|-"', [{ id: "a", template: { ...replicas, spec: { replicas: "${1 + 1}\n" } } }]],
    ['write ${"${1}"}', [configNode("script", { run: "echo ${1}" })]],
    ["- region:", [{ id: "a", forEach: "${['a']}", template: configMap("${name}") }]],
    ["- region:", [{ id: "a", forEach: ["${['a']}"], template: configMap("${name}") }]],
    ["differ for each item", [{ id: "a", forEach: [{ n: "${['a', 'a']}" }], template: configMap("${n}") }]],
    ["meant for the inner Graph", [{ id: "stamp", template: { ...inner, metadata: { name: "inner" } } }]],
    ['"part.inputs"', [{ id: "part", graph: inner.spec }, configNode("reader", { a: "${inputs.name}" })]],
    ["The names here are a.", [configNode("a"), configNode("reader", { a: "${b.data.a}" })]],
    ["?labels.orValue({})", [configNode("a"), configNode("reader", "${a.metadata.labels}")]],
    ["at most 63", [{ id: "a", ref: refTo("ConfigMap", { selector: { matchLabels: { app: "a b" } } }) }]],
    ["template, ref, def", [{ id: "a", externalRef: refTo("ConfigMap", { name: "a" }) }]],
    ["each of its items", [{ id: "a", template: { ...refTo("List", { name: "a" }), items: [] } }]],
  ])("%s", async (advice, nodes) => {
    expect(hints(await renderAll(graph(...nodes)))).toEqual([expect.stringContaining(advice)]);
  });
});
