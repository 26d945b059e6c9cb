export type { ExpandedEnvironment } from "./expand-environment.ts";
export type { ExpandedApp } from "./expanded-app.ts";
export {
  type Component,
  contextOf,
  type Draft,
  type ExpandedSource,
  entriesOf,
  type InventoryEntry,
  type NodeGroup,
  type PatchDraft,
  type Produced,
} from "./expanded-source.ts";
export { ExpansionCache, RENDERS_KEPT } from "./expansion-cache.ts";
export { expandAndFinalize, type Finalizations, recordsOf } from "./finalize.ts";
export { Inventory } from "./inventory.ts";
export { Library } from "./library.ts";
export { isStatusPatch, mergePatch, withPatches } from "./patches.ts";
export type { Settled } from "./settle.ts";
