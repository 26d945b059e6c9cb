import { placeIn } from "../../../model/resource.ts";
import { Unknown } from "../../../model/unknown.ts";
import type { Product, Undecided } from "../../dialect.ts";
import type { Step } from "../check/plan.ts";
import type { ObjectPayload } from "../graph.ts";
import type { Expression } from "../read/expression.ts";
import { type Binding, collectionBinding, ProductBinding, unknownBinding, valueBinding } from "./bindings.ts";
import type { Evaluator } from "./evaluator.ts";
import { renderIdentified } from "./identity.ts";
import { iterate } from "./loops.ts";
import type { Condition, Run } from "./run.ts";

/** Runs a template or a patch node, adding what it yields to the run. A patch has no binding. */
export function runObjects(
  step: Step,
  payload: ObjectPayload,
  conditions: readonly Condition[],
  evaluator: Evaluator,
): Binding | undefined {
  const binding = yieldObjects(step, payload, conditions, evaluator);
  if (payload.type === "patch") return undefined;
  if (conditions.length === 0) return binding;
  return asUndecided(binding, Unknown.merge(conditions.map(({ verdict }) => verdict)), step, evaluator);
}

function yieldObjects(
  step: Step,
  payload: ObjectPayload,
  conditions: readonly Condition[],
  evaluator: Evaluator,
): Binding {
  const { node } = step;
  const { run } = evaluator;
  const undecided = conditions[0] && undecidedBy(conditions, [], conditions[0].expression, run);
  if (node.forEach.length === 0) return yieldObject(step, payload, undecided, evaluator);

  const iteration = iterate(node, evaluator);
  if (iteration === "failed") return valueBinding(Unknown.FAILED, undefined);
  const declared = { source: run.source, path: node.path };
  if ("items" in iteration) {
    return collectionBinding(
      iteration.items.map((item) => yieldObject(step, payload, undecided, item)),
      declared,
    );
  }
  const uncounted = undecidedBy(
    conditions,
    iteration.loops,
    conditions[0]?.expression ?? iteration.cause,
    run,
  );
  const sample = yieldObject(step, payload, uncounted, iteration.sample);
  return asUndecided(collectionBinding([sample], declared), iteration.doubt, step, evaluator);
}

function undecidedBy(
  conditions: readonly Condition[],
  forEach: Undecided["forEach"],
  cause: Expression,
  run: Run,
): Undecided {
  const includeWhen = conditions.map(({ verdict }) => verdict);
  return { includeWhen, forEach, at: () => placeIn(run.source, cause.path) };
}

function yieldObject(
  step: Step,
  payload: ObjectPayload,
  undecided: Undecided | undefined,
  evaluator: Evaluator,
): Binding {
  const { run } = evaluator;
  const { value, origin } = run.world.withValues(renderIdentified(payload, evaluator));
  const product: Product = { value, origin, node: step.node.name, undecided, readyWhen: step.readiness };
  if (payload.type === "patch") run.patches.push({ ...product, strategy: "apply" });
  else run.products.push(product);
  return new ProductBinding(product, step.schema, run.world);
}

/** Only a residual Graph can say what a node is that may not exist. */
function asUndecided(binding: Binding, doubt: Unknown, { node }: Step, { run }: Evaluator): Binding {
  const source = { type: "node", component: run.world.component, node: node.name } as const;
  return unknownBinding(
    doubt.withResidual(() => ({ parts: [source] })),
    binding,
  );
}
