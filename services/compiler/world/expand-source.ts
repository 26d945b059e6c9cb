import type { Expansion, Patch, Product, Undecided, World } from "../dialects/dialect.ts";
import { withoutClusterState } from "../load/exports.ts";
import { readSteering } from "../load/steering.ts";
import { Diagnostics } from "../model/diagnostic.ts";
import { type Address, describeIdentity, identityKey } from "../model/identity.ts";
import { placeOf, withFieldOrigin } from "../model/origin.ts";
import { getIn, mapAt, setIn } from "../model/path.ts";
import type { Producer } from "../model/publication.ts";
import type { Readiness } from "../model/render.ts";
import { addressOf, placeIn, type Resource } from "../model/resource.ts";
import { fillPlaceholders, type LivePolicy } from "../model/settings.ts";
import type { Place } from "../model/source.ts";
import type { Inventory } from "./inventory.ts";
import { inCluster, locate } from "./keys.ts";
import { isDefinition, type LinkedDialect } from "./library.ts";
import { NodeGroups } from "./node-groups.ts";
import {
  type Draft,
  emptyOutcome,
  type NodeGroup,
  type Outcome,
  type PatchDraft,
  type Source,
} from "./outcome.ts";
import { withPatches } from "./patches.ts";
import { Reader } from "./reader.ts";
import { readRefField } from "./ref-values.ts";
import type { Setting } from "./setting.ts";

/** What an object takes over from the components above it. */
interface Lineage extends Producer {
  readonly depth: number;
  readonly live: LivePolicy;
  readonly root?: Address;
  readonly serviceAccount?: string;
  readonly group?: NodeGroup;
  readonly undecided?: Undecided;
  readonly readyWhen?: Readiness;
}

/** Sets a source's values and expands it, and whatever it produces in turn, against one round's inventory. */
export function expandSource(source: Source, setting: Setting, inventory: Inventory): Outcome {
  return new SourceExpansion(source, setting, inventory).run();
}

class SourceExpansion {
  readonly #source: Source;
  readonly #setting: Setting;
  readonly #outcome = emptyOutcome();
  readonly #diagnostics = new Diagnostics(this.#outcome.diagnostics);
  readonly #reader: Reader;
  readonly #namespace: string | undefined;
  #isOverLimit = false;

  constructor(source: Source, setting: Setting, inventory: Inventory) {
    const { namespace, name: env } = setting.input.environment;
    this.#source = source;
    this.#setting = setting;
    this.#reader = new Reader(setting.library, setting.observed, inventory, this.#outcome);
    this.#namespace = namespace && fillPlaceholders(namespace, { env, name: source.app });
  }

  run(): Outcome {
    const { object, encryptedFile } = this.#source;
    const lineage = { depth: 0, live: this.#setting.input.environment.live };
    const { isIncluded } = readSteering(object, this.#setting.environments, new Diagnostics());
    if (!isIncluded) {
      // A document of another environment still declares its fields.
      const declared = this.#setting.values.forApp(this.#source.app).declaredBy(object);
      for (const field of declared) this.#outcome.fields.add(field);
      readSteering(object, this.#setting.environments, this.#diagnostics);
    } else if (encryptedFile) {
      readSteering(object, this.#setting.environments, this.#diagnostics);
      this.#emit({ ...this.#draft(object, lineage), form: "encrypted", encryptedFile });
    } else {
      this.#take(this.#withNamespace(this.#withValues(object)), lineage);
    }
    return this.#outcome;
  }

  #take(written: Resource, inherited: Lineage): void {
    const { library, environments } = this.#setting;
    const { object, isIncluded, isExpanded, live } = readSteering(written, environments, this.#diagnostics);
    if (!isIncluded) return;
    const lineage = live ? { ...inherited, live } : inherited;
    const draft = this.#draft(object, lineage);
    const isExpandable = isExpanded && draft.key !== undefined;
    const linked = isExpandable ? library.expanderOf(draft.address, object.value) : undefined;

    if (linked) this.#expand(draft, linked, lineage);
    else if (!isExpanded || !isDefinition(draft.address) || draft.undecided) this.#emit(draft);
    // A definition that is written out was loaded before the first round.
    else if (lineage.depth > 0) this.#outcome.definitions.push(object);
  }

  #expand(draft: Draft, { dialect, expander }: LinkedDialect, lineage: Lineage): void {
    if (!this.#isWithinLimits(draft, lineage)) return;
    const { schemas } = this.#setting.library;
    const ownKey = identityKey(inCluster(draft.address, schemas));
    const id = lineage.component ? `${lineage.component} > ${lineage.node} > ${ownKey}` : ownKey;
    const component = dialect.ignoresPatches
      ? draft
      : withPatches(draft, this.#reader.patchesOn(draft.key), schemas);
    const reads = new Set<string>();
    const expansion = expander.expand(component, this.#world(draft, id, reads, lineage), this.#diagnostics);

    const groups = new NodeGroups(expansion.edges ?? [], lineage.group);
    const published = expansion.published ?? component;
    const { app, address, key, undecided, node, root } = draft;
    this.#outcome.components.push({
      value: published.value,
      origin: published.origin,
      address,
      key,
      undecided,
      form: "consumed",
      stays: expansion.stays ?? false,
      groups,
      rendered: {
        app,
        address: inCluster(address, schemas),
        dialect: dialect.name,
        id,
        component: draft.component,
        node,
        manifest: component.value,
        origin: component.origin,
        reads: [...reads],
        report: expansion.report,
      },
    });
    if (expansion.stays) this.#emit(draft);
    this.#takeProducts(expansion, groups, { ...lineage, depth: lineage.depth + 1, component: id, root });
  }

  #takeProducts(expansion: Expansion, groups: NodeGroups, parent: Lineage): void {
    const serviceAccount = expansion.serviceAccount ?? parent.serviceAccount;
    const lineageOf = ({ node, undecided, readyWhen }: Product, group: NodeGroup): Lineage => ({
      ...parent,
      serviceAccount,
      node,
      group,
      readyWhen,
      undecided: bothUndecided(parent.undecided, undecided),
    });
    for (const product of expansion.products) {
      const group = groups.of(product.node);
      group.yields = true;
      this.#take(product, lineageOf(product, group));
    }
    for (const patch of expansion.patches ?? []) {
      const { object, isIncluded, live } = readSteering(patch, this.#setting.environments, this.#diagnostics);
      const lineage = { ...lineageOf(patch, groups.of(patch.node)), live: live ?? parent.live };
      if (isIncluded)
        this.#outcome.patches.push(this.#patchDraft({ ...patch, value: object.value }, lineage));
    }
  }

  #world(component: Draft, id: string, reads: Set<string>, lineage: Lineage): World {
    const { library, input } = this.#setting;
    const diagnostics = this.#diagnostics;
    const nameOfComponent = (): Place => placeIn(component, ["metadata", "name"]);
    return {
      schemas: library.schemas,
      limits: input.limits,
      component: id,
      namespace: component.address.namespace || this.#namespace || "default",
      circumstances: () => {
        this.#outcome.usesCircumstances = true;
        return input;
      },
      withValues: (object) => this.#withValues(object),
      view: (product) =>
        isPatch(product)
          ? this.#reader.viewPatched(this.#patchDraft(product, lineage))
          : this.#reader.view(product),
      read: (query) => {
        const at = (): Place => (query.origin ? placeOf(query.origin, []) : nameOfComponent());
        const reading = this.#reader.read(query, at, diagnostics, component);
        if (reading.address && identityKey(reading.address) !== component.key)
          reads.add(identityKey(reading.address));
        return reading;
      },
      select: (query) => {
        const readings = this.#reader.select(query, () => placeOf(query.origin, []), diagnostics);
        for (const { address } of Array.isArray(readings) ? readings : []) reads.add(identityKey(address));
        return readings;
      },
    };
  }

  #draft({ value, origin }: Resource, lineage: Lineage): Draft {
    const { address, key } = locate(value, this.#setting.library.schemas);
    const { component, node, live, serviceAccount, group, undecided, readyWhen, root = address } = lineage;
    const { app } = this.#source;
    return {
      value,
      origin,
      address,
      key,
      form: "whole",
      app,
      component,
      node,
      live,
      root,
      serviceAccount,
      group,
      undecided,
      readyWhen,
    };
  }

  #patchDraft(patch: Patch, lineage: Lineage): PatchDraft {
    return { ...this.#draft(patch, lineage), form: "partial", strategy: patch.strategy };
  }

  #emit(draft: Draft): void {
    const isWritten = draft.component === undefined && draft.form === "whole";
    const emitted = isWritten ? { ...draft, value: withoutClusterState(draft, this.#diagnostics) } : draft;
    this.#outcome.drafts.push(emitted);
    for (let group = emitted.group; group; group = group.parent) group.members.push(emitted);
  }

  #withValues(object: Resource): Resource {
    const diagnostics = this.#diagnostics;
    const context = {
      schemas: this.#setting.library.schemas,
      readRef: readRefField.bind(undefined, this.#reader, diagnostics),
    };
    const result = this.#setting.values.forApp(this.#source.app).apply(object, context, diagnostics);
    for (const field of result.declared) this.#outcome.fields.add(field);
    this.#outcome.fieldUses.push(...result.uses);
    return result.object;
  }

  #withNamespace(object: Resource): Resource {
    const path = ["metadata", "namespace"];
    if (!this.#namespace || getIn(object.value, path) || !mapAt(object.value, "metadata")) return object;
    const { apiVersion, kind } = addressOf(object.value);
    if (!this.#setting.library.schemas.isNamespaced(apiVersion, kind)) return object;
    const place = this.#setting.input.environment.namespacePlace ?? placeIn(object, ["metadata"]);
    const setting = { trace: () => ({ type: "generated", place, detail: "the namespace setting" }) as const };
    return {
      value: setIn(object.value, path, this.#namespace),
      origin: withFieldOrigin(object.origin, path, setting),
    };
  }

  #isWithinLimits(component: Draft, { depth }: Lineage): boolean {
    if (this.#isOverLimit) return false;
    const { expansionDepth, objects } = this.#setting.input.limits;
    const isTooDeep = depth >= expansionDepth;
    this.#isOverLimit = isTooDeep || this.#outcome.drafts.length + this.#outcome.components.length > objects;
    if (this.#isOverLimit) {
      const limit = isTooDeep ? `${expansionDepth} levels (expansionDepth)` : `${objects} objects (objects)`;
      this.#diagnostics.error({
        code: "limit-exceeded",
        message: `${describeIdentity(component.root)} produces components that produce others, past the limit of ${limit}.`,
        at: placeIn(component, ["kind"]),
        hint: "Look for a definition that produces an instance of itself with no condition to stop it.",
      });
    }
    return !this.#isOverLimit;
  }
}

function isPatch(product: Product): product is Patch {
  return "strategy" in product;
}

function bothUndecided(outer: Undecided | undefined, inner: Undecided | undefined): Undecided | undefined {
  if (!outer || !inner) return outer ?? inner;
  return {
    includeWhen: [...outer.includeWhen, ...inner.includeWhen],
    forEach: [...outer.forEach, ...inner.forEach],
  };
}
