import type { Memo } from "../../cache/index.ts";
import {
  type Address,
  addressOf,
  identityKey,
  type RenderedObject,
  type ValueMap,
} from "../../model/index.ts";
import { CRD, isKind, NAMESPACE, RBAC_GROUP } from "../kinds.ts";
import { findReferences, type NativeReference } from "./find-references.ts";
import { type Host, type PodTemplate, podTemplateOf } from "./pods.ts";
import { isBuiltInGroup } from "./provided.ts";
import { residualTemplates } from "./residual.ts";

/**
 * An object that a cluster will have. Each template of a residual Graph is also a member, with the Graph's
 * position.
 */
export interface Member {
  readonly app: AppMembers;
  /** The index of `object` among the objects of its app. */
  readonly position: number;
  readonly object: RenderedObject;
  readonly manifest: ValueMap;
  readonly address: Address;
  readonly pod: PodTemplate | undefined;
  readonly references: readonly NativeReference[];
  /** For a ConfigMap or a Secret, the addresses in it. They are looked for when a pod first uses it. */
  hosts: readonly Host[] | undefined;
}

/** The objects that a cluster will have for one app, indexed for finding references. */
export class AppMembers {
  readonly objects: readonly RenderedObject[];
  readonly members: Member[] = [];
  readonly byKey = new Map<string, Member>();
  /** Those that others depend on without naming them: Namespaces, bindings, CRDs and custom resources. */
  readonly implicitDependencies: Member[] = [];
  /** What `deriveForApps` last worked out, by the function that did it. */
  readonly derived = new Map<object, unknown>();

  constructor(objects: readonly RenderedObject[]) {
    this.objects = objects;
    objects.forEach((object, position) => {
      this.#add(object, position, object.manifest, object.address);
      if (object.form !== "residual") return;
      for (const template of residualTemplates(object.manifest)) {
        this.#add(object, position, template, addressOf(template));
      }
    });
  }

  #add(object: RenderedObject, position: number, manifest: ValueMap, address: Address): void {
    const pod = podTemplateOf(manifest);
    const references = findReferences(manifest, address, pod);
    const member = { app: this, position, object, manifest, address, pod, references, hosts: undefined };
    this.members.push(member);
    this.byKey.set(identityKey(address), member);
    if (isImplicitDependency(address)) this.implicitDependencies.push(member);
  }
}

function isImplicitDependency(object: Address): boolean {
  const { group } = object;
  return !isBuiltInGroup(group) || group === RBAC_GROUP || isKind(object, NAMESPACE) || isKind(object, CRD);
}

/**
 * One `AppMembers` for each consecutive group of an app's objects. An unchanged app gets the identical
 * instance again.
 */
export function membersByApp(objects: readonly RenderedObject[], memo: Memo): AppMembers[] {
  return memo.runsOfApp(objects).map((own) => memo.call(membersOf, own));
}

function membersOf(objects: readonly RenderedObject[]): AppMembers {
  return new AppMembers(objects);
}
