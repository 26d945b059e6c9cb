import type {
  Matches,
  ObjectQuery,
  Patch,
  Product,
  ReadinessTest,
  Reading,
  SelectorQuery,
  World,
} from "../../dialects/dialect.ts";
import type { FieldDeclaration } from "../../fields/index.ts";
import { locate, type SchemaCatalog } from "../../kubernetes/index.ts";
import type { Readiness } from "../../model/index.ts";
import {
  type Address,
  groupOf,
  identityKey,
  type Limits,
  type Path,
  type Place,
  placeIn,
  placeOf,
  type Resource,
  Unknown,
} from "../../model/index.ts";
import type { SourceContext } from "./context.ts";
import type { Draft } from "./expanded-source.ts";
import { eachOnceReady, onceReady } from "./once-ready.ts";
import { readRefField } from "./ref-values.ts";

export function withValues(object: Resource, context: SourceContext): Resource {
  const inherited = context.scope.library.inheritedFields(object.value);
  const mayHaveFields = inherited.length > 0 || context.values.mayDeclare(object);
  return mayHaveFields ? setValues(object, inherited, context) : object;
}

function setValues(
  object: Resource,
  inherited: readonly FieldDeclaration[],
  { values, scope, reader, result, diagnostics }: SourceContext,
): Resource {
  const context = {
    schemas: scope.library.schemas,
    readRef: (kind: string, name: string, field: Path, at: Place) =>
      readRefField({ kind, name, field, at }, reader, diagnostics),
  };
  const applied = values.apply(object, context, diagnostics, inherited);
  for (const field of applied.declared) result.fields.add(field);
  result.fieldUses.push(...applied.uses);
  return applied.object;
}

export class ComponentWorld implements World {
  readonly schemas: SchemaCatalog;
  readonly limits: Limits;
  readonly component: string;
  readonly namespace: string;
  /** The identity keys of the Refs that the component read. */
  readonly refs = new Set<string>();
  readonly #draft: Draft;
  readonly #context: SourceContext;

  constructor(draft: Draft, id: string, context: SourceContext) {
    this.schemas = context.scope.library.schemas;
    this.limits = context.scope.limits;
    this.component = id;
    this.namespace = draft.address.namespace || context.namespace || "default";
    this.#draft = draft;
    this.#context = context;
  }

  externalState(): ReturnType<World["externalState"]> {
    return this.#context.reader.externalState();
  }

  withValues(object: Resource): Resource {
    return withValues(object, this.#context);
  }

  view(product: Product): Reading {
    const { reader } = this.#context;
    if (!isPatch(product)) return reader.view(product);
    const { value, origin, strategy } = product;
    const patch = {
      ...this.#draft,
      ...locate(value, this.schemas),
      value,
      origin,
      strategy,
      undecided: undefined,
    };
    return reader.viewPatched({ ...patch, form: "partial" });
  }

  read(query: ObjectQuery): Reading {
    const at = (): Place =>
      query.origin ? placeOf(query.origin, []) : placeIn(this.#draft, ["metadata", "name"]);
    const reading = this.#context.reader.read(query, at, this.#context.diagnostics, this.#draft);
    if (reading.address && this.#isRef(reading.address)) this.#noteRef(reading.address);
    return reading;
  }

  renders(object: Address): boolean {
    return this.#context.reader.renders(object);
  }

  select(query: SelectorQuery): Matches | Unknown {
    const { reader, diagnostics } = this.#context;
    const matches = reader.select(query, () => placeOf(query.origin, []), diagnostics);
    if (matches instanceof Unknown || !this.#isRef({ group: groupOf(query.apiVersion) })) return matches;
    for (const address of matches.addresses) this.#noteRef(address);
    return matches;
  }

  onceReady(object: Reading["value"], test: Readiness | ReadinessTest): Reading["value"] {
    return onceReady(object, typeof test === "function" ? test : this.#testOf(test));
  }

  eachOnceReady(objects: Unknown, test: Readiness): Unknown {
    return eachOnceReady(objects, this.#testOf(test));
  }

  #testOf(readiness: Readiness): ReadinessTest {
    return this.#context.scope.library.readinessTests.of(readiness);
  }

  #isRef(kind: Pick<Address, "group">): boolean {
    return this.#context.scope.library.isClosedKind(kind);
  }

  #noteRef(ref: Address): void {
    const key = identityKey(ref);
    if (key !== this.#draft.key) this.refs.add(key);
  }
}

function isPatch(product: Product): product is Patch {
  return "strategy" in product;
}
