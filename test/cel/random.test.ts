import { isCelError, isCelList, isCelMap, isCelUint, run } from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";
import { describe, expect, it } from "vitest";
import { CelError, kroProfile, parse, Types, toValue, Uint } from "../../services/compiler/cel/index.ts";
import { generate, KRO_FORMS, LEAVES, randomSource, rounds, STANDARD_FORMS } from "./generate.ts";
import { compile, evaluate, live, show } from "./support.ts";

const LONG_RUN_MS = 600_000;

it("agrees with @bufbuild/cel on well-typed expressions", { timeout: LONG_RUN_MS }, () => {
  const random = randomSource(1);
  const types = ["int", "uint", "double", "bool", "bool", "string", "bytes", "ints", "strings", "map"];
  const disagreements = [];
  let values = 0;
  for (let round = 0; round < rounds(1500); round++) {
    const source = generate(random, STANDARD_FORMS, random.pick(types), 3);
    const ours = evaluate(source);
    const theirs = run(source, {}, { funcs: strings });
    const expected = isCelError(theirs) ? "error" : show(fromBuf(theirs));
    const actual = ours instanceof CelError ? "error" : show(ours);
    if (actual !== expected) disagreements.push({ source, actual, expected });
    if (actual !== "error") values++;
  }
  expect(disagreements.slice(0, 5)).toEqual([]);
  expect(values).toBeGreaterThan(rounds(1000));
});

function fromBuf(value) {
  if (isCelUint(value)) return new Uint(value.value);
  if (isCelList(value)) return [...value].map(fromBuf);
  return isCelMap(value) ? new Map([...value].map(([key, item]) => [key, fromBuf(item)])) : value;
}

describe("with unknown inputs", () => {
  const types = Object.keys(LEAVES);
  const liveTypes = types.filter((type) => type !== "optional");
  const chains = Object.fromEntries(liveTypes.map((type) => [`db.status.${type}`, type]));

  it("gives a residual that computes what the expression would have", { timeout: LONG_RUN_MS }, () => {
    const random = randomSource(2);
    const wrong = [];
    let compared = 0;
    for (let round = 0; round < rounds(4000); round++) {
      const source = generate(random, KRO_FORMS, random.pick(types), 4, chains);
      const status = new Map(liveTypes.map((type) => [type, evaluate(random.pick(LEAVES[type]))]));
      const filled = { db: new Map([["status", status]]) };
      const expected = show(evaluate(source, filled));
      const residual = show(evaluate(source, { db: new Map([["status", live("db", "status")]]) }));
      // Folding may drop a part that would have failed, and a part that always fails is refused.
      if (expected.startsWith("error") || residual.includes("whatever the cluster holds")) continue;
      const actual = show(evaluate(residual, filled));
      if (actual !== expected) wrong.push({ source, residual, actual, expected });
      else if (compile(residual).check(new Map([["db", Types.dyn]])).errors.length > 0)
        wrong.push({ residual });
      if (residual.includes("db.status")) compared++;
    }
    expect(wrong.slice(0, 5)).toEqual([]);
    expect(compared).toBeGreaterThan(rounds(1500));
  });

  it("passes the type checker whenever it is well typed", { timeout: LONG_RUN_MS }, () => {
    const random = randomSource(3);
    for (let round = 0; round < rounds(1500); round++) {
      const source = generate(random, KRO_FORMS, random.pick(types), 3, chains);
      expect(compile(source).check(new Map([["db", Types.dyn]])).errors, source).toEqual([]);
    }
  });
});

describe("fuzzing", () => {
  const variables = new Map(
    Object.entries({ db: live("db"), x: new Map([["a", live("db", "a")]]), y: null }),
  );
  const limits = { celCost: 100_000, celStringLength: 10_000 };

  function exercise(source) {
    const expression = parse(source, kroProfile());
    const outcomes = [expression];
    if (!(expression instanceof CelError)) {
      const result = expression.evaluate(variables, { limits });
      outcomes.push(
        ...expression.check({ get: () => Types.dyn }).errors,
        result,
        toValue(result, { limits }),
      );
      if (expression.analysis.identifiers.length > 0) show(result);
    }
    for (const outcome of outcomes) {
      if (outcome === undefined) throw new Error(`No result for ${source}`);
      if (!(outcome instanceof CelError)) continue;
      const { start, end } = outcome.range;
      const text = `${outcome.message} ${outcome.hint ?? ""}`;
      if (start > end || end > source.length || text.includes("[object"))
        throw new Error(`${source}: ${text}`);
    }
    return !(expression instanceof CelError);
  }

  it("survives mangled source text", { timeout: LONG_RUN_MS }, () => {
    const random = randomSource(4);
    const noise = [
      ..."()[]{}.,?:!-\"'`\\\n 0xeu_br\ud83d\0",
      "&&",
      "in",
      ".?",
      '"""',
      "null",
      "db",
      "x",
      "omit()",
    ];
    let parsed = 0;
    for (let round = 0; round < rounds(6000); round++) {
      let source = generate(random, KRO_FORMS, random.pick(Object.keys(LEAVES)), 2, { db: "map", x: "map" });
      for (let edits = 1 + random.below(2); edits > 0; edits--) {
        const at = random.below(source.length + 1);
        source =
          source.slice(0, at) + random.pick(["", random.pick(noise)]) + source.slice(at + random.below(3));
      }
      parsed += Number(exercise(source));
    }
    expect(parsed).toBeGreaterThan(rounds(1000));
  });

  it("survives every function being given anything", { timeout: LONG_RUN_MS }, () => {
    const random = randomSource(5);
    const profile = kroProfile();
    const awkward = {
      ...LEAVES,
      double: [...LEAVES.double, "(0.0 / 0.0)", "(1.0 / 0.0)", "5e-324"],
      string: [
        ...LEAVES.string,
        '"%s%.2e%"',
        '"😀("',
        '"::1/64"',
        '"1e999"',
        '"/%zz"',
        '"1.0.0-a"',
        '"[1e999]"',
      ],
      list: [
        ...LEAVES.ints,
        ...LEAVES.strings,
        "[db]",
        "[null, [1.5]]",
        "[optional.none()]",
        "[{1u: x}]",
        "[omit()]",
      ],
      map: [...LEAVES.map, "x", "{1: 2, true: db}"],
      "net.IP": ['ip("::")'],
      "net.CIDR": ['cidr("10.0.0.1/0")'],
      "kubernetes.URL": ['url("a://[::1]:/?b&b=%41")'],
      "kubernetes.Quantity": ['quantity("9e18")', 'quantity("-1.5Ei")', 'quantity("0n")'],
      "kubernetes.Semver": ['semver("1.0.0-0")'],
    };
    const anything = [...Object.values(awkward).flat(), "db", "y", "omit()", "int"];
    const functions = [...profile.names].filter((name) => /^[a-z]/.test(name));
    const overloads = functions.flatMap((name) => profile.overloads(name).map((form) => ({ name, ...form })));
    let parsed = 0;
    for (let round = 0; round < rounds(10_000); round++) {
      const { name, member, parameters } = random.pick(overloads);
      const fitting = (type) => (random.below(8) > 0 && awkward[type.name ?? type.kind]) || anything;
      const args = parameters.map((type) => random.pick(fitting(type)));
      parsed += Number(exercise(member ? `${args[0]}.${name}(${args.slice(1)})` : `${name}(${args})`));
    }
    expect(parsed).toBeGreaterThan(rounds(9000));
  });
});
