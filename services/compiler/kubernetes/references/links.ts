import { EMPTY_MAP, type Identity, identityKey, mapAt, typeName } from "../../model/index.ts";
import { ACCOUNT, CLAIM, CONFIG_MAP, CRD, isKind, SECRET, SERVICE } from "../kinds.ts";
import type { AppLookups } from "./app-lookups.ts";
import type { Arrow } from "./arrows.ts";
import { claimsOfStatefulSet, type NativeReference } from "./find-references.ts";
import { findLargeLoops } from "./loops.ts";
import type { AppMembers, Member } from "./members.ts";
import { hostsCalledBy, hostsConfiguredIn, type PodTemplate, startsAtOnce } from "./pods.ts";
import { comesFromProvider, installsPackage, isBuiltInGroup } from "./provided.ts";
import { residualReads } from "./residual.ts";

/**
 * Why the object `before` comes before the object `after`.
 * - `edge`: their component states that order.
 * - `namespace`: `before` is the Namespace of `after`.
 * - `crd`: `before` is the CRD of the kind of `after`.
 * - `controller`: a controller creates that CRD from `before`.
 * - `need`: `after` names `before`, and is not healthy without it.
 * - `mount`: `before` is a claim that the pods of `after` mount as soon as they are applied.
 * - `call`: `before` is a Service whose address `after` has.
 * - `likely`: `after` probably needs `before`, which is behind a Service that it calls, grants it a role, or
 *   makes an operator create something that it names.
 */
export type LinkReason = "edge" | "namespace" | "crd" | "controller" | "need" | "mount" | "call" | "likely";

export interface DependencyLink extends Arrow {
  readonly reason: LinkReason;
}

/** A link to an object of one app. Each position counts within its own app. */
export interface AppLink extends DependencyLink {
  /** The app of `before`. */
  readonly from: AppMembers;
}

/** What each of an app's objects comes after. Links may repeat and form cycles. */
export function findLinks(app: AppMembers, lookups: AppLookups): AppLink[] {
  const linker = new Linker(lookups, findLargeLoops(app.members));
  for (const member of app.members) linker.linkTo(member);
  return linker.links;
}

/** The API server calls the Services that these name. */
const CALLERS = new Set(["APIService", "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"]);

/**
 * Configuration with more addresses than this is a directory of services. It says little about what one pod
 * needs, and would link every pod to every other.
 */
const MOST_CONFIGURED_HOSTS = 12;

const NO_EDGES: readonly Member[] = [];

class Linker {
  readonly links: AppLink[] = [];
  readonly #lookups: AppLookups;
  readonly #namespaces = new Map<string, readonly Member[]>();
  readonly #loops: ReadonlyMap<Member, readonly number[]>;
  /** By `dependsOn`, which the objects of one node share if it has several. */
  readonly #edges = new Map<readonly string[], readonly Member[]>();
  readonly #installers = new Map<readonly Member[], readonly Member[]>();

  constructor(lookups: AppLookups, loops: ReadonlyMap<Member, readonly number[]>) {
    this.#lookups = lookups;
    this.#loops = loops;
  }

  linkTo(member: Member): void {
    const { object, address, manifest, pod } = member;
    this.#add(this.#namespace(address.namespace), member, "namespace");
    if (!isBuiltInGroup(address.group)) this.#linkKind(member);
    if (manifest === object.manifest) {
      for (const before of this.#edgesToLink(member)) this.#addFromEdge(before, member, "edge");
      if (object.form === "residual") {
        for (const read of residualReads(manifest)) this.#add(this.#find(read), member, "need");
      }
    }
    for (const reference of member.references) this.#linkReference(reference, member);
    if (!pod) return;
    if (address.kind === "StatefulSet") {
      for (const claim of claimsOfStatefulSet(manifest, address)) {
        this.#add(this.#find(claim), member, claimUse(member));
      }
    }
    this.#linkCalls(member, pod);
  }

  #linkReference({ target, key }: NativeReference, member: Member): void {
    const found = this.#find(target, key);
    this.#add(found, member, isKind(target, CLAIM) ? claimUse(member) : "need");
    if (found && CALLERS.has(member.address.kind)) this.#linkBackends(found, member);
    if (!member.pod) return;
    if (isConfiguration(target)) this.#linkConfiguration(target, found, member);
    if (isKind(target, ACCOUNT)) this.#linkBindings(key, member);
  }

  #linkBindings(accountKey: string, user: Member): void {
    const bindings = this.#lookups.ask((index) => index.bindingsOf(accountKey));
    for (const binding of bindings) this.#add(binding, user, "likely");
  }

  #linkKind(member: Member): void {
    const { address } = member;
    const [definer] = this.#lookups.ask((index) => index.definer(typeName(address)));
    if (definer) {
      const isPlainCrd = isKind(definer.object.address, CRD);
      this.#add(definer, member, isPlainCrd ? "crd" : "controller");
      return;
    }
    if (installsPackage(address)) return;
    const installers = this.#installersBefore(member);
    const providers = comesFromProvider(address) ? this.#lookups.ask((index) => index.providers) : [];
    for (const installer of [...installers, ...providers]) this.#add(installer, member, "controller");
  }

  #linkCalls(caller: Member, pod: PodTemplate): void {
    for (const { name, namespace = caller.address.namespace } of hostsCalledBy(pod)) {
      const service = this.#find({ ...SERVICE, namespace, name });
      this.#add(service, caller, "call");
      if (service) this.#linkBackends(service, caller);
      else this.#addLikely(this.#likelyOwnersOf({ namespace, name }), caller);
    }
    for (const before of this.#edgesToLink(caller)) {
      // An address often reaches a pod through its configuration.
      for (const service of isConfiguration(before.address) ? this.#edgesOf(before) : [before]) {
        if (!isKind(service.address, SERVICE)) continue;
        this.#addFromEdge(service, caller, "call");
        for (const backend of this.#backendsOf(service)) this.#addFromEdge(backend, caller, "likely");
      }
    }
  }

  /** A pod may need whatever makes its ConfigMap or Secret, and the Services whose addresses are in it. */
  #linkConfiguration(target: Identity, configuration: Member | undefined, user: Member): void {
    if (!configuration) {
      this.#addLikely(this.#likelyOwnersOf(target), user);
      return;
    }
    configuration.hosts ??= hostsConfiguredIn(configuration.manifest);
    const { hosts } = configuration;
    if (hosts.length > MOST_CONFIGURED_HOSTS) return;
    for (const { name, namespace = user.address.namespace } of hosts) {
      const service = this.#find({ ...SERVICE, namespace, name });
      const needed = service
        ? [service, ...this.#backendsOf(service)]
        : this.#likelyOwnersOf({ namespace, name });
      this.#addLikely(needed, user);
    }
  }

  /** Adds `likely` links, except any that would contradict the order that a component states. */
  #addLikely(candidates: readonly Member[], user: Member): void {
    for (const candidate of candidates) {
      if (!this.#follows(candidate, user)) this.#add(candidate, user, "likely");
    }
  }

  #follows(later: Member, earlier: Member): boolean {
    const reached = new Set([later]);
    for (const member of reached) {
      if (member.object === earlier.object) return true;
      for (const before of this.#edgesOf(member)) reached.add(before);
    }
    return false;
  }

  #linkBackends(service: Member, caller: Member): void {
    for (const backend of this.#backendsOf(service)) this.#add(backend, caller, "likely");
  }

  #backendsOf({ address, manifest }: Member): readonly Member[] {
    const selector = mapAt(manifest, "spec", "selector") ?? EMPTY_MAP;
    return this.#lookups.ask((index) => index.backends(address.namespace, selector));
  }

  #likelyOwnersOf(object: Pick<Identity, "namespace" | "name">): readonly Member[] {
    return this.#lookups.ask((index) => index.likelyOwnersOf(object));
  }

  #namespace(name: string): Member | undefined {
    let found = this.#namespaces.get(name);
    if (!found) {
      found = this.#lookups.ask((index) => index.namespace(name));
      this.#namespaces.set(name, found);
    }
    return found[0];
  }

  /** The members that a component puts before this one. */
  #edgesOf({ object: { dependsOn } }: Member): readonly Member[] {
    if (dependsOn.length === 0) return NO_EDGES;
    let edges = this.#edges.get(dependsOn);
    if (!edges) {
      edges = dependsOn.map((key) => this.#lookups.named(key)).filter((found) => found !== undefined);
      if (dependsOn.length > 1) this.#edges.set(dependsOn, edges);
    }
    return edges;
  }

  #installersBefore(member: Member): readonly Member[] {
    const edges = this.#edgesOf(member);
    const installers = this.#installers.get(edges) ?? edges.filter(({ address }) => installsPackage(address));
    this.#installers.set(edges, installers);
    return installers;
  }

  /** In a large loop, the first member is linked for all. */
  #edgesToLink(member: Member): readonly Member[] {
    const loop = this.#loops.get(member);
    return loop && loop[0] !== member.position ? NO_EDGES : this.#edgesOf(member);
  }

  #addFromEdge(before: Member, after: Member, reason: LinkReason): void {
    const afterEach = this.#loops.get(after);
    if (!afterEach) this.#add(before, after, reason);
    else
      this.links.push({
        from: before.app,
        before: before.position,
        after: after.position,
        afterEach,
        reason,
      });
  }

  /** A plain manifest may name no namespace, while a component beside it uses `default`. */
  #find(target: Identity, key = identityKey(target)): Member | undefined {
    return (
      this.#lookups.named(key) ??
      this.#lookups.named(identityKey({ ...target, namespace: target.namespace ? "" : "default" }))
    );
  }

  #add(before: Member | undefined, after: Member, reason: LinkReason): void {
    if (!before || before.object === after.object) return;
    this.links.push({
      from: before.app,
      before: before.position,
      after: after.position,
      afterEach: undefined,
      reason,
    });
  }
}

function isConfiguration(object: Identity): boolean {
  return isKind(object, CONFIG_MAP) || isKind(object, SECRET);
}

function claimUse({ pod, manifest }: Member): LinkReason {
  return pod && startsAtOnce(manifest) ? "mount" : "need";
}
