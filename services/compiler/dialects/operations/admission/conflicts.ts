import { stringAt } from "../../../model/path.ts";
import { addressOf } from "../../../model/resource.ts";
import type { Block } from "../block.ts";
import type { Context } from "../context.ts";
import { keyOf, OPERATION, type OperationType } from "../names.ts";
import type { Operation } from "../operation.ts";
import type { Template } from "./templates.ts";

/** What each type waits for on its own target. */
const WAITS_FOR: Readonly<Partial<Record<OperationType, readonly string[]>>> = {
  Upgrade: ["Upgrade"],
  Restore: ["Upgrade", "Backup"],
  Backup: ["Restore"],
};

interface InFlight {
  readonly namespace: string;
  readonly name: string;
  readonly type: string;
  readonly target: string;
  readonly exclusive?: boolean;
}

/** Only an Operation that has started holds others up, so no two can wait for each other. */
export function findConflict(operation: Operation, template: Template, context: Context): Block | undefined {
  const { namespace, name: target } = operation.target;
  const isOnTarget = (one: InFlight): boolean => one.target === target && one.namespace === namespace;
  const published = [...context.ledger.values()].filter(
    (entry) => isOnTarget(entry) && entry.state === "running" && !entry.recurring,
  );
  const other = [...published, ...startedElsewhere(context).filter(isOnTarget)].find(
    ({ type, exclusive }) => template.exclusive || exclusive || WAITS_FOR[operation.type]?.includes(type),
  );
  return (
    other && {
      reason: "ConflictingOperation",
      message: `It waits for the ${other.type} ${keyOf(other)}, which is in flight on the same target.`,
      hint: "It starts once that one is known to have finished: commit what `preapply observe` records, or remove the finished Operation.",
      path: ["spec", "type"],
    }
  );
}

/** Operations that `observed` shows running, and that did not come from this repository. */
function startedElsewhere({ observedOfKind, operations, ledger }: Context): InFlight[] {
  return observedOfKind(OPERATION).flatMap(({ value }) => {
    const { namespace, name } = addressOf(value);
    const identity = { namespace: namespace || "default", name };
    const isOurs = operations.has(keyOf(identity)) || ledger.has(keyOf(identity));
    if (isOurs || stringAt(value, "status", "phase") !== "Running") return [];
    const [type, target] = [stringAt(value, "spec", "type"), stringAt(value, "spec", "targetRef", "name")];
    return type && target ? { ...identity, type, target } : [];
  });
}
