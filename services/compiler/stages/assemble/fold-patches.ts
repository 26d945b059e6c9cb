import { concatMap } from "../../../base/index.ts";
import type { Diagnostics } from "../../diagnostics/index.ts";
import type { SchemaCatalog } from "../../kubernetes/index.ts";
import {
  containsUnknown,
  describeIdentity,
  formatPath,
  isList,
  isMap,
  type LivePolicy,
  type Path,
  placeIn,
  type Value,
  valuesEqual,
} from "../../model/index.ts";
import { sourceOf } from "../../yaml/index.ts";
import {
  type Draft,
  type ExpandedApp,
  type Inventory,
  type InventoryEntry,
  isStatusPatch,
  mergePatch,
  type PatchDraft,
  withPatches,
} from "../expand/index.ts";

/**
 * Every draft, with the patches on it merged in. The patches on an object that is not rendered become
 * one partial manifest, because Argo CD and Flux each keep only the last manifest of an identity.
 */
export function foldPatches(
  apps: readonly ExpandedApp[],
  inventory: Inventory,
  schemas: SchemaCatalog,
  usualPolicy: LivePolicy,
  diagnostics: Diagnostics,
): Draft[] {
  const drafts = concatMap(apps, (app) => app.drafts);
  const patches = concatMap(apps, (app) => app.patches);
  if (patches.length === 0) return drafts;

  const patched = new Map<InventoryEntry, Draft>();
  const standalone: Draft[] = [];
  for (const patch of patches) {
    const target = patch.key === undefined ? undefined : inventory.find(patch.key);
    if (target?.form === "consumed" || target?.form === "encrypted") {
      reportUnpatchable(patch, target, diagnostics);
    } else if (patch.key === undefined || isStatusPatch(patch)) {
      standalone.push(patch);
    } else {
      const siblings = inventory.patchesOn(patch.key).filter((other) => !isStatusPatch(other));
      // The first patch on an identity stands for them all.
      if (patch !== siblings[0]) continue;
      const base = target ?? siblings.find(({ undecided }) => !undecided) ?? patch;
      const merged = amended(base, siblings, schemas, usualPolicy);
      checkAgreement(merged, siblings, schemas, diagnostics);
      if (target) patched.set(target, merged);
      else standalone.push(merged);
    }
  }
  return [...drafts.map((draft) => patched.get(draft) ?? draft), ...standalone];
}

/** Where nothing renders their target, `base` is itself one of the patches. */
function amended(
  base: Draft,
  patches: readonly PatchDraft[],
  schemas: SchemaCatalog,
  usualPolicy: LivePolicy,
): Draft {
  const others = patches.filter((patch) => patch !== base);
  return {
    ...base,
    amends: base,
    live: policyOf(base, patches, usualPolicy),
    isValidated: base.isValidated && patches.every(({ isValidated }) => isValidated),
    // The risk lies in applying a partial manifest at all, so a further patch adds none.
    acceptsPatchRisk: patches.some(({ acceptsPatchRisk }) => acceptsPatchRisk),
    ...withPatches(base, others, schemas),
  };
}

/** An annotation on the target counts first, and then one on a patch that brings an unknown. */
function policyOf(target: Draft, patches: readonly PatchDraft[], usual: LivePolicy): LivePolicy {
  const parties = [target, ...patches.filter((patch) => patch.undecided || containsUnknown(patch.value))];
  return parties.find(({ live }) => live !== usual)?.live ?? usual;
}

/** Patches agree if none of them, applied once more, changes what all of them gave. */
function checkAgreement(
  merged: Draft,
  patches: readonly PatchDraft[],
  schemas: SchemaCatalog,
  diagnostics: Diagnostics,
): void {
  for (const patch of patches.slice(0, -1)) {
    const path = firstDifference(merged.value, mergePatch(merged.value, patch, schemas));
    if (!path) continue;
    const other = sourceOf(placeIn(merged, path)).file;
    diagnostics.error({
      code: "conflicting-patches",
      message: `Two patches disagree on ${formatPath(path)} of ${describeIdentity(merged.address)}: node "${patch.node}" here, and one in ${other}.`,
      at: placeIn(patch, path),
      hint: "Let one patch own the field, or give both the same value.",
    });
  }
}

function firstDifference(left: Value | undefined, right: Value | undefined): Path | undefined {
  if (valuesEqual(left, right)) return undefined;
  if (isMap(left) && isMap(right)) {
    const key =
      [...left.keys(), ...right.keys()].find((step) => !valuesEqual(left.get(step), right.get(step))) ?? "";
    return [key, ...(firstDifference(left.get(key), right.get(key)) ?? [])];
  }
  if (!isList(left) || !isList(right) || left.length !== right.length) return [];
  const index = left.findIndex((item, step) => !valuesEqual(item, right[step]));
  return [index, ...(firstDifference(left[index], right[index]) ?? [])];
}

function reportUnpatchable(patch: PatchDraft, target: InventoryEntry, diagnostics: Diagnostics): void {
  const name = describeIdentity(target.address);
  const at = placeIn(patch, ["metadata", "name"]);
  if (target.form === "encrypted") {
    diagnostics.error({
      code: "patch-on-encrypted",
      message: `${name} is in a SOPS file, which is published unchanged, so it cannot be patched.`,
      at,
      hint: "Make the change in that file with sops.",
    });
    return;
  }
  diagnostics.note({
    code: "patch-on-consumed",
    message: `${name} is expanded here and never reaches a cluster, so this patch is not published.`,
    at,
    hint: "If something in the cluster needs these fields, put them on an object that is rendered.",
  });
}
