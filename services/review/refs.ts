import { type Address, address, identityKey } from "../compiler/model/identity.ts";
import type { Render, RenderedComponent } from "../compiler/model/render.ts";
import { addressOf } from "../compiler/model/resource.ts";
import { groupBy } from "../compiler/order/group-by.ts";

export interface Reader {
  readonly app: string;
  readonly address: Address;
  /** Absent for a plain object, which reads a Ref through a value. */
  readonly component?: RenderedComponent;
}

export function isRef({ dialect }: RenderedComponent): boolean {
  return dialect === "refs";
}

/** By the identity key of what they read. */
export function readersOfRefs({ components, fields }: Render): Map<string, Reader[]> {
  const byKey = new Map(components.map((component) => [identityKey(component.address), component]));
  const direct = components.flatMap((component) =>
    component.reads.map((key) => ({ key, app: component.app, address: component.address })),
  );
  const throughValues = [...fields].flatMap(([app, uses]) =>
    uses.flatMap(({ object, path }) =>
      (object.origin.trace(path).reads ?? []).flatMap(({ object: read }) => {
        if (!read) return [];
        return {
          key: identityKey(address(read.apiVersion, read.kind, "", read.name)),
          app,
          address: addressOf(object.value),
        };
      }),
    ),
  );
  const readers = new Map<string, Reader[]>();
  for (const [key, reads] of groupBy([...direct, ...throughValues], (read) => read.key)) {
    const distinct = groupBy(reads, (read) => identityKey(read.address));
    readers.set(
      key,
      [...distinct].map(([own, [{ app, address }]]) => ({ app, address, component: byKey.get(own) })),
    );
  }
  return readers;
}
