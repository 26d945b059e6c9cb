import type { Diagnostics, Problem } from "../diagnostics/index.ts";
import type { ChartRequest, CompileInput } from "../input.ts";
import type { KindSchema, SchemaCatalog } from "../kubernetes/index.ts";
import {
  type Address,
  type Identity,
  type InstanceKind,
  type Limits,
  type MapView,
  type Origin,
  type Place,
  type Readiness,
  type Resource,
  type Unknown,
  unknownsIn,
  type Value,
  type ValueMap,
  type Wait,
} from "../model/index.ts";

// The contract between the compiler and a dialect, such as kro or Koreo.
//
// A dialect has two kinds of document. A definition, such as a ResourceGraphDefinition or a Workflow, is
// loaded once for an environment. A component, such as an instance or a Workflow's parent, is expanded into
// products: objects, which may be components themselves. Components can read each other's products, so the
// compiler expands them in rounds, until no result changes. The environment has then settled.

/**
 * A language that describes objects. Dialects never import each other, and see each other's objects only
 * through `World`.
 */
export interface Dialect {
  readonly name: string;
  /**
   * True if a component is expanded as written. Otherwise other components' patches are applied to it first.
   */
  readonly ignoresPatches?: boolean;
  /** True if the kinds and fields of its products are preapply's choice, and not the author's. */
  readonly hasOwnTemplates?: boolean;
  /**
   * Whether documents of this kind are definitions, which are visible to every app and are left out of the
   * output.
   */
  defines(group: string, kind: string): boolean;
  /** Checks the definitions, used or not. The result is cached for as long as they stay the same. */
  load(definitions: readonly Resource[], limits: Limits, diagnostics: Diagnostics): Definitions;
  /**
   * Makes the decisions that depend on all of the dialect's components at once, or on components that have
   * been removed. It is called when the environment has settled, and again if its decisions change the
   * environment. It must be pure.
   */
  finalize?(settled: SettledEnvironment, diagnostics: Diagnostics): Finalization;
}

/** A settled environment, as one dialect sees it. */
export interface SettledEnvironment {
  readonly input: CompileInput;
  readonly definitions: readonly Resource[];
  readonly components: readonly SettledComponent[];
  /** What the dialect asked the previous publication to remember. */
  readonly record: Value | undefined;
  /** An object or component of the environment, with the patches on it. */
  rendered(object: Identity): Resource | undefined;
  observed(object: Identity): ObservedObject | undefined;
  /** The observed objects of a kind, without those that have only the fields that `observe` chose. */
  observedOfKind(kind: Pick<Identity, "group" | "kind">): readonly Resource[];
}

export interface ObservedObject extends Resource {
  /**
   * True for a manifest that was exported or written by hand. False if it has only the fields that `observe`
   * chose.
   */
  readonly isOrdinary: boolean;
  /** Present if `observe` looked this object up. */
  readonly recording?: object;
}

export interface SettledComponent extends Resource {
  /** The value of `World.component` while this component is expanded. */
  readonly id: string;
  readonly app: string;
  readonly address: Address;
  /** The unknowns that decide whether the component exists. Empty if it certainly does. */
  readonly existenceUnknowns: readonly Unknown[];
}

export interface Finalization {
  /** By component id. `expand` finds them in `World.externalState`. */
  readonly expansions: ReadonlyMap<string, Expansion>;
  /** What the lock file should remember. It needs a format version of its own. */
  readonly record?: Value;
  /** Fields that `observe` should record, although no rendered object needs them. */
  readonly waits?: readonly Wait[];
  /**
   * The order between components that stay in the output. An `Edge` cannot give it, because it names a node
   * and they have none.
   */
  readonly order?: readonly { readonly object: Identity; readonly after: Identity }[];
  /** Charts that the caller must build. While there are any, the rest of this result is discarded. */
  readonly requests?: readonly ChartRequest[];
}

/** What a dialect may know beyond the environment's objects. */
export interface ExternalState extends Pick<CompileInput, "environment" | "previous" | "now"> {
  /** The expansions of the latest finalizations, by component id. Absent until the rounds have settled once. */
  readonly finalized?: ReadonlyMap<string, Expansion>;
}

/** A dialect's definitions, loaded but not yet checked against the schemas of the kinds that they use. */
export interface Definitions {
  /** The kinds that these definitions declare, such as a ResourceGraphDefinition's. */
  readonly kinds: readonly KindSchema[];
  /** Finishes the checks once the kinds of every dialect and CRD are known. */
  link(schemas: SchemaCatalog, diagnostics: Diagnostics): Expander;
}

export interface Expander {
  /** Whether this object is one of the dialect's components. */
  claims(object: Address, manifest: ValueMap): boolean;
  /**
   * Must be pure, because it is called again whenever something that it read from `world` changes. The
   * component may hold unknowns, since another component may have produced it, but its kind and name are
   * known.
   */
  expand(component: Resource, world: World, diagnostics: Diagnostics): Expansion;
  /** The document that defines a component which it claims, if one does. */
  definitionOf?(object: Address, manifest: ValueMap): Resource | undefined;
  /** The kinds whose objects its definitions expand. */
  readonly instanceKinds?: readonly InstanceKind[];
  readonly closedGroup?: ClosedGroup;
}

/** An API group whose objects exist only in the sources. Reading one that nothing produces is an error. */
export interface ClosedGroup {
  readonly name: string;
  /** `produced` lists the environment's objects of the same kind as its argument. */
  explainMissing(object: Address, produced: (kind: Address) => readonly Address[]): MissingObject;
}

export type MissingObject = Omit<Problem, "at">;

export interface Expansion {
  readonly products: readonly Product[];
  readonly patches?: readonly Patch[];
  readonly edges?: readonly Edge[];
  /**
   * The component as other components read it: defaulted, and with the status that follows from the sources.
   * A status field that is missing here is unknown to them. The default is the component as written.
   */
  readonly published?: Resource;
  /** True if the component is an object of the output too. */
  readonly stays?: boolean;
  /** The service account that the component names for applying its objects. */
  readonly serviceAccount?: string;
  /** Shown under `components` in JSON output, with each unknown replaced by a description. */
  readonly report?: ValueMap;
}

/** An object that a component yields. Any field, its name included, may be unknown. */
export interface Product extends Resource {
  /**
   * The kro node or Koreo step that made the object, unique in the component. Nested names are joined by "/".
   */
  readonly node: string;
  /** Set when it is not known whether, or how many times, this object exists. */
  readonly undecided?: Undecided;
  readonly readyWhen?: Readiness;
}

export interface Undecided {
  /** Booleans that must all be true. */
  readonly includeWhen: readonly Unknown[];
  /** Loops over lists, outermost first. In the product, each variable is an unknown whose residual is its name. */
  readonly forEach: readonly { readonly variable: string; readonly list: Value }[];
  /** The place of the expression that could not be decided, for diagnostics. */
  readonly at?: () => Place;
}

/**
 * Fields for an object that something else defines. The value includes that object's apiVersion, kind and
 * name.
 */
export interface Patch extends Product {
  /** `apply` merges lists by their keys, as server-side apply does. `merge` is a JSON merge patch. */
  readonly strategy: "apply" | "merge";
}

/** The objects of `node` come after those of another node, or after what the component read or selected. */
export interface Edge {
  readonly node: string;
  /** A node that yields nothing, such as a def, passes its own edges on. */
  readonly after: string | Identity | Pick<Matches, "addresses">;
}

/** The rest of the environment, as one component sees it. */
export interface World {
  readonly schemas: SchemaCatalog;
  readonly limits: Limits;
  /** The component's id, for naming its nodes in a residual. */
  readonly component: string;
  /** The component's namespace: its own, else the `namespace` setting, else `default`. */
  readonly namespace: string;
  /**
   * The settings, the previous publication and the time. An expansion that calls this is redone when they
   * change.
   */
  externalState(): ExternalState;
  /** Sets the knot8 fields that an object declares. Call it on each product before anything reads that. */
  withValues(object: Resource): Resource;
  /**
   * Reads one of the component's own products as a cluster would return it. For a patch, reads the patched
   * object.
   */
  view(product: Product): Reading;
  /** Reads any object of the environment. The namespace is ignored for a cluster-scoped kind. */
  read(query: ObjectQuery): Reading;
  /** Whether the environment is certain to publish this object. */
  renders(object: Address): boolean;
  select(query: SelectorQuery): Matches | Unknown;
  /**
   * An object for a reader that waits until it passes a test: before that, what was observed of it is unknown.
   * Every reading already waits for the `readyWhen` of the object's own product.
   */
  onceReady(object: Reading["value"], test: Readiness | ReadinessTest): Reading["value"];
  /** As `onceReady`, for each object of a list that only a cluster has. */
  eachOnceReady(objects: Unknown, test: Readiness): Unknown;
}

/** A readiness test that a dialect evaluates itself. An error counts as false. */
export type ReadinessTest = (object: Reading["value"]) => boolean | Unknown;

/** An object as a component reads it from the `World`. */
export interface Reading {
  /**
   * An unknown while the object may still be produced in a later round, or if neither the sources nor
   * `observed` have it.
   */
  readonly value: MapView | Unknown;
  /** Absent while the name is unknown. */
  readonly address?: Address;
  readonly origin?: Origin;
}

/** The objects that match a label selector, sorted by namespace and name. Components that ask alike share one. */
export interface Matches {
  readonly readings: readonly Reading[];
  readonly addresses: readonly Address[];
}

export interface ObjectQuery {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace: string | Unknown;
  readonly name: string | Unknown;
  /** The origin of `name`, for messages. */
  readonly origin?: Origin;
}

export interface SelectorQuery {
  readonly apiVersion: string;
  readonly kind: string;
  /** Empty to search every namespace. */
  readonly namespace: string | Unknown;
  /** A Kubernetes label selector, which may hold unknowns. The world reports a malformed one. */
  readonly selector: Value;
  /** The origin of `selector`, for messages. */
  readonly origin: Origin;
}

/** The unknowns that decide whether an object exists, or how many times. */
export function existenceUnknownsOf(undecided: Undecided | undefined): Unknown[] {
  if (!undecided) return [];
  const lists = undecided.forEach.flatMap(({ list }) => unknownsIn(list));
  return [...undecided.includeWhen, ...lists];
}
