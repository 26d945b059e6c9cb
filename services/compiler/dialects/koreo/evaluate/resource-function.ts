import type { ResourceFunction } from "../definitions/resource-function.ts";
import { evaluateBlock, evaluateOrEmpty, type Scope } from "./block.ts";
import { overlayBlock } from "./block-merge.ts";
import type { Call, ManagedObject } from "./call.ts";
import { checkConditions } from "./conditions.ts";
import { evaluateIdentity, forceIdentity } from "./identity.ts";
import { Stop } from "./outcome.ts";
import { buildTarget } from "./target.ts";
import { generated, type Traced } from "./traced.ts";

export function runResourceFunction(definition: ResourceFunction, inputs: Traced, call: Call): Traced | Stop {
  const early = checkConditions(definition.preconditions, { inputs }, call);
  if (early) return early;
  const locals = evaluateOrEmpty(definition.locals, definition.origin, { inputs }, call);
  if (locals instanceof Stop) return locals;

  const object = managedObject(definition, { inputs, locals }, call);
  if (object instanceof Stop) return object;
  const resource = call.cluster.reconcile(object, call);
  if (resource instanceof Stop) return resource;

  const scope = { inputs, locals, resource };
  const late = checkConditions(definition.postconditions, scope, call);
  if (late) return late;
  if (!definition.return) return generated(null, definition.origin, "no return value");
  return evaluateBlock(definition.return, scope, call);
}

function managedObject(definition: ResourceFunction, scope: Scope, call: Call): ManagedObject | Stop {
  const named = evaluateIdentity(definition, scope, call);
  if (named instanceof Stop) return named;
  const { name, namespace, identity } = named;
  return {
    function: definition,
    name,
    namespace,
    identity,
    target: () => buildTarget(definition, identity, scope, call),
    forCreation(target) {
      const { overlay } = definition.create;
      if (!overlay) return target;
      const created = overlayBlock(target, overlay, { ...scope, resource: target }, call);
      return created instanceof Stop ? created : forceIdentity(created, identity);
    },
  };
}
