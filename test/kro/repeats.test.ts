import { describe, expect, it } from "vitest";
import { configMap, configNode, definition, graph, instance, renderAll, rendered } from "./support.ts";

const twice = (data: object) => graph(configNode("one", data), configNode("two", data));

describe("parts of a template that are written alike", () => {
  it("each get their own error", async () => {
    const { errors } = await renderAll(twice({ word: "${string(1 / 0)}" }));
    expect(new Set(errors.map(({ line }) => line)).size).toBe(2);
  });

  it("each get their own warning", async () => {
    const { warnings } = await rendered(twice({ word: '${string(duration("2s").getMilliseconds())}' }));
    expect(new Set(warnings.map(({ line }) => line)).size).toBe(2);
  });

  it("differ where the same name stands for something else", async () => {
    const data = { word: "${word}" };
    const loop = (id: string, items: string) => ({
      id,
      forEach: [{ word: items }],
      template: configMap(`${id}-\${word}`, data),
    });
    const { objects } = await rendered(graph(loop("one", '${["a", "b"]}'), loop("two", '${["b", "c"]}')));
    expect(objects.map(({ metadata, data }) => `${metadata.name} ${data.word}`)).toEqual([
      "one-a a",
      "one-b b",
      "two-b b",
      "two-c c",
    ]);
  });

  it("follow each instance, whether or not the one before had the same values", async () => {
    const data = { word: "${schema.spec.?word}", fixed: "${schema.spec.fixed}" };
    const app = definition(
      { spec: { word: "string", fixed: "string | default=f" } },
      { id: "config", template: configMap("${schema.metadata.name}", data) },
    );
    const words = ["x", "x", undefined, "x", "y"];
    const { objects } = await rendered(
      app,
      ...words.map((word, index) => instance({ word }, { name: `n${index}` })),
    );
    expect(objects.map((object) => object.data)).toEqual(words.map((word) => ({ word, fixed: "f" })));
  });
});
