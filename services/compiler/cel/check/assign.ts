import { listOf, mapOf, optionalOf, type Type, Types } from "./types.ts";

/** Types nested deeper than this are taken to agree. Macros can double a type's size at each level. */
const DEEPEST_COMPARED = 12;

/** cel-go lets null stand in for a value of any of these kinds. */
const NULLABLE = new Set(["null", "struct", "opaque", "optional", "timestamp", "duration"]);

/** The most general type that covers both, or undefined if cel-go would say that they differ. */
export function commonType(left: Type, right: Type, depth = 0): Type | undefined {
  if (left === right) return left;
  if (left.kind === "dyn" || right.kind === "dyn" || depth > DEEPEST_COMPARED) return Types.dyn;
  if (left.kind === "null") return NULLABLE.has(right.kind) ? right : undefined;
  if (right.kind === "null") return NULLABLE.has(left.kind) ? left : undefined;
  if (left.kind === "list" && right.kind === "list") {
    const element = commonType(left.element, right.element, depth + 1);
    return element && listOf(element);
  }
  if (left.kind === "optional" && right.kind === "optional") {
    const value = commonType(left.value, right.value, depth + 1);
    return value && optionalOf(value);
  }
  if (left.kind === "map" && right.kind === "map") {
    const key = commonType(left.key, right.key, depth + 1);
    const value = commonType(left.value, right.value, depth + 1);
    return key && value && mapOf(key, value);
  }
  if (left.kind !== right.kind) return undefined;
  if (left.kind === "opaque" && right.kind === "opaque") return left.name === right.name ? left : undefined;
  // Whether two structs are one type depends on how kro names them, so they are given the benefit of the doubt.
  return left.kind === "struct" ? Types.dyn : left;
}

/** The result type of a signature for these arguments, or undefined if they do not fit it. */
export function applySignature(
  parameters: readonly Type[],
  result: Type,
  args: readonly Type[],
): Type | undefined {
  const bindings = new Map<string, Type>();
  const fits = parameters.every((parameter, position) =>
    bind(parameter, args[position] ?? Types.dyn, bindings),
  );
  return fits ? substitute(result, bindings) : undefined;
}

function bind(parameter: Type, actual: Type, bindings: Map<string, Type>): boolean {
  if (parameter.kind === "parameter") {
    const bound = commonType(bindings.get(parameter.name) ?? actual, actual);
    if (bound) bindings.set(parameter.name, bound);
    return bound !== undefined;
  }
  const wanted = partsOf(parameter);
  if (wanted.length === 0 || (actual.kind !== parameter.kind && actual.kind !== "dyn")) {
    return commonType(parameter, actual) !== undefined;
  }
  const given = partsOf(actual);
  return wanted.every((part, position) => bind(part, given[position] ?? Types.dyn, bindings));
}

function partsOf(type: Type): Type[] {
  if (type.kind === "list") return [type.element];
  if (type.kind === "map") return [type.key, type.value];
  return type.kind === "optional" ? [type.value] : [];
}

function substitute(type: Type, bindings: ReadonlyMap<string, Type>): Type {
  switch (type.kind) {
    case "parameter":
      return bindings.get(type.name) ?? Types.dyn;
    case "list":
      return listOf(substitute(type.element, bindings));
    case "map":
      return mapOf(substitute(type.key, bindings), substitute(type.value, bindings));
    case "optional":
      return optionalOf(substitute(type.value, bindings));
    default:
      return type;
  }
}

/** The type of a literal's items: what they have in common, or else `dyn`. */
export function joinTypes(types: readonly Type[]): Type {
  const [first = Types.dyn, ...rest] = types;
  return rest.reduce((joined, type) => commonType(joined, type) ?? Types.dyn, first);
}
