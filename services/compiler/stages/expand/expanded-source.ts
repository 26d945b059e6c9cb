import type { Diagnostic } from "../../diagnostics/index.ts";
import type { Edge, Patch, Undecided } from "../../dialects/dialect.ts";
import type { FieldUse } from "../../fields/index.ts";
import {
  type Address,
  describeIdentity,
  type InputFile,
  type LivePolicy,
  type ObjectForm,
  type Producer,
  type Readiness,
  type RenderedComponent,
  type Resource,
  type Selection,
} from "../../model/index.ts";

/** The result of expanding one source in one round, with the components that it produced in turn. */
export interface ExpandedSource {
  readonly app: string;
  readonly drafts: Draft[];
  readonly patches: PatchDraft[];
  readonly components: Component[];
  /** Definitions that a component produced. */
  readonly definitions: Resource[];
  /** The knot8 fields that its objects declare. */
  readonly fields: Set<string>;
  readonly fieldUses: FieldUse[];
  readonly selections: Selection[];
  readonly diagnostics: Diagnostic[];
  /** What it asked of the inventory. This result stays valid while the answers are the same. */
  readonly lookups: Lookup[];
  /** True if it looked at the previous publication or the time. */
  usesExternalState: boolean;
  /** True once a limit has stopped its expansion. */
  isOverLimit: boolean;
  /** False if all that it gave is fully known, as it nearly always is. Later stages then need not search it. */
  hasUnknowns: boolean;
  /** True if one of its objects or patches has owner references. */
  hasOwners: boolean;
  /** True if a node comes after an object that is named by its identity, and so may be any source's. */
  hasOutsideEdges: boolean;
}

/** An object, patch or component that other components can read. It may hold unknowns. */
export interface InventoryEntry extends Resource {
  /** Parts that are not known are empty. */
  readonly address: Address;
  /** Absent while the identity is not known. */
  readonly key: string | undefined;
  readonly form: ObjectForm | "consumed";
  readonly undecided?: Undecided;
  readonly readyWhen?: Readiness;
  /** True if nothing renders it, and it comes from `observed`. */
  readonly isRecord?: boolean;
}

/** An object on its way to the output. */
export interface Draft extends InventoryEntry, Producer {
  readonly form: ObjectForm;
  readonly app: string;
  readonly live: LivePolicy;
  /** False if its own annotation asks that only its metadata be checked. */
  readonly isValidated: boolean;
  /** The source document that it comes from, which is itself for a plain manifest. */
  readonly root: Address;
  readonly serviceAccount?: string;
  readonly group?: NodeGroup;
  readonly encryptedFile?: InputFile;
  /** For a patch: true if it is to be published even where it may erase its target. */
  readonly acceptsPatchRisk?: boolean;
  /** The draft as first produced, if this is a changed copy. */
  readonly amends?: Draft;
}

export interface PatchDraft extends Draft {
  readonly strategy: Patch["strategy"];
}

/** A document that a dialect expanded. As an entry, it is what the dialect published. */
export interface Component extends InventoryEntry {
  readonly form: "consumed";
  readonly rendered: RenderedComponent;
  readonly stays: boolean;
  readonly groups: Iterable<NodeGroup>;
}

/** Something whose identity must be unique in the environment, as a patch's need not be. */
export type Produced = Draft | Component;

/** The objects of one node, those of nested components included, and what they come after. */
export interface NodeGroup {
  readonly members: Draft[];
  readonly after: (NodeGroup | Exclude<Edge["after"], string>)[];
  /** The node that produced this node's component. */
  readonly parent: NodeGroup | undefined;
  /** False for a node that only computes or reads, which passes its edges on. */
  yields: boolean;
}

/** The first two are asked by identity key, the others by kind. */
export type Topic = "object" | "patches" | "kind" | "kind's patches" | "unnamed";

export interface Lookup {
  readonly topic: Topic;
  readonly key: string;
  /** Undefined for "not yet". */
  readonly answer: readonly InventoryEntry[] | undefined;
}

export function entriesOf({ components, drafts, patches }: ExpandedSource): readonly InventoryEntry[] {
  return components.length + patches.length === 0 ? drafts : [...components, ...drafts, ...patches];
}

export function emptyExpandedSource(app: string): ExpandedSource {
  return {
    app,
    drafts: [],
    patches: [],
    components: [],
    definitions: [],
    fields: new Set(),
    fieldUses: [],
    selections: [],
    diagnostics: [],
    lookups: [],
    usesExternalState: false,
    isOverLimit: false,
    hasUnknowns: false,
    hasOwners: false,
    hasOutsideEdges: false,
  };
}

/** What was being rendered, for a message about this draft. */
export function contextOf({ address, node, root }: Draft): string {
  return node === undefined
    ? describeIdentity(address).trim()
    : `node "${node}" of ${describeIdentity(root)}`;
}
