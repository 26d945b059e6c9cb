import { startsWith } from "./path.ts";
import type { Focus, Place, SourceDocument } from "./source.ts";
import type { Path } from "./value.ts";

/**
 * Where each field of a value came from. It is computed on demand, so a render that nobody
 * questions pays next to nothing for it.
 */
export interface Origin {
  /** For a path that does not exist, the trace of its nearest ancestor that does. */
  trace(path: Path): Trace;
}

export interface Trace {
  /**
   * - `literal`: written at `place`.
   * - `value`: a knot8 field's value, given at `place`. One from `--set` points at the field's declaration.
   * - `expression`: computed by the expression at `place`.
   * - `default`: filled in from the schema declared at `place`.
   * - `generated`: added by preapply on account of `place`.
   */
  readonly type: "literal" | "value" | "expression" | "default" | "generated";
  readonly place: Place;
  /** The field's name, the expression's text, or a few words on what was generated. */
  readonly detail?: string;
  /** All that an expression can read, taken from its syntax: a branch not taken counts too. */
  readonly reads?: readonly Read[];
}

export interface Read {
  /** As the expression spells it: `schema.spec.replicas`. */
  readonly label: string;
  /** Absent for what no source states, such as an object that only a cluster has. */
  readonly origin?: Origin;
  readonly path: Path;
  /** The kind and name of the object that `path` is in, when it is in one. */
  readonly object?: { readonly apiVersion: string; readonly kind: string; readonly name: string };
}

export function documentOrigin(document: SourceDocument): Origin {
  return { trace: (path) => ({ type: "literal", place: { document, path } }) };
}

/** The origin of the part of a value at `prefix`. */
export function originAt(origin: Origin, prefix: Path): Origin {
  return { trace: (path) => origin.trace([...prefix, ...path]) };
}

/** The origin of a value after the field at `prefix` was replaced by one that comes from `field`. */
export function withFieldOrigin(origin: Origin, prefix: Path, field: Origin): Origin {
  return {
    trace: (path) => (startsWith(path, prefix) ? field.trace(path.slice(prefix.length)) : origin.trace(path)),
  };
}

/** Where to point a message about a field. A focus applies only where the field is written out. */
export function placeOf(origin: Origin, path: Path, focus?: Focus): Place {
  const { type, place } = origin.trace(path);
  const isWrittenThere = type === "literal" || (type === "value" && focus === "key");
  return focus && isWrittenThere ? { ...place, focus } : place;
}
