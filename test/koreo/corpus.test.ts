import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { preapply, render, renderIn } from "../support/cli.ts";
import { corpusPath, describeWith } from "../support/needs.ts";
import { recordedRuns } from "./corpus-workflows.ts";

describeWith(["corpus"], "the FunctionTests that Koreo publishes", () => {
  const { suites, totals } = JSON.parse(
    readFileSync(corpusPath("koreo", "function-test-results.json"), "utf8"),
  );
  const STATUS = { pass: "passed", fail: "failed", notRun: "skipped" };

  it.each([...new Set(suites.map(({ group }) => group))])("give Koreo's results in %s", async (group) => {
    const { stdout } = await preapply(["test", group, "--format", "json"], { cwd: corpusPath("koreo") });
    const found = JSON.parse(stdout).suites.map(({ file, name, cases }) => ({
      id: `${file} ${name}`,
      cases: cases.map(({ status, outcome }) => ({ status, outcome })),
    }));
    const recorded = suites
      .filter((suite) => suite.group === group)
      .map(({ file, name, cases }) => ({
        id: `${file} ${name}`,
        cases: cases.map(({ result, outcome }) => ({ status: STATUS[result], outcome })),
      }));
    expect(sortBy(found, ({ id }) => id)).toEqual(sortBy(recorded, ({ id }) => id));
  });

  it("each find their own function when names repeat across folders", async () => {
    const { stdout } = await preapply(["test", ".", "--format", "json"], { cwd: corpusPath("koreo") });
    expect(totals.cases).toBe(71);
    expect(JSON.parse(stdout)).toMatchObject({
      passed: totals.passed,
      failed: totals.failed,
      skipped: totals.notRun,
    });
  });
});

describeWith(["corpus"], "the Workflow runs recorded from Koreo", () => {
  const runs = recordedRuns();
  const converging = runs.filter(({ outcome }) => outcome !== "permFail");

  it.each(converging)("$title gives the recorded manifests and state", async (run) => {
    const output = await render(run.files, "--live", "hold", "--ordering", "none");
    expect(output.errors).toEqual([]);

    const created = run.writes.filter(({ verb }) => verb === "create").map(({ manifest }) => manifest);
    const waiting = created.filter((manifest) => holdsLiveValue(manifest));
    const products = output.objects.filter(
      ({ kind }) => ![run.parent.kind, "CustomResourceDefinition"].includes(kind),
    );
    expect(sortBy(products, idOf)).toEqual(
      sortBy(
        created.filter((manifest) => !waiting.includes(manifest)),
        idOf,
      ),
    );
    expect(output.withheld.map(({ kind, name }) => `${kind}/${name}`).sort()).toEqual(
      waiting.map(idOf).sort(),
    );
    for (const { manifest } of run.writes.filter(({ verb }) => verb === "patch")) {
      expect(output.object(manifest.kind)).toMatchObject(manifest);
    }

    const [report] = output.components;
    expect(report.outcome).toBe(run.outcome);
    expect(report.state).toEqual(withUnknowns(run.state));
    expect(report.stateErrors).toEqual(run.stateErrorSteps);
    expect(report.conditions.map(({ type, reason }) => ({ type, reason }))).toEqual(run.conditions);
    expect(withoutPlurals(report.managedResources)).toEqual(withoutPlurals(run.managedResources));
  });

  it.each(converging.filter(({ writes }) => writes.some(({ clusterAdds }) => clusterAdds)))(
    "$title gives every recorded manifest once the cluster's values are observed",
    async (run) => {
      const observed = run.writes
        .filter(({ clusterAdds }) => clusterAdds)
        .map(({ manifest, clusterAdds }) => JSON.stringify({ ...manifest, ...clusterAdds }));
      const output = await render(
        { ...run.files, "observed/facts.yaml": observed.join("\n---\n") },
        ...["--observed", "observed", "--ordering", "none"],
      );
      expect(output.errors).toEqual([]);
      const products = output.objects.filter(({ kind }) => kind !== "CustomResourceDefinition");
      expect(sortBy(products, idOf)).toEqual(
        sortBy(
          run.writes.map(({ manifest }) => manifest),
          idOf,
        ),
      );
      expect(output.components[0].state).toEqual(run.state);
    },
  );

  const FIRST_ERRORS = {
    "examples/aws/vpc": 'Step "metadata" lacks the input "config.app_domain_name"',
    "examples/gcp/vpc": 'Step "network" lacks the inputs "metadata.name" and "metadata.namespace"',
    "examples-unmerged/gcp/environment": 'Step "subnet" lacks the inputs "servicesRange" and "clusterRange"',
    "examples-unmerged/gcp/federated-gke": 'Step "k8sCluster" reads parent.networkName',
  };

  it.each(runs.filter(({ outcome }) => outcome === "permFail"))(
    "$title fails at the same step",
    async (run) => {
      const { status, errors, objects } = await render(run.files, "--live", "hold");
      expect({ status, objects }).toEqual({ status: 1, objects: [] });
      expect(errors[0].message).toContain(FIRST_ERRORS[run.group]);
    },
  );

  it.each(Object.entries(FIRST_ERRORS))(
    "%s is refused as published, with no parent",
    async (group, message) => {
      const { errors } = await renderIn(corpusPath("koreo"), "-", "--library", group);
      expect(errors[0].message).toContain(message);
    },
  );
});

function idOf({ kind, metadata }) {
  return `${kind}/${metadata.name}`;
}

function sortBy(items, key) {
  return items.toSorted((left, right) => key(left).localeCompare(key(right)));
}

function holdsLiveValue(manifest) {
  const decoded = Object.values(manifest.data ?? {}).map((text) => atob(text));
  return JSON.stringify([manifest, decoded]).includes("<live ");
}

function withUnknowns(value) {
  if (typeof value === "string" && value.includes("<live ")) {
    return { $unknown: expect.stringContaining(/ ([\w.]+)>/.exec(value)[1]) };
  }
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, withUnknowns(child)]));
}

/** The recording made up the plurals that nothing declares. */
function withoutPlurals(managed) {
  return JSON.parse(JSON.stringify(managed, (key, value) => (key === "plural" ? undefined : value)));
}
