import type { Origin, Trace } from "../model/origin.ts";
import { mapAt } from "../model/path.ts";
import type { RenderedObject } from "../model/render.ts";
import { copyMap, type Path, type ValueMap } from "../model/value.ts";

export type Annotation = readonly [key: string, value: string];

export interface OrderedObject extends RenderedObject {
  /** The manifest before ordering annotated it. Absent if ordering left it alone. */
  readonly authored?: ValueMap;
}

/** A warm worker gets the same map again, which lets the caches of later stages hit too. */
const lastAnnotated = new WeakMap<ValueMap, { annotations: readonly Annotation[]; manifest: ValueMap }>();

/** Sets annotations. A SOPS file is signed as a whole, so its objects stay as they are. */
export function annotate(object: RenderedObject, annotations: readonly Annotation[]): OrderedObject {
  if (annotations.length === 0 || object.form === "encrypted") return object;
  let last = lastAnnotated.get(object.manifest);
  if (!last || !areSame(last.annotations, annotations)) {
    last = { annotations, manifest: withAnnotations(object.manifest, annotations) };
    lastAnnotated.set(object.manifest, last);
  }
  // Spelt out, because a spread that adds a field takes several times as long.
  return {
    app: object.app,
    address: object.address,
    form: object.form,
    component: object.component,
    node: object.node,
    manifest: last.manifest,
    origin: new AnnotatedOrigin(object.origin, annotations),
    dependsOn: object.dependsOn,
    readyWhen: object.readyWhen,
    encryptedFile: undefined,
    authored: object.manifest,
  } satisfies Record<keyof OrderedObject, unknown>;
}

function areSame(left: readonly Annotation[], right: readonly Annotation[]): boolean {
  return (
    left.length === right.length &&
    left.every(([key, value], index) => key === right[index]?.[0] && value === right[index][1])
  );
}

function withAnnotations(manifest: ValueMap, annotations: readonly Annotation[]): ValueMap {
  const metadata = copyMap(mapAt(manifest, "metadata"));
  const merged = copyMap(mapAt(metadata, "annotations"));
  for (const [key, value] of annotations) merged.set(key, value);
  return copyMap(manifest).set("metadata", metadata.set("annotations", merged));
}

class AnnotatedOrigin implements Origin {
  readonly #authored: Origin;
  readonly #annotations: readonly Annotation[];

  constructor(authored: Origin, annotations: readonly Annotation[]) {
    this.#authored = authored;
    this.#annotations = annotations;
  }

  trace(path: Path): Trace {
    const isOurs =
      path[0] === "metadata" &&
      path[1] === "annotations" &&
      this.#annotations.some(([key]) => key === path[2]);
    if (!isOurs) return this.#authored.trace(path);
    return { type: "generated", place: this.#authored.trace([]).place, detail: "ordering" };
  }
}

/** Those of the annotations that the manifest does not have, with any value. */
export function unlessAuthored(manifest: ValueMap, annotations: readonly Annotation[]): Annotation[] {
  const authored = mapAt(manifest, "metadata", "annotations");
  return annotations.filter(([key]) => !authored?.has(key));
}
