/** A seeded source of choices, so that a failure can be repeated. */
export function randomSource(seed: number) {
  let state = seed;
  function below(limit: number) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  }
  return { below, pick: (choices) => choices[below(choices.length)] };
}

/**
 * Ways to write a value of each type. `<int>` is any int expression, and `<int x:string>` is one
 * that may use the string variable `x`.
 */
export const LEAVES = {
  int: ["0", "1", "2", "3", "(-7)", "42", "9223372036854775807", "(-9223372036854775808)"],
  uint: ["0u", "1u", "7u", "18446744073709551615u"],
  double: ["0.0", "1.0", "2.5", "(-0.25)", "1e308"],
  bool: ["true", "false"],
  string: ['""', '"a"', '"b"', '"a,b"', '"Hello"', '" é "', '"12"', "'q\"}${'"],
  bytes: ['b""', 'b"ab"', 'b"\\xff\\x00"'],
  ints: ["[]", "[1]", "[3, 1, 2]", "[0, 0]"],
  strings: ["[]", '["a"]', '["b", "a"]'],
  map: ["{}", '{"a": 1}', '{"a": 0, "b": 2}'],
  duration: ['duration("90s")', 'duration("-1h30m")'],
  timestamp: ['timestamp("2026-01-02T03:04:05Z")', 'timestamp("1969-12-31T23:59:59Z")'],
  optional: ["optional.none()", "optional.of(1)"],
};

const arithmetic = (type, operators) => operators.map((operator) => `(<${type}> ${operator} <${type}>)`);
const ordered = ["int", "uint", "double", "string", "bytes", "duration", "timestamp"];

export const STANDARD_FORMS = {
  int: [
    ...arithmetic("int", ["+", "-", "*", "/"]),
    "(<int> % 5)",
    // @bufbuild/cel cancels -(-x) without checking for overflow, so one minus never meets another.
    "(-(<int> + 0))",
    "size(<string>)",
    "<ints>.size()",
    "size(<map>)",
    "size(<bytes>)",
    "<ints>[<int>]",
    "<map>[<string>]",
    "<map>.a",
    "int(<uint>)",
    "int(<timestamp>)",
    "<timestamp>.getDayOfWeek()",
    "<duration>.getMinutes()",
  ],
  // @bufbuild/cel wrongly reports an overflow for the largest uint divided by 1u, so the divisor is fixed.
  uint: [...arithmetic("uint", ["+", "-", "*", "%"]), "(<uint> / 7u)", "uint(<int>)"],
  double: [...arithmetic("double", ["+", "-", "*"]), "(<double> / 4.0)", "double(<int>)"].map(
    // NaN is left out, because the two engines differ on whether it can be ordered.
    (form) => form.replaceAll("<double>)", "2.5)"),
  ),
  bool: [
    ...ordered.flatMap((type) => arithmetic(type, ["<", ">=", "=="])),
    ...["ints", "map", "bool"].flatMap((type) => arithmetic(type, ["==", "!="])),
    ...Array(4)
      .fill(arithmetic("bool", ["&&", "||"]))
      .flat(),
    "(!<bool>)",
    "(<int> in <ints>)",
    "(<string> in <map>)",
    "has(<map>.a)",
    "<string>.contains(<string>)",
    "<string>.startsWith(<string>)",
    '<string>.matches("^[a-z]+$")',
    "<ints>.all(x, <bool x:int>)",
    "<ints>.exists(y, <bool y:int>)",
    "<ints>.exists_one(x, <bool x:int>)",
    "<map>.exists(x, <bool x:string>)",
  ],
  string: [
    "(<string> + <string>)",
    "string(<int>)",
    "string(<uint>)",
    "<strings>[<int>]",
    "<string>.lowerAscii()",
    "<string>.upperAscii()",
    "<string>.trim()",
    '<string>.replace("a", <string>)',
    "<strings>.join(<string>)",
    '"%s-%d".format([<string>, <int>])',
  ],
  bytes: ["(<bytes> + <bytes>)", "bytes(<string>)"],
  ints: [
    "[<int>, <int>]",
    "(<ints> + <ints>)",
    "<ints>.map(x, <int x:int>)",
    "<ints>.map(y, <bool y:int>, <int y:int>)",
    "<ints>.filter(x, <bool x:int>)",
    "<strings>.map(x, <int x:string>)",
  ],
  strings: ["[<string>, <string>]", '<string>.split(",")', "<ints>.map(y, <string y:int>)"],
  map: ['{"a": <int>, "b": <int>}', "{<string>: <int>}"],
  duration: ["(<duration> + <duration>)", "(<timestamp> - <timestamp>)"],
  timestamp: ["(<timestamp> + <duration>)"],
};

const EXTENSION_FORMS = {
  int: [
    "<optional>.orValue(<int>)",
    "<optional>.value()",
    "cel.bind(x, <int>, <int x:int>)",
    "cel.bind(y, <ints>, <int y:ints>)",
    "<ints>.sum()",
    "<ints>.max()",
    "<ints>.indexOf(<int>)",
    "<string>.indexOf(<string>)",
    "random.seededInt(0, 100, <string>)",
  ],
  bool: [
    "<optional>.hasValue()",
    "<ints>.isSorted()",
    "<map>.all(x, y, <bool x:string y:int>)",
    "(<optional> == <optional>)",
  ],
  string: [
    "json.marshal(<map>)",
    "base64.encode(<bytes>)",
    "string(<double>)",
    "string(<timestamp>)",
    "string(<duration>)",
  ],
  bytes: ["hash.md5(<string>)"],
  ints: [
    "[?<optional>, <int>]",
    "<ints>.sort()",
    "<ints>.sortBy(x, <int x:int>)",
    "<ints>.distinct()",
    "<ints>.reverse()",
    "[<ints>, <ints>].flatten()",
    "lists.insertAtIndex(<ints>, 0, <int>)",
    "optional.unwrap([<optional>, <optional>])",
    "<ints>.transformList(x, y, <bool x:int y:int>, <int x:int y:int>)",
  ],
  map: [
    '{?"a": <optional>, "c": <int>}',
    "<map>.merge(<map>)",
    '{"m": <map>}.deepMerge({"m": <map>}).m',
    "<map>.transformMap(x, y, <bool y:int>, <int x:string y:int>)",
    "<strings>.transformMapEntry(x, y, <bool x:int>, {y: <int x:int>})",
    "[0].transformMapEntry(x, y, <map>)",
  ],
  optional: [
    "<map>.?a",
    "<map>[?<string>]",
    "<ints>[?<int>]",
    "<ints>.first()",
    "optional.ofNonZeroValue(<int>)",
    "<optional>.or(<optional>)",
    "<optional>.optMap(x, <int x:int>)",
    "<optional>.optFlatMap(y, <optional y:int>)",
  ],
};

export const KRO_FORMS = Object.fromEntries(
  Object.keys(LEAVES).map((type) => [
    type,
    [...(STANDARD_FORMS[type] ?? []), ...(EXTENSION_FORMS[type] ?? [])],
  ]),
);

/** A well-typed expression of `type`. `variables` maps names, or whole chains, to their types. */
export function generate(random, forms, type, depth, variables = {}) {
  if (depth === 0 || random.below(8) === 0) {
    const names = Object.keys(variables).filter((name) => variables[name] === type);
    const innermost = names.at(-1);
    if (innermost && random.below(3) > 0) return random.pick([...names, innermost]);
    return random.pick(LEAVES[type]);
  }
  const form = random.pick([...forms[type], `(<bool> ? <${type}> : <${type}>)`]);
  return form.replace(/<([a-z]+)((?: \w:\w+)*)>/g, (_, wanted, declared) => {
    const locals = Object.fromEntries(
      [...declared.matchAll(/(\w):(\w+)/g)].map(([, name, of]) => [name, of]),
    );
    const visible = { ...variables, ...locals };
    // A macro's variable hides an outer one of the same name, even in a part that does not use it.
    for (const [, name] of form.matchAll(/[( ]([xy]),/g))
      if (declared && !(name in locals)) delete visible[name];
    return generate(random, forms, wanted, depth - 1, visible);
  });
}

/** More rounds for a long run by hand: `CEL_ROUNDS=50 npx vitest run test/cel`. */
export function rounds(count: number) {
  return count * Number(process.env.CEL_ROUNDS ?? 1);
}
