import type { Range } from "../values/error.ts";
import type { Uint } from "../values/value.ts";

export type Node =
  | LiteralNode
  | IdentifierNode
  | SelectNode
  | PresenceNode
  | IndexNode
  | CallNode
  | MacroNode
  | ListNode
  | MapNode
  | LogicNode
  | ConditionalNode;

export type Literal = null | boolean | string | bigint | number | Uint | Uint8Array;

export interface LiteralNode extends Range {
  readonly kind: "literal";
  readonly value: Literal;
}

export interface IdentifierNode extends Range {
  readonly kind: "identifier";
  readonly name: string;
  /** Written `.name`, which looks past the variables of macros. */
  readonly isGlobal: boolean;
}

export interface SelectNode extends Range {
  readonly kind: "select";
  readonly operand: Node;
  readonly field: string;
  readonly fieldRange: Range;
  readonly optional: boolean;
}

/** `has(operand.field)`. */
export interface PresenceNode extends Range {
  readonly kind: "presence";
  readonly select: SelectNode;
}

export interface IndexNode extends Range {
  readonly kind: "index";
  readonly operand: Node;
  readonly index: Node;
  readonly optional: boolean;
}

/** A function call, or an operator under a name such as `_+_`. */
export interface CallNode extends Range {
  readonly kind: "call";
  /** With its namespace, if it has one: `base64.encode`. */
  readonly name: string;
  readonly nameRange: Range;
  /** True for `a.f(b)`, where `a` is the first of `args`. */
  readonly member: boolean;
  readonly args: readonly Node[];
}

/** A call whose arguments are not simply evaluated first, such as `list.map(x, x + 1)`. */
export interface MacroNode extends Range {
  readonly kind: "macro";
  readonly name: string;
  readonly nameRange: Range;
  /** The key under which the profile holds the macro. */
  readonly macro: string;
  readonly target: Node | undefined;
  readonly variables: readonly IdentifierNode[];
  /** The arguments other than the variables. Only a body can see the variables. */
  readonly args: readonly { readonly node: Node; readonly isBody: boolean }[];
}

export interface ListNode extends Range {
  readonly kind: "list";
  readonly items: readonly { readonly value: Node; readonly optional: boolean }[];
}

export interface MapNode extends Range {
  readonly kind: "map";
  readonly entries: readonly { readonly key: Node; readonly value: Node; readonly optional: boolean }[];
}

export interface LogicNode extends Range {
  readonly kind: "logic";
  readonly operator: "&&" | "||";
  readonly operands: readonly Node[];
}

export interface ConditionalNode extends Range {
  readonly kind: "conditional";
  readonly condition: Node;
  readonly whenTrue: Node;
  readonly whenFalse: Node;
}

/** `a.b.c` as one name, if the node is nothing more than that. */
export function dottedName(node: Node): string | undefined {
  if (node.kind === "identifier") return node.name;
  if (node.kind !== "select" || node.optional) return undefined;
  const prefix = dottedName(node.operand);
  return prefix === undefined ? undefined : `${prefix}.${node.field}`;
}

/** `+` for `_+_`, `in` for `@in`. Undefined for a function. */
export function operatorSymbol(name: string): string | undefined {
  return /^(?:_\W+_|\W_|_\[_\]|@in)$/.test(name) ? name.replace(/[_@]/g, "") : undefined;
}

export function childrenOf(node: Node): readonly Node[] {
  switch (node.kind) {
    case "literal":
    case "identifier":
      return [];
    case "select":
      return [node.operand];
    case "presence":
      return [node.select];
    case "index":
      return [node.operand, node.index];
    case "call":
      return node.args;
    case "macro":
      return [...(node.target ? [node.target] : []), ...node.args.map((arg) => arg.node)];
    case "list":
      return node.items.map((item) => item.value);
    case "map":
      return node.entries.flatMap((entry) => [entry.key, entry.value]);
    case "logic":
      return node.operands;
    case "conditional":
      return [node.condition, node.whenTrue, node.whenFalse];
  }
}

/** Indexing has overloads like any operator. */
export function indexAsCall({ operand, index, start, end }: IndexNode): CallNode {
  return { kind: "call", name: "_[_]", nameRange: index, member: false, args: [operand, index], start, end };
}
