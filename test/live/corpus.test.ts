import { expect, it } from "vitest";
import { recordedRuns } from "../koreo/corpus-workflows.ts";
import { EXAMPLES, exampleFiles } from "../kro/corpus-examples.ts";
import { render } from "../support/cli.ts";
import { describeWith } from "../support/needs.ts";
import { expectSameOnceObserved, renderDeferred, renderObserved } from "./equivalence.ts";
import { inventObserved } from "./invent-observed.ts";

/** The examples that `defer` refuses, with the reason that it must give. docs/live-values.md lists them too. */
const NOT_DEFERRABLE: Record<string, RegExp> = {};

describeWith(["corpus"], "the public examples that need live values", () => {
  const cases = [
    ...EXAMPLES.filter(({ outcome }) => outcome === "live").map((example) => [
      example.name,
      exampleFiles(example),
    ]),
    ...recordedRuns()
      .filter((run) => run.stepInputFixes)
      .map((run) => [`Koreo ${run.group}`, run.files]),
  ];

  it.each(cases)("%s renders under hold, and gives the same objects when deferred", async (name, files) => {
    const held = await render(files, "--live", "hold");
    expect(held.errors).toEqual([]);

    const deferred = await renderDeferred(files);
    if (name in NOT_DEFERRABLE) {
      expect(deferred.errors).not.toEqual([]);
      for (const { message } of deferred.errors) expect(message).toMatch(NOT_DEFERRABLE[name]);
      return;
    }
    expect(deferred.errors).toEqual([]);
    expect(deferred.withheld.length > 0).toBe(held.withheld.length > 0);

    const observed = await inventObserved(files);
    expect((await renderObserved(files, observed, "hold")).withheld).toEqual([]);
    await expectSameOnceObserved(files, deferred, observed);
  });
});
