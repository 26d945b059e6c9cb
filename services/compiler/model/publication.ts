import type { Address } from "./identity.ts";
import type { ValueMap } from "./value.ts";

/** The files of a deploy branch, by path. */
export type BranchFiles = ReadonlyMap<string, string | Uint8Array>;

/** The component and node behind an object. Both are absent for a plain manifest. */
export interface Producer {
  /** The component's identity key. One that another produced follows its parent's key and node, after " > ". */
  readonly component?: string;
  readonly node?: string;
}

/**
 * - `whole`: an ordinary manifest.
 * - `partial`: some fields of an object that something else applies.
 * - `residual`: a kro Graph that holds deferred objects.
 * - `encrypted`: an object in a SOPS file, which is published as it is.
 */
export type ObjectForm = "whole" | "partial" | "residual" | "encrypted";

/** What a deploy branch holds, according to its lock files. */
export interface Publication {
  readonly apps: readonly string[];
  readonly objects: readonly PublishedObject[];
  /** The `protect` setting that it was published under. */
  readonly protect?: readonly string[];
  /** What dialects asked to have remembered, by dialect: the published Operations, for one. */
  readonly records: ValueMap;
}

export interface PublishedObject extends Producer {
  readonly app: string;
  readonly address: Address;
  readonly form: ObjectForm;
  /** Its path on the branch. */
  readonly file: string;
  /** Parsed on demand, without the annotations that ordering added. Undefined if the file is gone or broken. */
  manifest(): ValueMap | undefined;
}

export const REPAIR_HINT =
  "Only preapply writes lock files. Revert the deploy branch's commit that changed it.";
