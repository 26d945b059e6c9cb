import { afterAll, beforeAll, expect, it } from "vitest";
import { CelError, kroProfile, validationProfile } from "../../services/compiler/cel/index.ts";
import { KUBE_PROGRAMS, startKube } from "../support/kube.ts";
import { describeWith } from "../support/needs.ts";
import { generate, KRO_FORMS, LEAVES, randomSource, rounds } from "./generate.ts";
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
    await kube.installCrds([crdWith(rules, "Probe")]);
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

  it("gives a value in the two places where we follow the specification and give an error", async () => {
    const rules = ['"abc".indexOf("a", 30) == -1', '!{"a": dyn(null)}.?a.b.hasValue()'];
    await kube.installCrds([crdWith(rules, "Difference")]);
    const spec = { case0: true, case1: true };
    const object = { apiVersion: "example.com/v1", kind: "Difference", metadata: { name: "a" }, spec };
    expect((await kube.dryRun(object)).message).toBe("");
    for (const rule of rules) expect(compile(rule).evaluate(new Map())).toBeInstanceOf(CelError);
  });

  it("refuses every random expression that our type checker does", async () => {
    const random = randomSource(6);
    const mixed = mixTypes(random);
    const rules = Array.from({ length: rounds(600) }, () => generate(random, mixed, random.pick(TYPES), 2))
      .filter((source) => isOnServer(source) && compile(source).check(new Map()).errors.length > 0)
      .map((source) => `type(${source}) == int`);
    const { body } = await kube.dryRun(crdWith(rules, "Typo"));

    const refused = body.details.causes.filter(({ message }) => message.includes("compilation failed"));
    const positions = new Set(refused.map(({ field }) => Number(/case(\d+)/.exec(field)[1])));
    expect(rules.filter((_, position) => !positions.has(position))).toEqual([]);
    expect(rules.length).toBeGreaterThan(100);
  });
});

const TYPES = Object.keys(LEAVES);

/** The usual forms, with some operands of the wrong type. */
function mixTypes(random) {
  const mix = (form) =>
    form.replace(/<[a-z]+\b/g, (wanted) => (random.below(5) ? wanted : `<${random.pick(TYPES)}`));
  return Object.fromEntries(TYPES.map((type) => [type, [...KRO_FORMS[type], ...KRO_FORMS[type]].map(mix)]));
}

function isOnServer(source) {
  return !/cel\.bind|json\.|base64\.|hash\.|random\.|lists\.|erge\(|sort|distinct|reverse|flatten|format/.test(
    source,
  );
}

function crdWith(rules, kind) {
  const plural = `${kind.toLowerCase()}s`;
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
    metadata: { name: `${plural}.example.com` },
    spec: {
      group: "example.com",
      scope: "Cluster",
      names: { kind, plural },
      versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  };
}
