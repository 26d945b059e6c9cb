import { afterAll, beforeAll, expect, it } from "vitest";
import { CelError, kroProfile, validationProfile } from "../../services/compiler/cel/index.ts";
import { KUBE_PROGRAMS, startKube } from "../support/kube.ts";
import { describeWith } from "../support/needs.ts";
import { KRO_CASES, KUBERNETES_CASES } from "./library-cases.ts";
import { compile, show } from "./support.ts";

it.each([
  ...KUBERNETES_CASES.map(([source, expected]) => [source, expected, validationProfile()]),
  ...KRO_CASES.map(([source, expected]) => [source, expected, kroProfile()]),
])("%s is %s", (source, expected, profile) => {
  const expression = compile(source, profile);
  if (expected !== "error") expect(expression.check(new Map()).errors).toEqual([]);
  const result = expression.evaluate(new Map());
  if (expected === "error") expect(result).toBeInstanceOf(CelError);
  else expect(show(result)).toBe(show(compile(expected).evaluate(new Map())));
});

describeWith(KUBE_PROGRAMS, "a real API server", () => {
  let kube: Awaited<ReturnType<typeof startKube>>;
  beforeAll(async () => {
    kube = await startKube();
  }, 200_000);
  afterAll(() => kube?.stop());

  it("gives the same result for every case, run as a CRD's validation rule", async () => {
    const rules = KUBERNETES_CASES.map(([source, expected]) =>
      expected === "error" ? `[${source}].size() == 1` : `(${source}) == ${expected}`,
    );
    await kube.installCrds([crdWith(rules)]);
    const spec = Object.fromEntries(rules.map((_, position) => [`case${position}`, true]));
    const reply = await kube.dryRun({
      apiVersion: "example.com/v1",
      kind: "Probe",
      metadata: { name: "a" },
      spec,
    });

    const refused = reply.body.details.causes.map(({ field, message }) => {
      const [source] = KUBERNETES_CASES[Number(field.replace("spec.case", ""))];
      return `${source} ${message.includes("failed rule") ? "is something else" : "is an error"}`;
    });
    const errors = KUBERNETES_CASES.filter(([, expected]) => expected === "error");
    expect(refused.sort()).toEqual(errors.map(([source]) => `${source} is an error`).sort());
  });
});

function crdWith(rules) {
  const fields = rules.map((rule, position) => [
    `case${position}`,
    { type: "boolean", "x-kubernetes-validations": [{ rule }] },
  ]);
  const openAPIV3Schema = {
    type: "object",
    properties: { spec: { type: "object", properties: Object.fromEntries(fields) } },
  };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: "probes.example.com" },
    spec: {
      group: "example.com",
      scope: "Cluster",
      names: { kind: "Probe", plural: "probes" },
      versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  };
}
