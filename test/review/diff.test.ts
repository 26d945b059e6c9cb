import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { documents, yaml } from "../support/files.ts";
import {
  app,
  configMap,
  definition,
  deployment,
  environmentOf,
  fields,
  graph,
  instance,
  publicationOf,
  reviewOf,
  service,
  settings,
  widget,
} from "./support.ts";

async function diffOf(before: object, after: object) {
  const { changes } = await environmentOf(app(before), app(after));
  return changes.flatMap(({ diff }) => diff).join("\n");
}

function variables(...names: string[]) {
  return { env: names.map((name) => ({ name, value: name.toLowerCase() })) };
}

describe("differences", () => {
  it("finds none when only the spelling or the order of keys changes", async () => {
    const head = {
      "apps/web/other.yaml": "kind: ConfigMap\napiVersion: v1\nmetadata: {name: a}\ndata: {z: '2', x: '1'}\n",
    };
    const environment = await environmentOf(app(configMap("a", { x: "1", z: "2" })), head);
    expect(environment).toMatchObject({ state: "unchanged", changes: [], hazards: [] });
  });

  it("matches list items by key, so that an insertion is one change", async () => {
    const { changes } = await environmentOf(
      app(deployment("web", variables("B", "C"))),
      app(deployment("web", variables("A", "B", "C"))),
    );
    expect(changes[0].fields).toMatchObject([
      {
        path: "spec.template.spec.containers[name=app].env[name=A]",
        after: "name: A\nvalue: a",
        secret: false,
      },
    ]);
  });

  it("takes the key from the schema where items have no name", async () => {
    const ports = (target: number) => ({ ports: [{ port: 80, targetPort: target }] });
    const { changes } = await environmentOf(app(service("a", ports(1))), app(service("a", ports(2))));
    expect(changes[0].fields).toMatchObject([
      { path: "spec.ports[port=80].targetPort", before: "1", after: "2" },
    ]);
  });

  it("folds a new order of items into one line", async () => {
    const diff = await diffOf(
      deployment("web", variables("A", "B", "C")),
      deployment("web", variables("C", "A", "B")),
    );
    expect(diff.split("\n").filter((line) => !line.startsWith(" "))).toEqual([
      "#            new order: C, A, B (was A, B, C)",
    ]);
  });

  it("compares text by line, and counts the lines it skips", async () => {
    const text = (middle: string) => `${[..."abcdef", middle, ..."ghijkl"].join("\n")}\n`;
    expect(
      await diffOf(configMap("a", { file: text("old") }), configMap("a", { file: text("new") })),
    ).toMatchInlineSnapshot(`
      " data:
         file: |
      #    … 4 unchanged lines
           e
           f
      -    old
      +    new
           g
           h
      #    … 4 unchanged lines"
    `);
  });

  it("compares JSON on one line as if it were indented, without rounding its numbers", async () => {
    const text = (id: string) =>
      `{"title":"A dashboard with a long title","panels":[{"id":${id},"type":"graph"}],"a":1,"b":2}`;
    const [before, after] = ["9007199254740993", "9007199254740992"].map((id) =>
      configMap("a", { file: text(id) }),
    );
    expect(await diffOf(before, after)).toMatchInlineSnapshot(`
      " data:
         file: |
      #    … 2 unchanged lines
             "panels": [
               {
      -          "id": 9007199254740993,
      +          "id": 9007199254740992,
                 "type": "graph"
               }
      #    … 4 unchanged lines"
    `);
  });

  it.each([
    ["a final line break", "a\nb\n", "a\nb"],
    ["a line ending", "a\nb\n", "a\r\nb\n"],
    ["the spacing of JSON", `{"a":"${"x".repeat(70)}"}`, `{"a": "${"x".repeat(70)}"}`],
    ["a type", "1", 1],
    ["emptiness", [], {}],
    ["an invisible character", "admin", "ad\u200bmin"],
  ])("shows a change of nothing but %s", async (_, before, after) => {
    const lines = (await diffOf(widget("a", { field: before }), widget("a", { field: after }))).split("\n");
    const [removed, added] = ["-", "+"].map((sign) =>
      lines.filter((line) => line.startsWith(sign)).map((line) => line.slice(1)),
    );
    expect(removed).not.toEqual(added);
  });
});

it("shows every difference, and every new value", async () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom("a", "b", "a\nb", "a\nc\n", "", 1, true, null),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.array(fc.record({ name: fc.constantFrom("a", "b", "c"), x: tie("value") }), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom("name", "x", "z"), tie("value")),
    ),
  }));
  const property = fc.asyncProperty(value, value, async (before, after) => {
    const lines = (await diffOf(widget("a", { list: [before] }), widget("a", { list: [after] }))).split("\n");
    const isEqual = isDeepStrictEqual(structuredClone(before), structuredClone(after));
    expect(lines.some((line) => /^[-+]|new order/.test(line))).toBe(!isEqual);
    const hasNewNumber = /1/.test(JSON.stringify(after)) && !/1/.test(JSON.stringify(before));
    if (hasNewNumber) expect(lines.filter((line) => /^\+.*1/.test(line))).not.toEqual([]);
  });
  await fc.assert(property, { seed: 9, numRuns: 150 });
});

describe("identity", () => {
  it("recognises a rename, and shows only what else changed", async () => {
    const { changes } = await environmentOf(app(deployment("old")), app(deployment("new")));
    expect(changes).toMatchObject([
      { action: "renamed", object: { name: "new" }, from: { object: { name: "old" } } },
    ]);
    expect(changes[0].diff.join("\n")).not.toContain("image");
  });

  it("does not take unlike objects for a rename", async () => {
    const { changes } = await environmentOf(app(configMap("a", { x: "1" })), app(configMap("b", { z: "2" })));
    expect(changes.map(({ action }) => action)).toEqual(["removed", "added"]);
  });

  it("recognises a move between apps", async () => {
    const [kept, moved] = [configMap("kept", {}), configMap("moved", {})];
    const { changes } = await environmentOf(app(kept, moved), {
      ...app(kept),
      "apps/api/a.yaml": documents(moved),
    });
    expect(changes).toMatchObject([{ action: "moved", app: "api", from: { app: "web" }, diff: [] }]);
  });

  it("shows that a SOPS file changes, even if none of its fields does", async () => {
    const sops = { mac: "ENC[AES256_GCM,data:a,type:str]", version: "3.9.0" };
    const text = documents(
      configMap("a", { a: "ENC[AES256_GCM,data:b,type:str]" }, { metadata: { namespace: "shop" }, sops }),
    );
    const { changes } = await environmentOf(
      { "apps/web/a.yaml": text },
      { "apps/web/a.yaml": `# Rotated\n${text}` },
    );
    expect(changes).toMatchObject([
      { action: "changed", diff: ["#its SOPS file changes, but none of its fields"] },
    ]);
  });

  it("takes a new API version for the same object", async () => {
    const environment = await environmentOf(
      app(widget("a", {})),
      app({ ...widget("a", {}), apiVersion: "example.com/v2" }),
    );
    expect(environment).toMatchObject({
      hazards: [],
      changes: [{ action: "changed", fields: [{ path: "apiVersion" }] }],
    });
  });

  it("sets apart an object that only changes wave, and keeps it out of the digest", async () => {
    const first = { id: "first", template: configMap("first", {}) };
    const second = (name: string) => ({ id: "second", template: configMap("second", { name }) });
    const base = app(graph("g", first, second("first")));
    const environment = await environmentOf(base, app(graph("g", first, second("${first.metadata.name}"))));
    expect(new Set(environment.changes.map(({ action }) => action))).toEqual(new Set(["reordered"]));
    expect(environment.digest).toBe((await environmentOf(base, base)).digest);
  });
});

describe("causes", () => {
  function project({
    expression = "${schema.spec.size * 2}",
    spec = "{ size: 1 }",
    values = "{}",
    fallback = 5,
  }) {
    const template = widget("a", { total: expression });
    return {
      "apps/web/definition.yaml": documents(
        definition({ size: `integer | default=${fallback}` }, { id: "a", template }),
      ),
      "apps/web/instance.yaml": yaml`
        apiVersion: kro.run/v1alpha1
        kind: App
        metadata: { name: web, annotations: { field.knot8.io/size: /spec/size } }
        spec: ${spec}
      `,
      "values/prod.yaml": `# Production\n${values}\n`,
    };
  }

  it.each([
    [
      "an instance's field",
      {},
      { spec: "{ size: 2 }" },
      { type: "input", detail: "schema.spec.size", file: "apps/web/instance.yaml", line: 4 },
    ],
    [
      "a value",
      {},
      { values: "size: 3" },
      { type: "value", detail: "size", file: "values/prod.yaml", line: 2, side: "head" },
    ],
    [
      "an expression",
      {},
      { expression: "${schema.spec.size * 3}" },
      { type: "expression", detail: "${schema.spec.size * 3}" },
    ],
    [
      "a default",
      { spec: "{}" },
      { spec: "{}", fallback: 6 },
      { type: "default", file: "apps/web/definition.yaml" },
    ],
  ])("names %s, and nothing that stayed the same", async (_, before, after, cause) => {
    const { changes } = await environmentOf(project(before), project(after));
    expect(changes[0].fields[0].causes).toMatchObject([cause]);
  });

  it("points into the base for a field that is gone", async () => {
    const { changes } = await environmentOf(
      app(configMap("a", { x: "1", z: "2" })),
      app(configMap("a", { x: "1" })),
    );
    expect(changes[0].fields[0].causes).toEqual([
      { type: "literal", file: "apps/web/web.yaml", line: 6, side: "base" },
    ]);
  });

  it("names the one value that changed among several in a text", async () => {
    const text = configMap(
      "a",
      { "app.yaml": "a: 1\nb: 1\n" },
      fields({ a: "/data/app.yaml/~(yaml)/a", b: "/data/app.yaml/~(yaml)/b" }),
    );
    const [base, head] = [2, 3].map((a) => ({ ...app(text), "values/prod.yaml": `a: ${a}\nb: 7\n` }));
    expect((await environmentOf(base, head)).changes[0].fields[0].causes).toMatchObject([
      { type: "value", detail: "a", line: 1 },
    ]);
  });
});

describe("environments", () => {
  const broken = app(instance("a", {}), definition({ size: "integer | required=true" }));

  it("reports an added one and a removed one", async () => {
    const files = (name: string) => ({
      ...app(configMap("a", {})),
      "preapply.yaml": settings({ environments: { [name]: {} } }),
    });
    expect((await reviewOf(files("old"), files("new"))).environments).toMatchObject([
      { name: "new", state: "added", counts: { added: 1 } },
      { name: "old", state: "removed", changes: [], hazards: [{ code: "environment-removed" }] },
    ]);
  });

  it("never shows a failed render as the removal of everything", async () => {
    const { environments } = await reviewOf(app(configMap("a", {})), broken);
    expect(environments).toMatchObject([
      { state: "failed", changes: [], diagnostics: [{ severity: "error", isNew: true }] },
    ]);
  });

  it("compares with the deploy branch when the base does not render", async () => {
    const objects = (value: string) =>
      app(configMap("a", { value }), deployment("web", { envFrom: [{ configMapRef: { name: "a" } }] }));
    const previous = await publicationOf(objects("1"));
    const { environments } = await reviewOf(broken, objects("2"), { previous });
    expect(environments).toMatchObject([
      { baseline: "published", changes: [{ fields: [{ path: "data.value" }] }] },
    ]);
    expect((await reviewOf(broken, objects("2"))).environments).toMatchObject([
      { baseline: "nothing", counts: { added: 2 } },
    ]);
  });
});
