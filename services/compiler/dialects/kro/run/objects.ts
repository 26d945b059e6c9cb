import { Unknown } from "../../../model/unknown.ts";
import type { Product, Undecided } from "../../dialect.ts";
import type { Step } from "../check/plan.ts";
import type { ObjectPayload } from "../graph.ts";
import { type Binding, collectionBinding, ProductBinding, unknownBinding, valueBinding } from "./bindings.ts";
import type { Evaluator } from "./evaluator.ts";
import { renderIdentified } from "./identity.ts";
import { iterate } from "./loops.ts";

/** Runs a template or a patch node, adding what it yields to the run. A patch has no binding. */
export function runObjects(
  step: Step,
  payload: ObjectPayload,
  conditions: readonly Unknown[],
  evaluator: Evaluator,
): Binding | undefined {
  const binding = yieldObjects(step, payload, conditions, evaluator);
  if (payload.type === "patch") return undefined;
  return conditions.length > 0 ? asUndecided(binding, Unknown.merge(conditions), step, evaluator) : binding;
}

function yieldObjects(
  step: Step,
  payload: ObjectPayload,
  includeWhen: readonly Unknown[],
  evaluator: Evaluator,
): Binding {
  const { node } = step;
  const undecided = includeWhen.length > 0 ? { includeWhen, forEach: [] } : undefined;
  if (node.forEach.length === 0) return yieldObject(step, payload, undecided, evaluator);

  const iteration = iterate(node, evaluator);
  if (iteration === "failed") return valueBinding(Unknown.FAILED, undefined);
  const declared = { source: evaluator.run.source, path: node.path };
  if ("items" in iteration) {
    return collectionBinding(
      iteration.items.map((item) => yieldObject(step, payload, undecided, item)),
      declared,
    );
  }
  const sample = yieldObject(step, payload, { includeWhen, forEach: iteration.loops }, iteration.sample);
  return asUndecided(collectionBinding([sample], declared), iteration.doubt, step, evaluator);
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
