import type { Diagnostics } from "../model/diagnostic.ts";
import { describeIdentity } from "../model/identity.ts";
import { placeOf } from "../model/origin.ts";
import { getIn, itemsAt, mapAt, stringAt } from "../model/path.ts";
import type { RenderedObject } from "../model/render.ts";
import type { Path, Value, ValueMap } from "../model/value.ts";
import { listSome } from "../model/wording.ts";
import type { NativeReference } from "./find-references.ts";
import { CONFIG_MAP, INGRESS, isKind, SECRET, SERVICE } from "./kinds.ts";
import { PodIndex } from "./pods.ts";
import { type Facts, factsOf } from "./references.ts";
import { residualTemplates } from "./residual.ts";

/** Labels that controllers add to pods, so that no template shows them. */
const ADDED_LABEL = /^(?:(?:statefulset|apps|batch)\.kubernetes\.io\/.*|job-name|.*-hash)$/;

/**
 * Warns of references that will not work as rendered. They are never errors, since the target may come
 * from elsewhere or later. `withheld` has the manifests left out of `objects`, unknowns and all.
 */
export function checkNativeReferences(
  objects: readonly RenderedObject[],
  diagnostics: Diagnostics,
  withheld: readonly ValueMap[] = [],
): void {
  const all: Facts[] = withheld.map((manifest) => factsOf(manifest));
  const targets = new Map<string, RenderedObject>();
  const referrers: { object: RenderedObject; facts: Facts }[] = [];
  for (const object of objects) {
    const { address, form, manifest } = object;
    const facts = factsOf(manifest, address);
    all.push(facts);
    if (form === "residual") all.push(...residualTemplates(manifest).map((template) => factsOf(template)));
    if (form !== "partial" && address.group === "") targets.set(facts.key, object);
    if (form === "whole" && facts.references.length > 0) referrers.push({ object, facts });
  }

  for (const { object, facts } of referrers) {
    for (const reference of facts.references) {
      const target = targets.get(reference.key);
      if (target) checkReference(object, reference, target, diagnostics);
    }
  }
  const services = objects.filter(({ address, form }) => form === "whole" && isKind(address, SERVICE));
  if (services.length > 0) checkSelectors(services, all, diagnostics);
}

function checkReference(
  object: RenderedObject,
  reference: NativeReference,
  target: RenderedObject,
  diagnostics: Diagnostics,
): void {
  if (isKind(target.address, CONFIG_MAP) || isKind(target.address, SECRET)) {
    checkKeys(object, reference, target, diagnostics);
  } else if (isKind(object.address, INGRESS) && target.form === "whole") {
    checkPort(object, reference, target, diagnostics);
  }
}

function checkKeys(
  object: RenderedObject,
  { holder, path }: NativeReference,
  target: RenderedObject,
  diagnostics: Diagnostics,
): void {
  if (!(holder.has("key") || holder.has("items")) || holder.get("optional") === true) return;
  // Kubernetes fills a token's Secret.
  if (target.manifest.get("type") === "kubernetes.io/service-account-token") return;
  const keyPaths: Path[] = [["key"], ...itemsAt(holder, "items").map((_, index) => ["items", index, "key"])];
  for (const keyPath of keyPaths) {
    const key = getIn(holder, keyPath);
    if (typeof key !== "string" || dataOf(target).some((data) => data.has(key))) continue;
    const keys = dataOf(target).flatMap((data) => [...data.keys()]);
    diagnostics.warning({
      code: "missing-key",
      message: `${describeIdentity(object.address)} reads the key "${key}", which ${describeIdentity(target.address)} does not have.`,
      at: placeOf(object.origin, [...path.slice(0, -1), ...keyPath]),
      hint: `Add the key, or mark the reference optional. It has ${listSome(keys.sort()) || "no keys"}.`,
    });
  }
}

function dataOf({ manifest }: RenderedObject): ValueMap[] {
  return ["data", "stringData", "binaryData"].flatMap((field) => mapAt(manifest, field) ?? []);
}

function checkPort(
  ingress: RenderedObject,
  { holder, path }: NativeReference,
  service: RenderedObject,
  diagnostics: Diagnostics,
): void {
  const byName = stringAt(holder, "port", "name") !== undefined;
  const wanted = getIn(holder, ["port", byName ? "name" : "number"]);
  const ports = itemsAt(service.manifest, "spec", "ports");
  // The AWS controller takes this name to mean an action in an annotation.
  if (wanted === undefined || wanted === "use-annotation" || ports.length === 0) return;
  if (ports.some((port) => getIn(port, [byName ? "name" : "port"]) === wanted)) return;
  diagnostics.warning({
    code: "missing-port",
    message: `${describeIdentity(ingress.address)} routes to port ${wanted}, which ${describeIdentity(service.address)} does not have.`,
    at: placeOf(ingress.origin, [...path.slice(0, -1), "port", byName ? "name" : "number"]),
    hint: `Use a port of the Service, not of its pods: ${listSome(ports.map(describePort))}.`,
  });
}

function describePort(port: Value): string {
  const name = stringAt(port, "name");
  return `${getIn(port, ["port"])}${name ? ` (${name})` : ""}`;
}

function checkSelectors(
  services: readonly RenderedObject[],
  all: readonly Facts[],
  diagnostics: Diagnostics,
): void {
  const pods = new PodIndex<Facts>();
  for (const facts of all) {
    if (facts.pod) pods.add(facts.address.namespace || "default", facts.pod.labels, facts);
  }
  const unmatched = services.filter((service) => selectsNothing(service, pods));
  if (unmatched.length === 0) return;

  const undecided = all.filter(({ pod }) => pod && [...pod.labels.values()].some(isUndecided));
  const undecidedNamespaces = new Set(undecided.map(({ address }) => address.namespace));
  for (const { address, origin } of unmatched) {
    if (undecidedNamespaces.has(address.namespace)) continue;
    diagnostics.warning({
      code: "selector-matches-nothing",
      message: `${describeIdentity(address)} selects no pod that this environment renders.`,
      at: placeOf(origin, ["spec", "selector"], "key"),
      hint: "Compare it with the labels of the workload's pod template. If something else creates the pods, ignore this.",
    });
  }
}

function selectsNothing({ address, manifest }: RenderedObject, pods: PodIndex<Facts>): boolean {
  const namespace = address.namespace || "default";
  const selector = mapAt(manifest, "spec", "selector");
  if (!selector || pods.select(namespace, selector).length > 0) return false;
  const written = new Map([...selector].filter(([key]) => !ADDED_LABEL.test(key)));
  const isExternal = stringAt(manifest, "spec", "type") === "ExternalName";
  return !isExternal && written.size > 0 && pods.select(namespace, written).length === 0;
}

function isUndecided(label: Value): boolean {
  return typeof label !== "string" || label.includes("${") || label.startsWith("ENC[");
}
