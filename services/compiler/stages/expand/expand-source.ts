import { Diagnostics } from "../../diagnostics/index.ts";
import type { Expansion } from "../../dialects/dialect.ts";
import { isDefinition } from "../../dialects/list.ts";
import {
  type ControlAnnotations,
  inCluster,
  readControlAnnotations,
  withoutClusterState,
} from "../../kubernetes/index.ts";
import {
  addressOf,
  containsUnknown,
  describeIdentity,
  isMap,
  metadataOf,
  placeIn,
  type Resource,
  withLentNamespace,
} from "../../model/index.ts";
import type { AppSource } from "../load/index.ts";
import type { Answers } from "./answers.ts";
import { ComponentWorld, withValues } from "./component-world.ts";
import type { AppScope, SourceContext } from "./context.ts";
import { type Draft, type ExpandedSource, emptyExpandedSource, entriesOf } from "./expanded-source.ts";
import type { LinkedDialect } from "./library.ts";
import { draftOf, type Lineage, lineageBelow, lineageOfProduct, lineageUnder } from "./lineage.ts";
import { NodeGroups } from "./node-groups.ts";
import { withPatches } from "./patches.ts";
import { Provenance } from "./provenance.ts";
import { Reader } from "./reader.ts";
import { reportUndecidedRef, withSecretKeysFitted } from "./ref-values.ts";

/** Sets a source's values and expands it, and whatever it produces in turn, against one round's inventory. */
export function expandSource(source: AppSource, scope: AppScope, answers: Answers): ExpandedSource {
  const { result, provenance, reader } = expandOnce(source, scope, answers);
  const recorded = reader.close();
  if (result.components.length > 0) provenance.forget(rerun(source, scope, recorded));
  const entries = entriesOf(result);
  result.hasUnknowns = entries.some(({ undecided, value }) => undecided || containsUnknown(value));
  result.hasOwners = entries.some(({ value }) => metadataOf(value).has("ownerReferences"));
  return result;
}

function rerun(source: AppSource, scope: AppScope, recorded: Answers): () => Provenance {
  return () => expandOnce(source, scope, recorded).provenance;
}

function expandOnce(source: AppSource, appScope: AppScope, answers: Answers): SourceContext {
  const { app, encryptedFile, published } = source;
  const { namespace, namespacePlace, values, scope } = appScope;
  const { live } = scope.environment;
  const result = emptyExpandedSource(app);
  // Spreading `appScope` here would give each context a hidden class of its own, which slows all that reads it.
  const context: SourceContext = {
    namespace,
    namespacePlace,
    values,
    scope,
    result,
    reader: new Reader(scope, answers, result),
    provenance: new Provenance(),
    diagnostics: new Diagnostics(result.diagnostics).forApp(app),
  };
  const lineage = { app, depth: 0, live };

  const controls = controlsOf(source.object, context);
  if (published) {
    const { form, component, node } = published;
    const draft = draftOf({ ...controls, object: source.object }, lineage, scope.library.schemas);
    result.drafts.push({ ...draft, form, component, node });
  } else if (!controls.isIncluded) {
    // A document of another environment still declares its fields.
    const inherited = scope.library.inheritedFields(source.object.value);
    for (const field of values.declaredBy(source.object, inherited)) result.fields.add(field);
  } else if (encryptedFile) {
    // Nothing can be set in it, but its fields count as declared, and a value for one is reported.
    withValues(source.object, context);
    result.drafts.push({
      ...draftOf({ ...controls, object: source.object }, lineage, scope.library.schemas),
      form: "encrypted",
      encryptedFile,
    });
  } else {
    const object = withNamespace(withValues(source.object, context), context);
    // A value may have changed an annotation. A mistake that is found both times is reported only once.
    expandOrEmit(object === source.object ? controls : controlsOf(object, context), lineage, context);
  }
  return context;
}

function controlsOf(object: Resource, { scope, diagnostics }: SourceContext): ControlAnnotations {
  return readControlAnnotations(object, scope.environments, diagnostics);
}

function expandOrEmit(controls: ControlAnnotations, inherited: Lineage, context: SourceContext): void {
  const { object, isIncluded, isExpanded } = controls;
  if (!isIncluded) return;
  const { library } = context.scope;
  const lineage = lineageUnder(controls, inherited);
  const draft = draftOf(controls, lineage, library.schemas);
  const isRef = library.isClosedKind(draft.address);
  if (isRef) reportUndecidedRef(draft, context.diagnostics);
  const isExpandable = (isExpanded || isRef) && draft.key !== undefined;
  const linked = isExpandable ? library.expanderOf(draft.address, object.value) : undefined;

  if (linked) expand(draft, linked, lineage, context);
  else if (!isExpanded || !isDefinition(draft.address) || draft.undecided) emit(draft, context);
  // A definition that is written out was loaded before the first round.
  else if (lineage.depth > 0) context.result.definitions.push(object);
}

function expand(
  draft: Draft,
  { dialect, expander }: LinkedDialect,
  lineage: Lineage,
  context: SourceContext,
): void {
  if (!isWithinLimits(draft, lineage, context)) return;
  const { schemas } = context.scope.library;
  const { app, address, key, undecided, node, readyWhen } = draft;
  const id = lineage.component ? `${lineage.component} > ${node} > ${key}` : `${key}`;
  const component = dialect.ignoresPatches
    ? draft
    : withPatches(draft, context.reader.patchesOn(key), schemas);
  const world = new ComponentWorld(draft, id, context);
  const expansion = expander.expand(component, world, context.diagnostics);

  const { edges = [] } = expansion;
  const groups = new NodeGroups(edges, lineage.group);
  context.result.hasOutsideEdges ||= edges.some(({ after }) => typeof after !== "string");
  const { value, origin } = expansion.published ? withLazyOrigin(expansion.published, context) : component;
  const rendered = {
    app,
    address: inCluster(address, schemas),
    dialect: dialect.name,
    id,
    component: draft.component,
    node,
    manifest: component.value,
    origin: component.origin,
    refsRead: [...world.refs],
    report: expansion.report,
  };
  const stays = expansion.stays ?? false;
  context.result.components.push({
    value,
    origin,
    address,
    key,
    undecided,
    readyWhen,
    form: "consumed",
    stays,
    groups,
    rendered,
  });
  if (stays) emit(draft, context);
  addProducts(expansion, groups, lineageBelow(lineage, draft, id, expansion), context);
}

function addProducts(
  expansion: Expansion,
  groups: NodeGroups,
  shared: Lineage,
  context: SourceContext,
): void {
  for (const product of expansion.products) {
    const group = groups.of(product.node);
    group.yields = true;
    expandOrEmit(
      controlsOf(withLazyOrigin(product, context), context),
      lineageOfProduct(shared, product, group),
      context,
    );
  }
  for (const patch of expansion.patches ?? []) {
    const controls = controlsOf(withLazyOrigin(patch, context), context);
    if (!controls.isIncluded) continue;
    const lineage = lineageUnder(controls, lineageOfProduct(shared, patch, groups.of(patch.node)));
    const { acceptsPatchRisk } = lineage;
    const draft = withSecretKeysFitted(draftOf(controls, lineage, context.scope.library.schemas), context);
    context.result.patches.push({ ...draft, form: "partial", strategy: patch.strategy, acceptsPatchRisk });
  }
}

function withLazyOrigin({ value, origin }: Resource, { provenance }: SourceContext): Resource {
  return { value, origin: provenance.add(origin) };
}

function emit(draft: Draft, context: SourceContext): void {
  const value = draft.component === undefined ? withoutClusterState(draft, context.diagnostics) : draft.value;
  const emitted = withSecretKeysFitted(value === draft.value ? draft : { ...draft, value }, context);
  context.result.drafts.push(emitted);
  for (let group = emitted.group; group; group = group.parent) group.members.push(emitted);
}

function withNamespace(object: Resource, { namespace, namespacePlace, scope }: SourceContext): Resource {
  const metadata = object.value.get("metadata");
  if (!namespace || !isMap(metadata) || metadata.get("namespace")) return object;
  const { apiVersion, kind } = addressOf(object.value);
  if (!scope.library.schemas.isNamespaced(apiVersion, kind)) return object;
  return withLentNamespace(object, namespace, "the namespace setting", namespacePlace);
}

function isWithinLimits(
  component: Draft,
  { depth }: Lineage,
  { scope, result, diagnostics }: SourceContext,
): boolean {
  if (result.isOverLimit) return false;
  const { expansionDepth, objects } = scope.limits;
  const isTooDeep = depth >= expansionDepth;
  if (!isTooDeep && result.drafts.length + result.components.length <= objects) return true;

  result.isOverLimit = true;
  const limit = isTooDeep ? `${expansionDepth} levels (expansionDepth)` : `${objects} objects (objects)`;
  diagnostics.error({
    code: "limit-exceeded",
    message: `${describeIdentity(component.root)} produces components that produce others, past the limit of ${limit}.`,
    at: placeIn(component, ["kind"]),
    hint: "Look for a definition that produces an instance of itself with no condition to stop it.",
  });
  return false;
}
