import { type Address, groupOf, type Identity, identityKey } from "../model/identity.ts";
import { getIn, itemsAt, stringAt } from "../model/path.ts";
import { isList, isMap, type Path, type Value, type ValueMap } from "../model/value.ts";
import { ACCOUNT, CLAIM } from "./kinds.ts";
import type { PodTemplate } from "./pods.ts";
import { CONTAINER_FIELDS, OBJECT_FIELDS, POD_FIELDS, type ReferenceField } from "./reference-fields.ts";

/** One object naming another in a way that Kubernetes, or a well-known controller, follows. */
export interface NativeReference {
  readonly target: Identity;
  /** The target's identity key. */
  readonly key: string;
  /** The field that holds the name. */
  readonly path: Path;
  /** The map around that field, which may also have `optional`, a `key`, `items` or a `port`. */
  readonly holder: ValueMap;
}

const CLUSTER_SCOPED = /^(?:Cluster.*|(?:Storage|Priority|Runtime|Ingress|Gateway)Class|PersistentVolume)$/;
const NONE: readonly NativeReference[] = [];

export function findReferences(
  manifest: ValueMap,
  address: Address,
  pod: PodTemplate | undefined,
): readonly NativeReference[] {
  const fields = OBJECT_FIELDS.get(address.kind);
  if (!fields && !pod) return NONE;

  const finder = new Finder(address.namespace);
  if (fields) finder.search(manifest, [], fields);
  if (pod) {
    finder.search(pod.spec, pod.path, POD_FIELDS);
    for (const list of ["initContainers", "containers"]) {
      for (const [index, container] of itemsAt(pod.spec, list).entries()) {
        finder.search(container, [...pod.path, list, index], CONTAINER_FIELDS);
      }
    }
  }
  return finder.found;
}

class Finder {
  readonly found: NativeReference[] = [];
  readonly #namespace: string;

  constructor(namespace: string) {
    this.#namespace = namespace;
  }

  search(root: Value, path: Path, fields: readonly ReferenceField[]): void {
    const trail = [...path];
    for (const field of fields) this.#descend(root, field, 0, trail);
  }

  /** `trail` is the path of `value`. It is reused, since most searches find nothing. */
  #descend(value: Value | undefined, field: ReferenceField, depth: number, trail: (string | number)[]): void {
    const step = field.at[depth];
    if (isList(value) && step === "*") {
      for (let index = 0; index < value.length; index++) {
        trail.push(index);
        this.#descend(value[index], field, depth + 1, trail);
        trail.pop();
      }
    } else if (isMap(value) && step !== undefined) {
      trail.push(step);
      this.#descend(value.get(step), field, depth + 1, trail);
      trail.pop();
    } else if (isMap(value)) {
      this.#add(value, field, trail);
    }
  }

  #add(holder: ValueMap, { nameKey, target }: ReferenceField, trail: Path): void {
    const name = holder.get(nameKey);
    if (typeof name !== "string" || name === "") return;
    const kind = stringAt(holder, "kind") ?? target.kind;
    const namespace = CLUSTER_SCOPED.test(kind) ? "" : (stringAt(holder, "namespace") ?? this.#namespace);
    const group = statedGroup(holder) ?? target.group;
    const identity = { group, kind, namespace, name };
    this.found.push({ target: identity, key: identityKey(identity), path: [...trail, nameKey], holder });
  }
}

function statedGroup(holder: ValueMap): string | undefined {
  const apiVersion = stringAt(holder, "apiVersion");
  if (apiVersion !== undefined) return groupOf(apiVersion);
  return stringAt(holder, "group") ?? stringAt(holder, "apiGroup");
}

/** Enough for any StatefulSet whose claims someone writes out. */
const MOST_REPLICAS = 100;

/** The claims that a StatefulSet creates for its pods, or uses if they exist already. */
export function claimsOfStatefulSet(manifest: ValueMap, { namespace, name }: Address): Identity[] {
  const replicas = getIn(manifest, ["spec", "replicas"]);
  const length = typeof replicas === "bigint" ? Math.min(Number(replicas), MOST_REPLICAS) : 1;
  return itemsAt(manifest, "spec", "volumeClaimTemplates").flatMap((template) => {
    const prefix = `${stringAt(template, "metadata", "name")}-${name}`;
    return Array.from({ length }, (_, ordinal) => ({ ...CLAIM, namespace, name: `${prefix}-${ordinal}` }));
  });
}

/** The accounts to which a RoleBinding or ClusterRoleBinding grants its role. */
export function accountsBoundBy(manifest: ValueMap, { namespace }: Address): Identity[] {
  return itemsAt(manifest, "subjects")
    .filter((subject) => stringAt(subject, "kind") === ACCOUNT.kind)
    .map((subject) => ({
      ...ACCOUNT,
      namespace: stringAt(subject, "namespace") ?? namespace,
      name: stringAt(subject, "name") ?? "",
    }));
}
