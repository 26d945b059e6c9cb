import { type Identity, identityKey } from "../model/identity.ts";
import { mapAt } from "../model/path.ts";
import type { RenderedObject } from "../model/render.ts";
import { EMPTY_MAP, type ValueMap } from "../model/value.ts";
import { accountsBoundBy, claimsOfStatefulSet } from "../native/find-references.ts";
import {
  ACCOUNT,
  CLAIM,
  CONFIG_MAP,
  CRD,
  isKind,
  NAMESPACE,
  SECRET,
  SERVICE,
  typeName,
} from "../native/kinds.ts";
import { hostsConfiguredIn, PodIndex, startsAtOnce } from "../native/pods.ts";
import {
  comesFromProvider,
  installsPackage,
  isBuiltInGroup,
  kindsDefinedBy,
  secretMadeFor,
} from "../native/provided.ts";
import { type Facts, factsOf } from "../native/references.ts";
import { residualReads, residualTemplates } from "../native/residual.ts";
import type { Arrow } from "./cycles.ts";
import { MakerIndex } from "./makers.ts";

/**
 * Why one object comes before another.
 * - `edge`: their component says so.
 * - `namespace`: it is the other's Namespace.
 * - `crd`: it is the CRD of the other's kind.
 * - `controller`: a controller makes that CRD from it.
 * - `need`: the other names it, and is not healthy without it.
 * - `mount`: it is a claim that the other's pods mount as soon as it is applied.
 * - `call`: it is a Service whose address the other has.
 * - `likely`: the other probably needs it, as it is behind a Service it calls, grants it a role, or
 *   has an operator make something that it names.
 */
export type Reason = "edge" | "namespace" | "crd" | "controller" | "need" | "mount" | "call" | "likely";

export interface Link extends Arrow {
  readonly reason: Reason;
}

/** Objects, and the links between their positions. Links may cross apps, repeat and form cycles. */
export interface Dependencies {
  readonly objects: readonly RenderedObject[];
  readonly links: readonly Link[];
  at(position: number): RenderedObject;
}

/** An object that a cluster will have. Each template of a residual Graph is one, at the Graph's position. */
interface Member extends Facts {
  readonly position: number;
  readonly object: RenderedObject;
  readonly manifest: ValueMap;
}

export function findDependencies(objects: readonly RenderedObject[]): Dependencies {
  const links = new Linker(membersOf(objects)).links;
  return { objects, links, at: (position) => objects[position] as RenderedObject };
}

function membersOf(objects: readonly RenderedObject[]): Member[] {
  const members: Member[] = [];
  objects.forEach((object, position) => {
    members.push(memberOf(object, position, object.manifest, factsOf(object.manifest, object.address)));
    if (object.form !== "residual") return;
    for (const template of residualTemplates(object.manifest)) {
      members.push(memberOf(object, position, template, factsOf(template)));
    }
  });
  return members;
}

function memberOf(object: RenderedObject, position: number, manifest: ValueMap, facts: Facts): Member {
  const { address, key, pod, references, hosts } = facts;
  return { position, object, manifest, address, key, pod, references, hosts };
}

/** The API server calls the Services that these name. */
const CALLERS = new Set(["APIService", "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"]);

/** A longer list of addresses is a directory. It says little about one pod, and would tie every pod to every other. */
const MOST_CONFIGURED_HOSTS = 12;

class Linker {
  readonly links: Link[] = [];
  readonly #members: readonly Member[];
  readonly #byKey = new Map<string, Member>();
  readonly #namespaces = new Map<string, Member>();
  /** By `Kind.group`. */
  readonly #definers = new Map<string, Member>();
  /** By the identity key of the account. */
  readonly #bindings = new Map<string, Member[]>();
  readonly #providers: Member[] = [];
  readonly #makers = new MakerIndex<Member>();
  #servers: PodIndex<Member> | undefined;

  constructor(members: readonly Member[]) {
    this.#members = members;
    for (const member of members) this.#index(member);
    for (const member of members) this.#linkTo(member);
  }

  #index(member: Member): void {
    const { address, manifest } = member;
    this.#byKey.set(member.key, member);
    if (isKind(address, NAMESPACE)) this.#namespaces.set(address.name, member);
    if (address.group === "rbac.authorization.k8s.io") {
      for (const key of accountsBoundBy(manifest, address).map(identityKey)) {
        this.#bindings.set(key, [...(this.#bindings.get(key) ?? []), member]);
      }
    }
    if (isBuiltInGroup(address.group) && !isKind(address, CRD)) return;

    this.#makers.add(member);
    for (const kind of kindsDefinedBy(manifest, address)) this.#definers.set(typeName(kind), member);
    if (address.group === "pkg.crossplane.io" && installsPackage(address)) this.#providers.push(member);
    const secret = secretMadeFor(manifest, address);
    if (secret && !this.#byKey.has(identityKey(secret))) this.#byKey.set(identityKey(secret), member);
  }

  #linkTo(member: Member): void {
    const { object, address, manifest, pod } = member;
    this.#add(this.#namespaces.get(address.namespace), member, "namespace");
    if (!isBuiltInGroup(address.group)) this.#linkKind(member);
    if (manifest === object.manifest) {
      for (const key of object.dependsOn) this.#add(this.#byKey.get(key), member, "edge");
      const reads = object.form === "residual" ? residualReads(manifest) : [];
      for (const read of reads) this.#add(this.#find(read), member, "need");
    }
    for (const { target, key } of member.references) {
      const found = this.#byKey.get(key) ?? this.#find(target);
      this.#add(found, member, isKind(target, CLAIM) ? claimUse(member) : "need");
      if (found && CALLERS.has(address.kind)) this.#linkServers(found, member);
      if (pod && isConfiguration(target)) this.#linkConfiguration(target, found, member);
      if (pod && isKind(target, ACCOUNT)) {
        for (const binding of this.#bindings.get(key) ?? []) this.#add(binding, member, "likely");
      }
    }
    if (!pod) return;
    const claims = address.kind === "StatefulSet" ? claimsOfStatefulSet(manifest, address) : [];
    for (const claim of claims) this.#add(this.#find(claim), member, claimUse(member));
    this.#linkCalls(member);
  }

  #linkKind(member: Member): void {
    const { object, address } = member;
    const definer = this.#definers.get(typeName(address));
    if (definer) {
      const isPlainCrd = isKind(definer.object.address, CRD);
      this.#add(definer, member, isPlainCrd ? "crd" : "controller");
      return;
    }
    if (installsPackage(address)) return;
    const installers = this.#edgesOf(object).filter((before) => installsPackage(before.address));
    const providers = comesFromProvider(address) ? this.#providers : [];
    for (const installer of [...installers, ...providers]) this.#add(installer, member, "controller");
  }

  #linkCalls(caller: Member): void {
    for (const { name, namespace = caller.address.namespace } of caller.hosts) {
      const service = this.#find({ ...SERVICE, namespace, name });
      this.#add(service, caller, "call");
      if (service) this.#linkServers(service, caller);
      else this.#guess(this.#makers.find({ namespace, name }), caller);
    }
    for (const before of this.#edgesOf(caller.object)) {
      // An address often reaches a pod through its configuration.
      for (const service of isConfiguration(before.address) ? this.#edgesOf(before.object) : [before]) {
        if (!isKind(service.address, SERVICE)) continue;
        this.#add(service, caller, "call");
        this.#linkServers(service, caller);
      }
    }
  }

  /** A pod may need whatever makes its ConfigMap or Secret, and the Services whose addresses are in it. */
  #linkConfiguration(target: Identity, configuration: Member | undefined, user: Member): void {
    if (!configuration) {
      this.#guess(this.#makers.find(target), user);
      return;
    }
    const hosts = hostsConfiguredIn(configuration.manifest);
    if (hosts.length > MOST_CONFIGURED_HOSTS) return;
    for (const { name, namespace = user.address.namespace } of hosts) {
      const service = this.#find({ ...SERVICE, namespace, name });
      const needed = service
        ? [service, ...this.#serversOf(service)]
        : this.#makers.find({ namespace, name });
      this.#guess(needed, user);
    }
  }

  /** A guess never goes against the order that a component states. */
  #guess(candidates: readonly Member[], user: Member): void {
    for (const candidate of candidates) {
      if (!this.#follows(candidate, user)) this.#add(candidate, user, "likely");
    }
  }

  #follows(later: Member, earlier: Member): boolean {
    const reached = new Set([later.object]);
    for (const object of reached) {
      for (const before of this.#edgesOf(object)) reached.add(before.object);
    }
    return reached.has(earlier.object);
  }

  #linkServers(service: Member, caller: Member): void {
    for (const server of this.#serversOf(service)) this.#add(server, caller, "likely");
  }

  #serversOf({ address, manifest }: Member): Member[] {
    this.#servers ??= indexServers(this.#members);
    return this.#servers.select(address.namespace, mapAt(manifest, "spec", "selector") ?? EMPTY_MAP);
  }

  #edgesOf(object: RenderedObject): Member[] {
    return object.dependsOn.map((key) => this.#byKey.get(key)).filter((member) => member !== undefined);
  }

  /** A plain manifest may name no namespace, while a component beside it uses `default`. */
  #find(target: Identity): Member | undefined {
    const found = this.#byKey.get(identityKey(target));
    return found ?? this.#byKey.get(identityKey({ ...target, namespace: target.namespace ? "" : "default" }));
  }

  #add(before: Member | undefined, after: Member, reason: Reason): void {
    if (!before || before.position === after.position) return;
    this.links.push({ before: before.position, after: after.position, reason });
  }
}

function isConfiguration(object: Identity): boolean {
  return isKind(object, CONFIG_MAP) || isKind(object, SECRET);
}

function claimUse({ pod, manifest }: Member): Reason {
  return pod && startsAtOnce(manifest) ? "mount" : "need";
}

/** A Job may carry its application's labels, but nobody waits for it to answer. */
function indexServers(members: readonly Member[]): PodIndex<Member> {
  const servers = new PodIndex<Member>();
  for (const member of members) {
    const { address, pod } = member;
    if (pod && address.group !== "batch") servers.add(address.namespace, pod.labels, member);
  }
  return servers;
}
