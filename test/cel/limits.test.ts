import { describe, expect, it } from "vitest";
import { CelError, toValue } from "../../services/compiler/cel/index.ts";
import { compile, evaluate, live, show } from "./support.ts";

/** `step` applied to `v` again and again, which a value can answer by doubling each time. */
function repeated(first, step, times, last = "v") {
  return `cel.bind(v, ${first}, ${`cel.bind(v, ${step}, `.repeat(times)}${last}${")".repeat(times + 1)}`;
}

const shared = (last) => repeated("[1]", "[v, v]", 60, last);
const sharedMap = (last) => repeated("{}", '{"a": v, "b": v}', 60, last);
const withText = (last) => repeated('"a"', "v + v", 16, last);
const often = (body) => `lists.range(2000).all(i, lists.range(2000).all(j, ${body}))`;

// A hundredth of the default limits keeps these quick. CEL_FULL_LIMITS=1 runs them as a render would.
const limits = process.env.CEL_FULL_LIMITS ? undefined : { celCost: 100_000, celStringLength: 80_000 };

describe("the cost and size limits", () => {
  it.each([
    ["a huge range", "lists.range(9223372036854775807)"],
    ["nested macros", often("lists.range(100).all(k, true)")],
    ["doubling a string", repeated('"ab"', "v + v", 60)],
    ["doubling bytes", repeated('b"ab"', "v + v", 60)],
    ["doubling a list", repeated("[1]", "v + v", 60)],
    ["replace", withText('v.replace("a", v)')],
    ["replace of nothing", withText('v.replace("", v)')],
    ["join", withText('v.split("").join(v)')],
    ["format", withText('"%s".format([lists.range(5000).map(i, v)])')],
    ["a seeded string", 'random.seededString(9223372036854775807, "")'],
    ["escaping again and again", repeated('"\\\\"', "json.marshal(v)", 60)],
    ["encoding again and again", repeated('"a"', "base64.encode(bytes(v))", 100)],
    ["equality of shared lists", shared("v == v")],
    ["equality of shared maps", sharedMap("v == v")],
    ["membership in shared lists", shared("v in [v]")],
    ["flattening shared lists", shared("v.flatten(100)")],
    ["marshalling shared lists", shared("json.marshal(v)")],
    ["formatting shared maps", sharedMap('"%s".format([v])')],
    ["merging shared maps", sharedMap("v.deepMerge(v)")],
    ["putting shared lists in a manifest", shared("v")],
    ["putting one long string in a manifest many times", withText("lists.range(5000).map(i, v)")],
    ["an unknown beside shared lists", shared("db + v")],
    ["distinct", "lists.range(20000).map(i, [i]).distinct()"],
    ["searching long text often", withText(often('!v.contains("b")'))],
    ["a search that nearly matches everywhere", withText('v.contains("ab" + v.substring(30000))')],
    ["a small pattern that compiles to a large one", '"".matches(lists.range(600).map(i, "a{1000}").join())'],
    ["deep nesting", `json.unmarshal("${"[".repeat(500)}${"]".repeat(500)}")`],
    ["a long key often", withText(often("{v: 1}[v] == 1"))],
    ["hashing often", withText(often('hash.fnv64a(v) != b""'))],
    ["a large pattern on long text", withText('v.matches("(a{1,30}){1,30}b")')],
    ["searches that each read to the end", withText('v.findAll("a(.*b)?")')],
    ["a new pattern each time", often('!"".matches("a{500}" + string(i) + string(j))')],
    ["time zones", often('timestamp(0).getHours("Europe/Paris") > 0')],
    ["many different unknowns", "lists.range(200000).map(i, db[i] + 1).sum()"],
    ["errors that are absorbed", often("{}.a || i / 0 == 1 || true")],
    ["slow functions", often('ip("10.0.0.1").isGlobalUnicast()')],
    ["a limit error beside a deciding operand", "lists.range(99999999999).size() > 0 || true"],
  ])("stop %s", { timeout: 60_000 }, (_, source) => {
    const result = toValue(evaluate(source, { db: live("db") }, { limits }), { limits });
    expect(result).toBeInstanceOf(CelError);
    expect(result.kind).toBe("limit");
  });

  it("leave room for real work", () => {
    const source = 'lists.range(20000).map(i, {"name": "item-" + string(i)}).sortBy(item, item.name).size()';
    expect(evaluate(source)).toBe(20000n);
    expect(evaluate(withText('v.matches("^(a+)+$") && !(v + "!").matches("^(a+)+$")'))).toBe(true);
  });

  it("refuse a residual that doubles, without building it", () => {
    expect(show(evaluate(repeated("db", "v + v", 100), { db: live("db") }))).toMatch(
      /^refusal: .* too large/,
    );
  });

  it("check types that double without walking them", () => {
    const source = repeated("{}", "{v: v}", 100, repeated("v", "{v: v}", 1, "[v, dyn(v)] == [v] && v"));
    expect(compile(source).check(new Map()).errors).toHaveLength(1);
  });
});

it.each([
  ["brackets", `${"(".repeat(5000)}1${")".repeat(5000)}`],
  ["lists", "[".repeat(5000)],
  ["sums", `1${"+1".repeat(40_000)}`],
  ["selections", `a${".b".repeat(40_000)}`],
  ["conditionals", `${"a ? b : ".repeat(5000)}c`],
  ["length", `"${"a".repeat(100_000)}"`],
])("the parser refuses too much of: %s", (_, source) => {
  expect(evaluate(source).kind).toBe("limit");
});

it("the parser takes a long run of && or ||, as cel-go does", () => {
  expect(evaluate(`${"false || ".repeat(5000)}true`)).toBe(true);
});
