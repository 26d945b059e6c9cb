import { NAMESPACE_PATH } from "./metadata.ts";
import type { Origin, Trace } from "./origin.ts";
import { startsWith } from "./path.ts";
import type { Resource } from "./resource.ts";
import type { Place } from "./source.ts";
import { copyMap, isMap, type Path } from "./value.ts";

/** The object in a namespace that it does not name. `lender` says whose it is, and `place` where that is written. */
export function withLentNamespace(
  { value, origin }: Resource,
  namespace: string,
  lender: string,
  place?: Place,
): Resource {
  const written = value.get("metadata");
  const metadata = copyMap(isMap(written) ? written : undefined).set("namespace", namespace);
  return { value: copyMap(value).set("metadata", metadata), origin: new LentOrigin(origin, lender, place) };
}

/** A class, since nearly every object has one, and closures take several times the room. */
class LentOrigin implements Origin {
  readonly #object: Origin;
  readonly #lender: string;
  readonly #place: Place | undefined;

  constructor(object: Origin, lender: string, place: Place | undefined) {
    this.#object = object;
    this.#lender = lender;
    this.#place = place;
  }

  trace(path: Path): Trace {
    if (!startsWith(path, NAMESPACE_PATH)) return this.#object.trace(path);
    const place = this.#place ?? this.#object.trace(["metadata"]).place;
    return { type: "generated", place, detail: this.#lender };
  }
}
