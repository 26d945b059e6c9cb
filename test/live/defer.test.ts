import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { configMap, configNode, definition, graph, instance, refTo, widget } from "../kro/support.ts";
import { render } from "../support/cli.ts";
import { documents } from "../support/files.ts";
import { expectSameOnceObserved, renderDeferred } from "./equivalence.ts";

const CLOUD = { id: "cloud", template: widget("cloud", { region: "eu" }) };
const seen = (name: string, status: object) => ({
  ...widget(name, undefined, { namespace: "shop" }),
  status,
});
const OBSERVED = [seen("cloud", { id: "i-1", on: true, off: false, zones: ["a", "b"], size: 3 })];

function filesOf(...objects: object[]) {
  return { "a.yaml": documents(...objects) };
}

describe("the residual Graph", () => {
  it("holds only the unfinished object, with all that is known folded in", async () => {
    const source = graph(
      { id: "settings", def: { prefix: "arn", unused: 1 } },
      CLOUD,
      configNode("user", {
        arn: "${settings.prefix}:${cloud.spec.region}:${cloud.status.id}",
        shell: '${"${HOME}"}',
      }),
      configNode("later", { of: "${user.metadata.name}" }),
    );
    source.spec.serviceAccountName = "applier";

    const result = await renderDeferred(filesOf(source));

    expect(result.objects.map(({ metadata }) => metadata.name).sort()).toEqual([
      "cloud",
      "demo-graph-deferred",
      "later",
    ]);
    expect(result.object("Graph").spec).toEqual({
      serviceAccountName: "applier",
      nodes: [
        {
          id: "user",
          template: configMap(
            "user",
            { arn: '${"arn:eu:" + cloudWidget.status.id}', shell: '${"${HOME}"}' },
            { namespace: "shop" },
          ),
        },
        { id: "cloudWidget", ref: refTo("Widget", { name: "cloud", namespace: "shop" }, "example.com/v1") },
      ],
    });
    expect(result.withheld).toMatchObject([{ name: "user", state: "deferred" }]);
    expect(result.warnings).toEqual([]);
  });

  it("takes its account from the setting, and warns if there is none", async () => {
    const files = { "app/a.yaml": documents(graph(CLOUD, configNode("user", { id: "${cloud.status.id}" }))) };
    const settings =
      "version: 1\napps: [app]\nlive: defer\nenvironments: { a: {}, b: { deferServiceAccount: kro } }";

    const unset = await render({ ...files, "preapply.yaml": settings }, "--env", "a");
    const set = await render({ ...files, "preapply.yaml": settings }, "--env", "b");

    expect(unset.warnings).toMatchObject([{ code: "defer-default-account" }]);
    expect(set.object("Graph").spec.serviceAccountName).toBe("kro");
  });

  const child = definition(
    { spec: { id: "string" }, status: { token: "${thing.status.token}" } },
    { id: "thing", template: widget("${schema.metadata.name}", { id: "${schema.spec.id}" }) },
  );

  it("follows live values into and out of a chained instance", async () => {
    const chained = { id: "app", template: instance({ id: "${cloud.status.id}" }) };
    const files = filesOf(child, graph(CLOUD, chained, configNode("user", { token: "${app.status.token}" })));

    await expectSameOnceObserved(files, await renderDeferred(files), [
      ...OBSERVED,
      seen("web", { token: "t" }),
    ]);
  });

  it.each([
    [
      "an unknown number of instances",
      {
        id: "all",
        forEach: [{ zone: "${cloud.status.zones}" }],
        template: instance({ id: "a" }, { name: "${zone}" }),
      },
      /lacks its definition/,
    ],
    [
      "a status that only kro would write",
      configNode("user", { state: "${app.status.state}" }),
      /never reaches a cluster/,
    ],
  ])("says why kro cannot express %s", async (_name, node, reason) => {
    const result = await renderDeferred(
      filesOf(child, graph(CLOUD, { id: "app", template: instance({ id: "a" }) }, node)),
    );

    expect(result.errors).toMatchObject([{ code: "cannot-defer", message: expect.stringMatching(reason) }]);
  });
});

describe("random Graphs", () => {
  /** Each earlier node offers text that a later one can read. */
  function textsFrom(earlier: { id: string; shape: string }[]) {
    const offered = earlier.flatMap(({ id, shape }) => {
      if (shape === "def") return [`${id}.text`];
      if (shape === "collection") return [`${id}.map(one, one.spec.text).join("-")`, `string(size(${id}))`];
      return [`${id}.spec.text`, `${id}.metadata.name`, ...(shape === "named" ? [`${id}.status.id`] : [])];
    });
    const live = ["cloud.status.id", "string(cloud.status.size + 1)", 'cloud.status.?gone.orValue("none")'];
    const atom = fc.constantFrom('"lit"', "cloud.spec.region", ...live, ...offered, ...offered);
    return fc.oneof(
      atom,
      fc.tuple(atom, atom).map(([a, b]) => `${a} + "-" + ${b}`),
      fc.tuple(CONDITIONS, atom, atom).map(([test, a, b]) => `(${test} ? ${a} : ${b})`),
      fc
        .tuple(LISTS, atom)
        .map(([list, a]) => `${list}.map(n0, n0 + "x").join(${a.includes("n0") ? '"-"' : a})`),
    );
  }

  const CONDITIONS = fc.constantFrom(
    "true",
    "false",
    "cloud.status.on",
    "cloud.status.off",
    "cloud.status.size > 2",
  );
  const LISTS = fc.constantFrom(
    '["p", "q"]',
    "cloud.status.zones",
    '["k", cloud.status.id]',
    "cloud.status.zones.filter(z, z != 'a')",
  );
  const SHAPES = fc.array(fc.constantFrom("def", "named", "live-name", "collection"), {
    minLength: 1,
    maxLength: 5,
  });

  const NODES = SHAPES.chain((shapes) => {
    const ids = shapes.map((shape, index) => ({ id: `n${index}`, shape }));
    const nodes = ids.map(({ id, shape }, index) =>
      fc
        .record({
          text: textsFrom(ids.slice(0, index)),
          list: LISTS,
          when: fc.option(CONDITIONS, { freq: 2 }),
        })
        .map(({ text, list, when }) => {
          const modifiers = { id, includeWhen: when ? [`\${${when}}`] : undefined };
          const spec = { text: `\${${text}}` };
          if (shape === "def") return { ...modifiers, def: spec };
          if (shape === "collection")
            return {
              ...modifiers,
              forEach: [{ part: `\${${list}}` }],
              template: widget(`${id}-\${part}`, spec),
            };
          return {
            ...modifiers,
            template: widget(shape === "named" ? id : `${id}-\${cloud.status.id}`, spec),
          };
        }),
    );
    return fc.tuple(...nodes);
  });

  it("give the same objects whether their values arrive before or after they are deferred", async () => {
    const status = OBSERVED[0].status;
    const cloud = {
      ...widget("cloud", { region: "eu" }, { namespace: "shop", resourceVersion: "1" }),
      status,
    };
    const observed = [cloud, ...[0, 1, 2, 3, 4].map((index) => seen(`n${index}`, { id: `id${index}` }))];
    let withResidual = 0;

    await fc.assert(
      fc.asyncProperty(NODES, async (nodes) => {
        const files = filesOf(graph(CLOUD, ...nodes));
        const deferred = await renderDeferred(files);
        expect(deferred.errors).toEqual([]);
        if (deferred.object("Graph")) withResidual++;
        await expectSameOnceObserved(files, deferred, observed);
      }),
      { seed: 6, numRuns: 250 },
    );
    expect(withResidual).toBeGreaterThan(150);
  });
});
