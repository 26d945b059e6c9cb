import { describe, expect, it } from "vitest";
import { CompileCache, type CompileInput, compile } from "../../services/compiler/index.ts";
import { DEFAULT_ENVIRONMENT, DEFAULT_LIMITS, getIn } from "../../services/compiler/model/index.ts";
import { configMap, definition, instance } from "../kro/support.ts";
import { documents } from "../support/files.ts";

const DEFINITION = definition(
  { spec: { word: "string" } },
  { id: "config", template: configMap("made", { word: "${schema.spec.word}", library: "old" }) },
);
const FIELD = { annotations: { "field.knot8.io/word": "/spec/word" } };

/** Each of the three files has the word "old" once. */
function newFiles() {
  const file = (path: string, text: string) => ({ path, bytes: Buffer.from(text) });
  return {
    library: file("lib/app.yaml", documents(DEFINITION)),
    source: file(
      "app/app.yaml",
      documents(instance({ word: "" }, FIELD), configMap("plain", { word: "old" })),
    ),
    values: file("values.yaml", "word: old"),
  };
}

function inputOf({ library, source, values }, environment = "prod"): CompileInput {
  return {
    environment: { ...DEFAULT_ENVIRONMENT, name: environment },
    environmentNames: ["prod", "test"],
    apps: [{ name: "app", folder: "app", sources: [source], values: [{ file: values, shared: true }] }],
    library: [library],
    observed: [],
    overrides: [],
    previous: undefined,
    now: new Date(0),
    limits: DEFAULT_LIMITS,
  };
}

function render(files, cache?: CompileCache, environment = "prod", fields = {}) {
  const { objects, diagnostics } = compile({ ...inputOf(files, environment), ...fields }, cache);
  expect(diagnostics).toEqual([]);
  return Object.fromEntries(objects.map(({ address, manifest }) => [address.name, manifest]));
}

describe.each([
  ["no cache", () => undefined],
  ["a cache", () => new CompileCache()],
])("with %s", (_, newCache) => {
  it.each([
    ["source", "plain", "word"],
    ["library", "made", "library"],
    ["values", "made", "word"],
  ])("renders what the caller has since written into the buffer of the %s file", (file, object, key) => {
    const files = newFiles();
    const cache = newCache();
    expect(getIn(render(files, cache)[object], ["data", key])).toBe("old");

    const { bytes } = files[file];
    bytes.write("new", bytes.indexOf("old"));

    expect(getIn(render(files, cache)[object], ["data", key])).toBe("new");
  });
});

it("shares no object between two renders that have no cache", () => {
  const files = newFiles();
  const [first, second] = [render(files), render(files)];

  expect(second).toEqual(first);
  expect(second.plain).not.toBe(first.plain);
  expect(second.made.get("data")).not.toBe(first.made.get("data"));
});

it("reuses an object whose files were read again into new buffers", () => {
  const cache = new CompileCache();
  const first = render(newFiles(), cache);
  const second = render(newFiles(), cache, "prod", { filesRead: ["another"] });

  expect(second.plain).toBe(first.plain);
  expect(second.made).toBe(first.made);
});

describe("a whole render", () => {
  const withFields = (fields: object): CompileInput => ({ ...inputOf(newFiles()), ...fields });

  it("is given again for an equal input, at any time, while a base and a head take turns", () => {
    const cache = new CompileCache();
    const base = compile(withFields({}), cache);
    for (const value of ["one", "two", "three"]) {
      expect(compile(withFields({ overrides: [{ field: "word", value }] }), cache)).not.toBe(base);
      expect(compile(withFields({ now: new Date() }), cache)).toBe(base);
    }
  });

  it.each([
    ["a setting", { environment: { ...DEFAULT_ENVIRONMENT, name: "prod", ordering: "kpt" } }],
    ["a limit", { limits: { ...DEFAULT_LIMITS, objects: 1 } }],
    ["a set", { flattened: new Set(["/ConfigMap/shop/made"]) }],
    ["the last publication", { previous: { apps: [], objects: [], records: new Map() } }],
  ])("is made anew when %s differs", (_, fields) => {
    const cache = new CompileCache();
    const first = compile(withFields({ flattened: new Set(["other"]) }), cache);
    expect(compile(withFields({ flattened: new Set(["other"]), ...fields }), cache)).not.toBe(first);
  });

  it("is made anew when another environment's source is rewritten in its buffer", () => {
    const cache = new CompileCache();
    const other = { path: "other.yaml", bytes: Buffer.from("field.knot8.io/old: /a") };
    const first = compile(withFields({ otherSources: [other] }), cache);
    other.bytes.write("new", other.bytes.indexOf("old"));
    expect(compile(withFields({ otherSources: [other] }), cache)).not.toBe(first);
  });
});

it("parses a file once for two environments, and expands it for each", () => {
  const cache = new CompileCache();
  const [prod, test] = [render(newFiles(), cache, "prod"), render(newFiles(), cache, "test")];

  expect(test.plain.get("data")).toBe(prod.plain.get("data"));
  expect(test.made.get("data")).not.toBe(prod.made.get("data"));
});
