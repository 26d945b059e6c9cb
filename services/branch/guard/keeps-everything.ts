import type { Memo } from "../../compiler/cache/index.ts";
import { identityKey, type RenderedObject } from "../../compiler/model/index.ts";

export type Placed = Pick<RenderedObject, "app" | "address" | "form">;

/**
 * Whether each published object stays in its app in the same form, as after most changes. A residual Graph
 * on either side makes it false, since the objects inside one may come and go.
 */
export function keepsEverything(
  published: readonly Placed[],
  rendered: readonly Placed[],
  memo: Memo,
): boolean {
  const renderedByApp = memo.groupByApp(rendered);
  if ([published, rendered].some((objects) => memo.filter(objects, isResidual).length > 0)) return false;
  return [...memo.groupByApp(published)].every(([app, before]) =>
    memo.call(includesAll, renderedByApp.get(app) ?? [], before),
  );
}

function isResidual({ form }: Placed): boolean {
  return form === "residual";
}

function includesAll(objects: readonly Placed[], published: readonly Placed[]): boolean {
  const formByKey = new Map(objects.map(({ address, form }) => [identityKey(address), form]));
  return published.every(({ address, form }) => formByKey.get(identityKey(address)) === form);
}
