import { groupBy } from "../base/index.ts";
import type { Render } from "../compiler/index.ts";
import {
  type Address,
  address,
  addressOf,
  identityKey,
  type RenderedComponent,
} from "../compiler/model/index.ts";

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
export function readersOfRefs(render: Render): Map<string, Reader[]> {
  const direct = render.components.flatMap((component) =>
    component.refsRead.map((key) => ({ key, reader: readerOf(component) })),
  );
  const byRef = groupBy([...direct, ...readsThroughValues(render)], ({ key }) => key);
  return new Map([...byRef].map(([key, reads]) => [key, distinct(reads.map(({ reader }) => reader))]));
}

function readsThroughValues({ fields, components, objects }: Render): { key: string; reader: Reader }[] {
  const nameOf = ({ app, address }: Reader): string => `${app}/${identityKey({ ...address, namespace: "" })}`;
  const byName = groupBy(
    [...components.map(readerOf), ...objects.map(({ app, address }) => ({ app, address }))],
    nameOf,
  );
  return [...fields].flatMap(([app, uses]) =>
    uses.flatMap(({ object, path }) => {
      // Values are set before an object gets its namespace.
      const written = addressOf(object.value);
      const namesakes = byName.get(nameOf({ app, address: written })) ?? [];
      const reader = namesakes.find(({ address }) => ["", address.namespace].includes(written.namespace));
      const refs = (object.origin.trace(path).reads ?? []).flatMap((read) => read.object ?? []);
      const keys = refs.map(({ apiVersion, kind, name }) => identityKey(address(apiVersion, kind, "", name)));
      return reader ? keys.map((key) => ({ key, reader })) : [];
    }),
  );
}

function readerOf(component: RenderedComponent): Reader {
  return { app: component.app, address: component.address, component };
}

function distinct(readers: readonly Reader[]): Reader[] {
  return [...groupBy(readers, ({ address }) => identityKey(address)).values()].map(([first]) => first);
}
