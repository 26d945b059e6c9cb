import { describe, expect, it } from "vitest";
import { codes, configMap, configNode, definition, instance, names, renderAll } from "../kro/support.ts";
import { render } from "../support/cli.ts";
import { documents } from "../support/files.ts";

const list = (fields: object, kind = "List") => ({ apiVersion: "v1", kind, ...fields });

describe("a document that would otherwise be skipped", () => {
  it.each([
    ["items that are no list", documents(list({ items: configMap("a") })), "invalid-list"],
    ["a misspelt items key", documents(list({ item: [configMap("a")] })), "invalid-list"],
    [
      "an annotation on a List",
      documents(list({ metadata: { annotations: { "preapply.dev/environments": "a" } }, items: [] })),
      "invalid-list",
    ],
    ["capitalised keys", "ApiVersion: v1\nKind: ConfigMap", "incomplete-object"],
    ["no space after the colons", "apiVersion:v1\nkind:ConfigMap", "incomplete-object"],
    ["two objects run together", "apiVersion: v1\nkind: A\napiVersion: v1\nkind: B", "duplicate-key"],
  ])("is one error for %s", async (_name, text, code) => {
    expect(codes(await render({ "a.yaml": text }))).toEqual([code]);
  });

  it("is warned of when nothing at all is read", async () => {
    expect(await render({ "a.yaml.txt": documents(configMap("a")) })).toMatchObject({
      status: 0,
      warnings: [{ code: "no-sources" }],
    });
  });
});

it("reads JSON objects that follow each other, and places a mistake in a later one", async () => {
  const stream = (data: object) =>
    `${JSON.stringify(configMap("a"))}${JSON.stringify(configMap("b"))}\n${documents(configMap("c", data))}`;

  expect(names(await render({ "a.json": stream({}) }))).toEqual(["a", "b", "c"]);
  expect((await render({ "a.json": stream({ n: 1 }) })).errors).toMatchObject([{ line: 9, column: 8 }]);
  expect((await render({ "a.json": `${stream({})}\n{"a": ]` })).errors).toMatchObject([{ line: 10 }]);
});

it.each([
  ["example.com/v1", "Web App", "unknown-kind"],
  ["example.com", "Widget", "unknown-api-version"],
  ["preapply.dev/v1alpha1", "Reftyp", "unknown-kind"],
  ["ref.preapply.dev/v1", "Database", "unknown-kind"],
])("refuses %s %s, which no cluster could serve", async (apiVersion, kind, code) => {
  expect(codes(await renderAll({ apiVersion, kind, metadata: { name: "a" } }))).toEqual([code]);
});

it("renders a golden test's own folder without its expected output", async () => {
  const object = documents(configMap("a"));

  expect(names(await render({ "input.yaml": object, "expected.yaml": object }))).toEqual(["a"]);
});

it("gives the items of a typed list its type", async () => {
  const { objects } = await renderAll(list({ items: [{ metadata: { name: "a" } }] }, "ConfigMapList"));

  expect(objects).toEqual([configMap("a")]);
});

it.each([
  ["kind", { kind: "Webapp" }],
  ["group", { apiVersion: "acme.io/v1alpha1" }],
])("warns of an instance that is not expanded because its %s is mistaken", async (_name, slip) => {
  const result = await renderAll(definition({ kind: "WebApp" }, configNode("a")), {
    ...instance({}, {}, "WebApp"),
    ...slip,
  });

  expect(result.warnings).toMatchObject([
    { code: "no-schema", hint: expect.stringContaining("Did you mean WebApp of kro.run/v1alpha1?") },
  ]);
});

describe("a repeated Namespace", () => {
  const space = (labels?: object) =>
    documents({ apiVersion: "v1", kind: "Namespace", metadata: { name: "shop", labels } });

  it("counts once if it is the same and in one app", async () => {
    expect(names(await render({ "a.yaml": space(), "b.yaml": space() }))).toEqual(["shop"]);
  });

  it.each([
    ["differs", { "a.yaml": space(), "b.yaml": space({ a: "b" }) }],
    [
      "is in two apps",
      {
        "preapply.yaml": "version: 1\napps: [a, b]\nenvironments: { e: {} }",
        "a/a.yaml": space(),
        "b/b.yaml": space(),
      },
    ],
  ])("is an error if it %s", async (_name, files) => {
    expect(codes(await render(files))).toEqual(["duplicate-object"]);
  });
});
