import type { Value, ValueMap } from "../model/value.ts";
import { withDefaults } from "./defaults.ts";
import type { KindSchema } from "./kind.ts";
import { withServerDefaults } from "./served/built-in.ts";
import { Draft, type Live } from "./served/draft.ts";
import { ServedView, StructView } from "./served/view.ts";

export const SERVER_SET_METADATA = [
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "managedFields",
];

/**
 * The object as the API server would return it. Defaults that are certain are filled in, and
 * `live(path)` stands wherever the server, an admission plugin or a controller decides. Empty
 * values stay as written, although the server leaves some of them out.
 */
export function asServed(manifest: ValueMap, kind: KindSchema | undefined, live: Live): ValueMap {
  const object = new Draft(defaulted(manifest, kind, live), [], live);
  object.edit("metadata", (metadata) => metadata.setLive(...SERVER_SET_METADATA));
  if (hasStatus(kind)) object.setLive("status");
  return object.fields;
}

/** The same as `asServed`, for a reader that wants only a few fields. */
export function servedView(
  manifest: ValueMap,
  kind: KindSchema | undefined,
  live: Live,
): ValueMap | ServedView {
  return kind?.builtIn ? new BuiltInView(manifest, kind, live) : asServed(manifest, kind, live);
}

class BuiltInView extends ServedView {
  readonly #fields: StructView;
  readonly #serve: () => ValueMap;
  #whole: ValueMap | undefined;

  constructor(manifest: ValueMap, kind: KindSchema, live: Live) {
    super();
    this.#fields = new StructView(manifest, kind.schema, [], live);
    this.#serve = () => asServed(manifest, kind, live);
  }

  override get(key: string): Value | ServedView | undefined {
    // The server writes into these two after the defaults.
    return key === "metadata" || key === "status" ? this.whole().get(key) : this.#fields.get(key);
  }

  override whole(): ValueMap {
    this.#whole ??= this.#serve();
    return this.#whole;
  }
}

/** Any custom resource may have one. */
export function hasStatus(kind: KindSchema | undefined): boolean {
  return !kind?.builtIn || kind.schema.properties?.has("status") === true;
}

function defaulted(manifest: ValueMap, kind: KindSchema | undefined, live: Live): ValueMap {
  if (!kind) return manifest;
  return kind.builtIn
    ? withServerDefaults(manifest, kind.schema, [], live)
    : withDefaults(manifest, kind.schema);
}
