import type { Reading } from "../dialects/dialect.ts";
import { withoutFieldAnnotations } from "../fields/annotations.ts";
import { isCiphertext } from "../load/sops.ts";
import { type Address, describeIdentity } from "../model/identity.ts";
import type { Origin } from "../model/origin.ts";
import { deleteIn, getIn, mapAt, setIn, stringAt } from "../model/path.ts";
import type { Resource } from "../model/resource.ts";
import { type Residual, selectResidual, Unknown, type Wait } from "../model/unknown.ts";
import { copyMap, isList, isMap, type Path, type Value, type ValueMap } from "../model/value.ts";
import type { SchemaCatalog } from "../schema/catalog.ts";
import { asServed, hasStatus, SERVER_SET_METADATA } from "../schema/served.ts";
import { LIVE, ObjectView, type Subject } from "./object-view.ts";
import type { Observation } from "./observed.ts";
import type { Entry } from "./outcome.ts";

/** What is known of one object, from which a reading is made. */
export interface Knowledge {
  /** Absent while the identity is unknown. */
  readonly address: Address | undefined;
  readonly desired: Resource | undefined;
  readonly form: Entry["form"];
  readonly observation: Observation | undefined;
}

export function readingOf(knowledge: Knowledge, schemas: SchemaCatalog): Reading {
  const subject =
    knowledge.form === "consumed" ? consumedSubject(knowledge) : objectSubject(knowledge, schemas);
  const value = new ObjectView(subject);
  return { value, address: knowledge.address, origin: originOf(knowledge) };
}

/** An object of which nothing is known, or whose existence hangs on `doubts`. */
export function unknownReading(object: Address, doubts: readonly Unknown[] = []): Reading {
  const residual = (): Residual => ({ parts: [{ type: "object", ...object }] });
  const value =
    doubts.length > 0
      ? Unknown.merge(doubts).withResidual(residual)
      : new Unknown([{ reason: "live", object, path: [] }], residual, true);
  return { value, address: object };
}

function objectSubject({ address, desired, form, observation }: Knowledge, schemas: SchemaCatalog): Subject {
  const manifest = desired?.value;
  const apiVersion = stringAt(manifest, "apiVersion") ?? address?.apiVersion ?? "";
  const kindName = stringAt(manifest, "kind") ?? address?.kind ?? "";
  const name = address?.name ?? getIn(manifest, ["metadata", "name"]) ?? null;
  const namespace = address?.namespace ?? getIn(manifest, ["metadata", "namespace"]) ?? "";
  const residual: Residual =
    apiVersion && kindName
      ? { parts: [{ type: "object", apiVersion, kind: kindName, namespace, name }] }
      : { refusal: "it reads an object whose kind is not known" };

  const kind = schemas.find(apiVersion, kindName);
  const isPartial = form === "partial";
  function serve(written: ValueMap): ValueMap {
    let stored = withoutFieldAnnotations(address ? withNamespace(written, address) : written);
    if (address && form === "encrypted") stored = withoutCiphertext(stored, address, residual);
    return isPartial ? stored : asServed(stored, kind, () => LIVE);
  }
  let served: ValueMap | undefined;
  return {
    desired() {
      served ??= manifest && serve(manifest);
      return served;
    },
    address,
    observation,
    isPartial,
    hasLiveStatus: manifest !== undefined && !isPartial && hasStatus(kind),
    isOpen: (path) => isPartial || (!kind?.builtIn && path[0] !== "metadata"),
    waitsFor: (path) => (address ? [{ reason: "live", object: address, path }] : identityWaits(manifest)),
    residual,
  };
}

/** A consumed document is fully known, apart from what only a controller would have written. */
function consumedSubject({ address, desired, observation }: Knowledge): Subject {
  const object = address as Address;
  let stored = withoutFieldAnnotations(withNamespace((desired as Resource).value, object));
  const metadata = copyMap(mapAt(stored, "metadata"));
  for (const key of SERVER_SET_METADATA) metadata.set(key, metadata.get(key) ?? LIVE);
  stored = copyMap(stored)
    .set("metadata", metadata)
    .set("status", stored.get("status") ?? LIVE);
  return {
    desired: () => stored,
    address,
    observation,
    isPartial: false,
    hasLiveStatus: false,
    isOpen: (path) => path.length === 1 && path[0] === "status",
    waitsFor: (path) => [{ reason: "live", object, path }],
    residual: {
      refusal: `it reads ${describeIdentity(object)}, which is expanded here and never reaches a cluster`,
    },
  };
}

function withNamespace(manifest: ValueMap, { namespace }: Address): ValueMap {
  const isStated = namespace === "" || stringAt(manifest, "metadata", "namespace") === namespace;
  return isStated ? manifest : setIn(manifest, ["metadata", "namespace"], namespace);
}

/** An object's live fields cannot even be asked for until its name is known. */
function identityWaits(manifest: ValueMap | undefined): readonly Wait[] {
  const parts = [["apiVersion"], ["kind"], ["metadata"], ["metadata", "namespace"], ["metadata", "name"]];
  const unknowns = parts.map((path) => getIn(manifest, path)).filter((part) => part instanceof Unknown);
  return unknowns.length > 0 ? Unknown.merge(unknowns).waits : Unknown.FAILED.waits;
}

function withoutCiphertext(manifest: ValueMap, object: Address, residual: Residual): ValueMap {
  function conceal(value: Value, path: Path): Value {
    if (isList(value)) return value.map((item, index) => conceal(item, [...path, index]));
    if (isMap(value)) return new Map([...value].map(([key, child]) => [key, conceal(child, [...path, key])]));
    if (!isCiphertext(value)) return value;
    const served = path[0] === "stringData" ? ["data", ...path.slice(1)] : path;
    return new Unknown([{ reason: "encrypted", object, path }], () =>
      served.reduce(selectResidual, residual),
    );
  }
  return conceal(deleteIn(manifest, ["sops"]), []) as ValueMap;
}

function originOf({ desired, observation }: Knowledge): Origin | undefined {
  if (!desired || !observation) return (desired ?? observation)?.origin;
  const isObserved = (path: Path): boolean =>
    getIn(desired.value, path) === undefined && getIn(observation.value, path) !== undefined;
  return { trace: (path) => (isObserved(path) ? observation : desired).origin.trace(path) };
}
