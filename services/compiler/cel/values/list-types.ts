import type { CelList } from "./value.ts";

/** Kubernetes' `x-kubernetes-list-type`: what makes two items the same item. A set has no keys. */
export interface ListType {
  readonly keys?: readonly string[];
}

const listTypes = new WeakMap<CelList, ListType>();

/** A list whose order does not count in `==`, and to which `+` adds only what it lacks. */
export function asSetList(items: CelList): CelList {
  return withListType(items, {});
}

/** A list whose order does not count in `==`, and in which `+` replaces items that have the same keys. */
export function asMapList(items: CelList, keys: readonly string[]): CelList {
  return withListType(items, { keys });
}

export function withListType(items: CelList, type: ListType): CelList {
  // The caller's array may be shared with a place where it is an ordinary list.
  const copy = [...items];
  listTypes.set(copy, type);
  return copy;
}

export function listTypeOf(list: CelList): ListType | undefined {
  return listTypes.get(list);
}
