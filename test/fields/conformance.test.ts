import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { corpusPath, describeWith } from "../support/needs.ts";
import { read, runIn, write } from "./support.ts";

function load(name: string) {
  return JSON.parse(readFileSync(corpusPath("knot8", name), "utf8"));
}

describeWith(["corpus"], "knot8's commands", () => {
  const { cases } = load("cases.json");
  it("has every case", () => expect(cases).toHaveLength(66));

  it.each(cases)("$id", async ({ files, argv, stdin, expected }) => {
    const result = await runIn(files, ["fields", ...argv], stdin ?? "");

    expect(result.status, result.stderr).toBe(expected.exit);
    expect(result.stdout).toBe(expected.stdout ?? result.stdout);
    expect(result.files).toEqual({ ...files, ...expected.files });
  });
});

describeWith(["corpus"], "knot8's lens tests", () => {
  const { vectors } = load("lens-vectors.json");
  it("has every vector", () => expect(vectors).toHaveLength(34));

  it.each(vectors)("$id", ({ op, source, edits, pointer, expected }) => {
    const result =
      op === "get"
        ? read(source, pointer)
        : edits.reduce((text, edit) => write(text, edit.pointer, edit.value), source);

    expect(result).toBe(expected);
  });
});
