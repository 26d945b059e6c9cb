import { parseQuantity } from "../../compiler/cel/index.ts";
import { syncOptionsOf } from "../../compiler/gitops/index.ts";
import { CLAIM, CRD, childSchema, isKind, JOB, type Schema } from "../../compiler/kubernetes/index.ts";
import {
  annotationOf,
  containsUnknown,
  formatPath,
  getIn,
  isList,
  isMap,
  itemsAt,
  type Ordering,
  type Path,
  type RenderedComponent,
  type RenderedObject,
  startsWith,
  stringAt,
  typeName,
  type Value,
  type ValueMap,
  valuesEqual,
} from "../../compiler/model/index.ts";
import { compareManifests } from "../diff/compare.ts";
import type { Comparison } from "../diff/describe.ts";
import type { Match } from "../diff/match.ts";
import type { Hazard } from "../model.ts";
import type { Side } from "../side.ts";
import { listOf, quote } from "../text.ts";
import { hazardAt, isRecreatedOnSync, servedOf, updateOf } from "./hazard.ts";
import { IMMUTABLE_FIELDS } from "./immutable-fields.ts";

const REQUESTED_SIZE = ["spec", "resources", "requests", "storage"];
/** For kinds that lose data when they are replaced. */
const REMEDIES: Readonly<Record<string, string>> = {
  StatefulSet:
    "Undo it, or first delete the StatefulSet with `--cascade=orphan`, which keeps its pods and claims.",
  PersistentVolumeClaim: "Undo it, or copy the data to a new claim.",
  PersistentVolume: "Undo it, or copy the data to a new volume.",
  CustomResourceDefinition: "Undo it, or move the objects to a new kind.",
};
const STAYS_THE_SAME = /^\s*(?:self\s*==\s*oldSelf|oldSelf\s*==\s*self)\s*$/;

export function immutableHazards(match: Match, { head }: Comparison): Hazard[] {
  const update = updateOf(match);
  if (update?.before.form !== "whole" || update.after.form !== "whole") return [];
  const { before, after } = update;
  const { ordering } = head.render.environment;
  if (isRecreatedOnSync(after.manifest, ordering)) return [];

  const fields = refusedFields(before, after, head);
  const [first] = fields;
  if (!first) return [];
  const names = listOf(fields.map((path) => quote(formatPath(path))));
  const edited = editedField(before.manifest, after.manifest, first);
  if (isReplacedByForce(after.manifest, ordering)) {
    const message = `It will be deleted and created again, because ${names} cannot change and its annotations ask for that.`;
    return [hazardAt(head, after, edited, { code: "replaced-by-force", level: "danger", message })];
  }
  if (
    isKind(after.address, JOB) &&
    getIn(before.manifest, ["spec", "ttlSecondsAfterFinished"]) !== undefined
  ) {
    const message = `The API server will refuse this while the old Job exists, because ${names} cannot change. That Job deletes itself after it finishes.`;
    const hint = "The new one runs once it is gone. To avoid the wait, give the Job a new name.";
    return [hazardAt(head, after, edited, { code: "may-be-refused", level: "danger", message, hint })];
  }
  const message = `The API server will refuse this: ${names} cannot change.`;
  const hint =
    REMEDIES[after.address.kind] ?? "Undo it, or give the object a new name so that it is replaced.";
  return [hazardAt(head, after, edited, { code: "immutable-field", level: "blocked", message, hint })];
}

/**
 * An instance or a parent never reaches the API server, which would have kept its fixed fields from changing.
 * Its objects would take the new value, though the author marked the field because they cannot.
 */
export function immutableComponentHazards({ base, head }: Comparison): Hazard[] {
  // With a cache, an untouched component is the very same on both sides.
  const touched = ({ render }: Side, { render: other }: Side): RenderedComponent[] =>
    render.components.filter((component, index) => component !== other.components[index]);
  const olds = new Map(touched(base, head).map((component) => [component.id, component]));
  return touched(head, base).flatMap((after): Hazard[] => {
    const before = olds.get(after.id);
    const kind = head.render.schemas.find(after.address.apiVersion, after.address.kind);
    const isInstance = after.dialect === "kro" || after.dialect === "koreo";
    if (!before || !isInstance || !kind || kind.builtIn) return [];
    if (!head.memo.call(hasFixedField, kind.schema)) return [];

    const fields = fixedByRule(servedOf(before, base), servedOf(after, head), kind.schema, []);
    const [first] = fields;
    if (!first) return [];
    const names = listOf(fields.map((path) => quote(formatPath(path))));
    const message = `Its definition forbids this: ${names} cannot change.`;
    const hint =
      "Undo it, or give it a new name so that it is replaced, or take the rule out of the definition.";
    const edited = editedField(before.manifest, after.manifest, first);
    return [hazardAt(head, after, edited, { code: "immutable-field", level: "blocked", message, hint })];
  });
}

function refusedFields(before: RenderedObject, after: RenderedObject, head: Side): Path[] {
  const kind = head.render.schemas.find(after.address.apiVersion, after.address.kind);
  const rule = IMMUTABLE_FIELDS.get(typeName(after.address));
  if (!rule)
    return kind && !kind.builtIn ? fixedByRule(before.manifest, after.manifest, kind.schema, []) : [];
  return rule(servedOf(before, head), servedOf(after, head));
}

function isFixed({ constraints }: Schema): boolean {
  return constraints?.rules?.some(({ rule }) => STAYS_THE_SAME.test(rule)) ?? false;
}

function hasFixedField(schema: Schema): boolean {
  const parts = [...(schema.properties?.values() ?? []), schema.items, schema.additionalProperties];
  return isFixed(schema) || parts.some((part) => part !== undefined && hasFixedField(part));
}

/** The fields that a CRD pins with the rule `self == oldSelf`. It applies only where both versions have the field. */
function fixedByRule(
  before: Value | undefined,
  after: Value | undefined,
  schema: Schema,
  path: Path,
): Path[] {
  if (before === undefined || after === undefined || valuesEqual(before, after)) return [];
  if (isFixed(schema)) {
    return containsUnknown(before) || containsUnknown(after) ? [] : [path];
  }
  const { items, listType, listMapKeys = [] } = schema;
  if (isList(before) && isList(after) && items && listType === "map") {
    const keysOf = (item: Value): Value => listMapKeys.map((key) => getIn(item, [key]) ?? null);
    return after.flatMap((item, index) => {
      const old = before.find((candidate) => valuesEqual(keysOf(candidate), keysOf(item)));
      return fixedByRule(old, item, items, [...path, index]);
    });
  }
  if (!isMap(before) || !isMap(after)) return [];
  return [...after].flatMap(([key, value]) => {
    const inner = childSchema(schema, key);
    return inner ? fixedByRule(before.get(key), value, inner, [...path, key]) : [];
  });
}

/** The line to point at is that of the edit, which may lie deep inside the fixed field. */
function editedField(before: ValueMap, after: ValueMap, fixed: Path): Path {
  const edits = compareManifests(before, after, undefined).flatMap((difference) => difference.after ?? []);
  return edits.find(({ path }) => startsWith(path, fixed))?.path ?? fixed;
}

function isReplacedByForce(manifest: ValueMap, ordering: Ordering): boolean {
  const options = syncOptionsOf(manifest);
  const argocd = options.includes("Force=true") && options.includes("Replace=true");
  const flux = annotationOf(manifest, "kustomize.toolkit.fluxcd.io/force") === "enabled";
  return { argocd, flux, kpt: false, none: argocd || flux }[ordering];
}

export function claimHazards(match: Match, { head }: Comparison): Hazard[] {
  const update = updateOf(match);
  if (!update || !isKind(update.after.address, CLAIM)) return [];
  const { before, after } = update;
  const hazards: Hazard[] = [];
  const [old, current] = [before, after].map(requestedSize);
  if (old !== undefined && current !== undefined && current < old) {
    const message = "The API server will refuse this: a claim cannot shrink.";
    const hint = "Keep its size, or copy the data to a new claim.";
    hazards.push(
      hazardAt(head, after, REQUESTED_SIZE, { code: "immutable-field", level: "blocked", message, hint }),
    );
  } else if (old !== current) {
    const message =
      "The claim grows. That is accepted only once it is bound, and if its class allows expansion.";
    hazards.push(hazardAt(head, after, REQUESTED_SIZE, { code: "claim-grows", level: "notice", message }));
  }
  for (const key of ["storageClassName", "volumeName"]) {
    if (stringAt(before.manifest, "spec", key) !== undefined || !stringAt(after.manifest, "spec", key))
      continue;
    const message = `The API server will refuse this if the cluster has already chosen another ${quote(`spec.${key}`)}.`;
    hazards.push(hazardAt(head, after, ["spec", key], { code: "may-be-refused", level: "danger", message }));
  }
  return hazards;
}

function requestedSize({ manifest }: RenderedObject): bigint | undefined {
  return parseQuantity(String(getIn(manifest, REQUESTED_SIZE)))?.nanos;
}

export function crdVersionHazards(match: Match, { head }: Comparison): Hazard[] {
  const update = updateOf(match);
  if (!update || !isKind(update.after.address, CRD)) return [];
  const kept = itemsAt(update.after.manifest, "spec", "versions").map((version) => stringAt(version, "name"));
  const dropped = itemsAt(update.before.manifest, "spec", "versions").filter(
    (version) => !kept.includes(stringAt(version, "name")),
  );
  return dropped.map((version) => {
    const name = quote(stringAt(version, "name") ?? "");
    const hint = `Migrate the stored objects and remove it from ${quote("status.storedVersions")} first.`;
    const refusal =
      getIn(version, ["storage"]) === true
        ? ({
            code: "immutable-field",
            level: "blocked",
            message: `The API server will refuse this: objects are stored as version ${name}.`,
          } as const)
        : ({
            code: "may-be-refused",
            level: "danger",
            message: `The API server will refuse this if objects were ever stored as version ${name}.`,
          } as const);
    return hazardAt(head, update.after, ["spec", "versions"], { ...refusal, hint });
  });
}
