import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { sortByDependencies } from "../../services/compiler/dialects/kro/check/order.ts";
import { scanExpressions } from "../../services/compiler/dialects/kro/read/scan.ts";
import { corpusPath, describeWith } from "../support/needs.ts";
import { graph, renderAll, widget } from "./support.ts";

describeWith(["corpus"], "kro's vectors", () => {
  const { scanning, ordering } = JSON.parse(readFileSync(corpusPath("kro/cel-vectors.json"), "utf8"));

  it.each(scanning)("scans $input", ({ input, expected, standalone }) => {
    const scan = scanExpressions(input);
    expect(scan.found?.map(({ start, end }) => input.slice(start, end)) ?? "error").toEqual(expected);
    const [first] = scan.found ?? [];
    expect(first?.start === 2 && first.end === input.length - 1).toBe(standalone ?? false);
  });

  it.each(ordering)("orders $nodes given $before", ({ nodes, before, expected }) => {
    const dependenciesOf = (node) => before.filter(([, later]) => later === node).map(([earlier]) => earlier);
    expect(sortByDependencies(nodes, dependenciesOf)).toEqual({ sorted: expected, cycles: [] });
  });
});

it("finds each cycle once, and sorts what none of them holds up", () => {
  const needs = { reader: ["a"], a: ["b"], b: ["a"], free: [], c: ["d", "a"], d: ["c"] };
  expect(sortByDependencies(Object.keys(needs), (node) => needs[node])).toEqual({
    sorted: ["free"],
    cycles: [
      ["a", "b"],
      ["c", "d"],
    ],
  });
});

describe("random strings", () => {
  const fragments = [
    "${",
    "${",
    "}",
    "}",
    "{",
    "$",
    '"',
    "'",
    "\\",
    "\n",
    " ",
    "(",
    ")",
    "+",
    "//",
    "cfg.v",
    "cfg",
    "1",
    "é😀",
    "omit()",
  ];
  const text = fc.array(fc.constantFrom(...fragments), { maxLength: 9 }).map((parts) => parts.join(""));

  it("give a value or a located error, never a crash", async () => {
    const texts = fc.sample(text, { seed: 7, numRuns: 3000 });
    const nodes = texts.map((value, index) => ({ id: `n${index}`, def: { value } }));
    const { errors } = await renderAll(graph({ id: "cfg", def: { v: "x" } }, ...nodes));
    expect(errors.filter(({ line, column, hint }) => !(line && column && hint))).toEqual([]);
    const seen = new Set(errors.map(({ code }) => code));
    for (const code of ["unclosed-expression", "nested-expression", "expression-syntax"])
      expect(seen).toContain(code);
  });

  it("come back unchanged from a quoted expression", async () => {
    const texts = fc.sample(text, { seed: 8, numRuns: 1000 });
    const spec = texts.map((value) => `<\${${JSON.stringify(value)}}>`);
    const result = await renderAll(graph({ id: "out", template: widget("out", spec) }));
    expect(result.object("Widget").spec).toEqual(texts.map((value) => `<${value}>`));
  });
});
