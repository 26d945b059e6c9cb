import { describe, expect, it } from "vitest";
import { configMap, graph, refTo, renderAll, rendered, service } from "./support.ts";

const WAVE = "argocd.argoproj.io/sync-wave";
const TENANTS = Array.from({ length: 40 }, (_, index) => `tenant-${index}`);

const named = (name: string, ...nodes: object[]) => ({
  ...graph(...nodes),
  metadata: { name, namespace: "shop" },
});
const settings = (name: string, tier: string) => configMap(name, {}, { namespace: "shop", labels: { tier } });
const selecting = (tier: string) => ({
  id: "all",
  ref: refTo("ConfigMap", { selector: { matchLabels: { tier } } }),
});
const counter = (name: string, tier: string) =>
  named(name, selecting(tier), {
    id: "count",
    template: service(name, {}, { labels: { count: "${string(size(all))}" } }),
  });

function find({ objects }, kind: string, name: string) {
  const { metadata } = objects.find((object) => object.kind === kind && object.metadata.name === name);
  return { count: metadata.labels.count, wave: Number(metadata.annotations?.[WAVE] ?? 0) };
}

describe("Graphs that select objects of one kind", () => {
  it("each come after all the matches, when they share a selector", async () => {
    const late = settings("late", "gold");
    late.metadata.annotations = { [WAVE]: "4" };
    const result = await rendered(
      late,
      ...TENANTS.map((name) => settings(name, "gold")),
      ...TENANTS.map((name) => counter(name, "gold")),
    );
    for (const name of TENANTS) expect(find(result, "Service", name)).toEqual({ count: "41", wave: 5 });
  });

  it("get their own matches when the selectors differ, and see a label that a patch sets", async () => {
    const result = await rendered(
      ...["a", "b", "c"].map((name) => settings(name, "gold")),
      counter("gold", "gold"),
      counter("free", "free"),
      named("demote", { id: "it", patch: settings("c", "free") }),
    );
    expect(find(result, "Service", "gold").count).toBe("2");
    expect(find(result, "Service", "free").count).toBe("1");
  });

  it("are not expanded again for patches on objects that they could never match", async () => {
    const account = (step: number, word: string) =>
      refTo("ServiceAccount", { name: `step-${step}`, namespace: "shop", labels: { word } });
    const word = "${before.metadata.labels.word}";
    const chain = TENANTS.map((name, step) =>
      named(
        name,
        { id: "before", ref: refTo("ServiceAccount", { name: `step-${step}` }) },
        { id: "next", template: account(step + 1, word) },
        { id: "note", patch: configMap(`elsewhere-${step}`, { word }) },
      ),
    );
    const { errors } = await renderAll(
      account(0, "a"),
      settings("a", "gold"),
      ...chain,
      counter("count", "gold"),
    );
    expect(errors.map(({ code }) => code)).not.toContain("value-cycle");
  });

  it("do not wait for an object of their own that the shared selector matches", async () => {
    const own = configMap("own", {}, { labels: { tier: "gold", count: "${string(size(all))}" } });
    const result = await rendered(
      settings("plain", "gold"),
      counter("before", "gold"),
      named("own", selecting("gold"), { id: "it", template: own }),
      counter("later", "gold"),
    );
    expect(find(result, "ConfigMap", "own")).toEqual({ count: "2", wave: 1 });
    for (const name of ["before", "later"])
      expect(find(result, "Service", name)).toEqual({ count: "2", wave: 2 });
  });
});
