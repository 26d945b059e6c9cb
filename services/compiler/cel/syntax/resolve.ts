import { type Macro, macroKey, type Profile } from "../profile.ts";
import { Abort, CelError, syntaxError } from "../values/error.ts";
import { type CallNode, dottedName, type IdentifierNode, type MacroNode, type Node } from "./ast.ts";

/** Decides what a call is in this profile: a function, a function in a namespace, or a macro. */
export function resolveCall(written: CallNode, profile: Profile): Node {
  const call = withNamespace(written, profile);
  const key = macroKey(call.name, call.member, call.args.length - Number(call.member));
  const macro = profile.macro(key);
  if (macro) return macroNode(call, key, macro);
  const rewritten = profile.rewrite(call.name)?.(call) ?? call;
  if (rewritten instanceof CelError) throw new Abort(rewritten.at(call));
  return rewritten;
}

/** `base64.encode(x)` parses as a call on a variable named `base64`. The function takes precedence. */
function withNamespace(call: CallNode, profile: Profile): CallNode {
  const [target, ...args] = call.args;
  const namespace = call.member && target ? dottedName(target) : undefined;
  if (namespace === undefined) return call;
  const name = `${namespace}.${call.name}`;
  if (!profile.declares(name)) return call;
  return { ...call, name, nameRange: { start: call.start, end: call.nameRange.end }, member: false, args };
}

function macroNode(call: CallNode, key: string, macro: Macro): MacroNode {
  const written = call.member ? call.args.slice(1) : call.args;
  const variables: IdentifierNode[] = [];
  const args: { node: Node; isBody: boolean }[] = [];
  for (const [position, node] of written.entries()) {
    const role = macro.parameters[position];
    if (role === "variable") variables.push(variableOf(node, call.name, variables));
    else args.push({ node, isBody: role === "body" });
  }
  const { name, nameRange, start, end } = call;
  const target = call.member ? call.args[0] : undefined;
  return { kind: "macro", name, nameRange, macro: key, target, variables, args, start, end };
}

function variableOf(node: Node, macroName: string, earlier: readonly IdentifierNode[]): IdentifierNode {
  if (node.kind !== "identifier") {
    const hint = "Name the variable first and use it afterwards, as in list.map(item, item.name).";
    throw syntaxError(`This argument of ${macroName}() must be a plain variable name.`, node, hint);
  }
  if (earlier.some((variable) => variable.name === node.name)) {
    throw syntaxError(`${macroName}() declares "${node.name}" twice.`, node, "Rename one of the two.");
  }
  return node;
}
