import type { Address } from "./identity.ts";
import type { Origin } from "./origin.ts";
import type { ObjectForm, Producer } from "./publication.ts";
import type { Resource } from "./resource.ts";
import type { InputFile } from "./source.ts";
import type { Wait } from "./unknown.ts";
import type { ValueMap } from "./value.ts";

export interface RenderedObject extends Producer {
  readonly app: string;
  readonly address: Address;
  readonly form: ObjectForm;
  /** Holds no unknown. */
  readonly manifest: ValueMap;
  readonly origin: Origin;
  /** The identity keys of the rendered objects, of any app, that its component puts before it. */
  readonly dependsOn: readonly string[];
  readonly readyWhen?: Readiness;
  /** For the `encrypted` form, the file to publish. Several objects may share one. */
  readonly encryptedFile?: InputFile;
}

/** An object that a cluster has or will get, whoever applies it. */
export type ClusterObject = Pick<RenderedObject, "address" | "manifest" | "origin" | "form">;

/** The author's test of an object's health. */
export interface Readiness {
  /** In kro's CEL, all of which must hold. Empty where the dialect's test has no such form. */
  readonly expressions: readonly string[];
  /** The name by which the expressions know the object. */
  readonly variable: string;
}

/** An object, or a node whose objects cannot be named yet, that the render could not finish. */
export interface WithheldObject extends Producer {
  readonly app: string;
  /** Parts that are not known are empty. */
  readonly address: Address;
  /**
   * - `held`: the published version stays, and is among the render's objects.
   * - `withheld`: it was never published, and is left out.
   * - `deferred`: it is in a residual Graph.
   */
  readonly state: "held" | "withheld" | "deferred";
  /** The object as far as it is known. */
  readonly draft: Resource;
  readonly waits: readonly Wait[];
  /** The withheld objects that it waits for, when it has no unknown of its own. */
  readonly after: readonly Address[];
}

/** A document that was expanded: a Graph, an instance, a Workflow's parent, an Operation or a Ref. */
export interface RenderedComponent extends Producer {
  readonly app: string;
  readonly address: Address;
  readonly dialect: string;
  /** What its objects carry as `component`. */
  readonly id: string;
  /** The document itself. It may hold unknowns. */
  readonly manifest: ValueMap;
  readonly origin: Origin;
  /** The identity keys of the Refs, of any app, that it read. */
  readonly refsRead: readonly string[];
  /** What the dialect reports in JSON output, such as a Workflow's state. */
  readonly report?: ValueMap;
}
