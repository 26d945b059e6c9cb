import { getIn, NAME_PATH, NAMESPACE_PATH, originAt, Unknown } from "../../../model/index.ts";
import type { Reading } from "../../dialect.ts";
import type { PlannedNode } from "../check/plan.ts";
import { type RefPayload, SELECTOR_PATH } from "../graph.ts";
import { type Binding, collectionBinding, ReadingBinding, valueBinding } from "./bindings.ts";
import type { NodeEvaluator } from "./evaluator.ts";
import { renderIdentified } from "./identity.ts";

/** Asks the world for the object or objects that a ref names, and orders its readers after them. */
export function runRef(
  { node, schema, readiness }: PlannedNode,
  payload: RefPayload,
  evaluator: NodeEvaluator,
): Binding {
  const { world, edges, source } = evaluator.run;
  const { value, origin } = renderIdentified(payload, evaluator);
  const apiVersion = value.get("apiVersion") as string | Unknown;
  const kind = value.get("kind") as string | Unknown;
  const namespace = (getIn(value, NAMESPACE_PATH) ?? "") as string | Unknown;
  if (apiVersion instanceof Unknown || kind instanceof Unknown) {
    const unknown = Unknown.merge([apiVersion, kind].filter((part) => part instanceof Unknown));
    return valueBinding(
      unknown.withResidual(() => ({ refusal: "it reads a ref whose kind is not known" })),
      undefined,
    );
  }

  function bindingOf(reading: Reading): Binding {
    const value = readiness ? world.onceReady(reading.value, readiness) : reading.value;
    return new ReadingBinding(value === reading.value ? reading : { ...reading, value }, schema);
  }

  if (!payload.hasSelector) {
    const name = getIn(value, NAME_PATH) as string | Unknown;
    const reading = world.read({ apiVersion, kind, namespace, name, origin: originAt(origin, NAME_PATH) });
    if (reading.address) edges.push({ node: node.name, after: reading.address });
    return bindingOf(reading);
  }
  const selector = getIn(value, SELECTOR_PATH) ?? null;
  const found = world.select({
    apiVersion,
    kind,
    namespace,
    selector,
    origin: originAt(origin, SELECTOR_PATH),
  });
  if (found instanceof Unknown) {
    return valueBinding(readiness ? world.eachOnceReady(found, readiness) : found, undefined);
  }
  const { readings, addresses } = found;
  if (addresses.length > 0) edges.push({ node: node.name, after: { addresses } });
  return collectionBinding(readings.map(bindingOf), { source, path: node.path });
}
