import { concatMap, groupBy } from "../../../base/index.ts";
import { isHook, typeName } from "../../model/index.ts";
import type { Member } from "./members.ts";

/** Up to this many, each pair of objects has a link of its own. */
const MOST_PAIRS = 1000;

/**
 * The members that come after the same many objects, as those of one `forEach` do, each with the positions of
 * all of them. They are of one kind and none is a hook, so an edge means the same for each. They are of one
 * component too, since whether two components share a list depends on what was cached.
 */
export function findLargeLoops(members: readonly Member[]): Map<Member, readonly number[]> {
  const loops = new Map<Member, readonly number[]>();
  const candidates = members.filter(
    ({ object }) => object.dependsOn.length > 1 && object.form !== "residual",
  );
  const byComponent = groupBy(candidates, ({ object }) => object.component).values();
  const groups = concatMap(byComponent, (own) => [...groupBy(own, ({ object }) => object.dependsOn)]);
  for (const [dependsOn, sharing] of groups) {
    if (dependsOn.length * sharing.length <= MOST_PAIRS) continue;
    const ordinary = sharing.filter(({ manifest }) => !isHook(manifest));
    for (const loop of groupBy(ordinary, ({ address, pod }) => `${typeName(address)} ${!pod}`).values()) {
      const positions = loop.map(({ position }) => position);
      if (loop.length > 1) for (const member of loop) loops.set(member, positions);
    }
  }
  return loops;
}
