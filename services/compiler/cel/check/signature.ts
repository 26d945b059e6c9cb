import { listOf, mapOf, optionalOf, simpleType, type Type } from "./types.ts";

export interface Signature {
  /** True if it is called on its first parameter, as in `text.trim()`. */
  readonly member: boolean;
  readonly parameters: readonly Type[];
  readonly result: Type;
}

/** The function that a signature belongs to. */
export function signatureName(text: string): string {
  const head = text.slice(0, text.indexOf("("));
  return head.includes("#") ? head.slice(head.indexOf("#") + 1) : head;
}

/**
 * Reads `lists.range(int) -> list<int>`, or a member function, `list<T>#reverse() -> list<T>`.
 * One capital letter is a type parameter, and any other unknown name is an opaque type.
 */
export function parseSignature(text: string): Signature {
  const open = text.indexOf("(");
  const close = text.indexOf(") -> ");
  const member = text.includes("#");
  const receiver = member ? parseTypes(text.slice(0, text.indexOf("#"))) : [];
  const [result] = parseTypes(text.slice(close + ") -> ".length));
  if (close < 0 || !result) throw new Error(`Malformed signature: ${text}`);
  return { member, parameters: [...receiver, ...parseTypes(text.slice(open + 1, close))], result };
}

function parseTypes(text: string): Type[] {
  return readTypes(text.match(/[\w.]+|[<>]/g) ?? []);
}

function readTypes(tokens: string[]): Type[] {
  const types: Type[] = [];
  for (let name = tokens.shift(); name !== undefined && name !== ">"; name = tokens.shift()) {
    const hasArguments = tokens[0] === "<";
    if (hasArguments) tokens.shift();
    types.push(namedType(name, hasArguments ? readTypes(tokens) : []));
  }
  return types;
}

function namedType(name: string, [first = { kind: "dyn" }, second = { kind: "dyn" }]: Type[]): Type {
  if (name === "list") return listOf(first);
  if (name === "map") return mapOf(first, second);
  if (name === "optional") return optionalOf(first);
  return simpleType(name) ?? { kind: /^[A-Z]$/.test(name) ? "parameter" : "opaque", name };
}
