import { expect, it, onTestFinished } from "vitest";
import { parse } from "yaml";
import { recordedRuns } from "../koreo/corpus-workflows.ts";
import { EXAMPLES, exampleFiles } from "../kro/corpus-examples.ts";
import { render } from "../support/cli.ts";
import { readFiles } from "../support/files.ts";
import { KUBE_PROGRAMS, startKube } from "../support/kube.ts";
import { corpusPath, describeWith } from "../support/needs.ts";
import { expectSameOnceObserved, renderDeferred, renderObserved } from "./equivalence.ts";
import { inventObserved } from "./invent-observed.ts";

/** Those that need none render the same under every policy, and have tests of their own. */
function examplesWithLiveValues() {
  const kro = EXAMPLES.filter(({ outcome }) => outcome === "live");
  const koreo = recordedRuns().filter((run) => run.stepInputFixes);
  return [
    ...kro.map((example) => [example.name, exampleFiles(example)]),
    ...koreo.map((run) => [`Koreo ${run.group}`, run.files]),
  ];
}

describeWith(["corpus"], "the public examples that need live values", () => {
  it.each(examplesWithLiveValues())(
    "%s renders under hold, and gives the same objects when deferred",
    async (_name, files) => {
      const held = await render(files, "--live", "hold");
      const deferred = await renderDeferred(files);
      expect([...held.errors, ...deferred.errors]).toEqual([]);
      expect(deferred.withheld.length > 0).toBe(held.withheld.length > 0);

      const observed = await inventObserved(files);
      expect((await renderObserved(files, observed, "hold")).withheld).toEqual([]);
      await expectSameOnceObserved(files, deferred, observed);
    },
  );
});

describeWith([...KUBE_PROGRAMS, "corpus"], "kro's Graph CRD, on a real API server", () => {
  it("accepts the residual Graph of each public example", async () => {
    const kube = await startKube();
    onTestFinished(() => kube.stop());
    const crds = Object.values(readFiles(corpusPath("kro/crds"))).map((text) => parse(text));
    await kube.installCrds(crds.filter(({ spec }) => spec.names.kind === "Graph"));

    const graphs = [];
    for (const [, files] of examplesWithLiveValues()) {
      graphs.push(...(await renderDeferred(files)).objects.filter(({ kind }) => kind === "Graph"));
    }
    const refusals = [];
    for (const residual of graphs) {
      await kube.ensureNamespace(residual.metadata.namespace);
      const { message } = await kube.dryRun(residual);
      if (message) refusals.push(`${residual.metadata.name}: ${message}`);
    }

    expect(graphs.length).toBeGreaterThan(10);
    expect(refusals).toEqual([]);
  });
});
