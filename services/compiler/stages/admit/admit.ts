import { groupBy, lazy } from "../../../base/index.ts";
import {
  AdmissionPolicies,
  Cluster,
  checkLevelLabels,
  hasLevelLabels,
  isPolicyOrBinding,
  PodSecurity,
} from "../../admission/index.ts";
import { Memo } from "../../cache/index.ts";
import { type Diagnostic, Diagnostics } from "../../diagnostics/index.ts";
import { controllerOf } from "../../gitops/index.ts";
import type { CompileInput } from "../../input.ts";
import { type SchemaCatalog, withCrdsAmong } from "../../kubernetes/index.ts";
import { addressOf, type ClusterObject, type FollowedObject, identityKey } from "../../model/index.ts";
import type { Render } from "../../render.ts";
import { Findings } from "./findings.ts";
import { readStated, unusedAmong } from "./stated.ts";
import { type Subject, Subjects } from "./subjects.ts";

type Applying = Pick<Render, "objects" | "withheld" | "recorded" | "schemas">;

/** All that goes to one cluster. */
interface Destination {
  readonly recorded: readonly ClusterObject[];
  readonly objects: readonly ClusterObject[];
  readonly schemas: SchemaCatalog;
  /** Whether one of those objects is a policy, a binding or a Namespace with a Pod Security level. */
  readonly hasRules: boolean;
  hasUnfollowed(): boolean;
  subjects(): readonly Subject[];
}

/**
 * Reports what the cluster's admission policies and Pod Security would refuse of a render. Gives false, after one
 * look at each object's kind, if the cluster is known to have neither.
 */
export function admitRendered(
  applying: Applying,
  input: CompileInput,
  memo: Memo,
  diagnostics: Diagnostics,
): boolean {
  const { objects, withheld, recorded, schemas } = applying;
  const subjects = (): Subject[] => new Subjects(input, objects, schemas).ofRender(withheld);
  const hasUnfollowed = (): boolean => objects.some(({ address }) => controllerOf(address));
  const hasRules = memo.filter(objects, decidesAdmission).length > 0;
  return admitTo({ recorded, objects, schemas, hasRules, hasUnfollowed, subjects }, input, memo, diagnostics);
}

/**
 * The same once the render has been followed. It judges the render's own objects again, since the policies,
 * parameters and Namespaces that decide about them may be among what is followed.
 */
export function admitFollowed(render: Render, input: CompileInput, diagnostics: Diagnostics): void {
  const { objects, followed, unfollowed, withheld, recorded } = render;
  const memo = new Memo();
  const schemas = withCrdsAmong(followed, render.schemas);
  const all = lazy(() => new Subjects(input, objects, schemas));

  const byCluster = new Map<string, readonly FollowedObject[]>([
    ["", []],
    ...groupBy(followed, ({ cluster }) => cluster),
  ]);
  for (const [cluster, delivered] of byCluster) {
    const isOwn = cluster === "";
    const applied = [...delivered, ...(isOwn ? objects : [])];
    const destination = {
      recorded: [...(isOwn ? recorded : []), ...namespacesMadeFor(delivered, render)],
      objects: applied,
      schemas,
      hasRules: applied.some(decidesAdmission),
      hasUnfollowed: () => unfollowed.length > 0,
      subjects: () => [...all().ofFollowed(delivered), ...(isOwn ? all().ofRender(withheld) : [])],
    };
    admitTo(destination, input, memo, diagnostics);
  }
}

/** The Namespaces that a controller makes for these objects. Others may label them too, so they are known in part. */
function namespacesMadeFor(
  delivered: readonly FollowedObject[],
  { objects, followed }: Render,
): ClusterObject[] {
  const deliverers = new Set(delivered.map(({ deliveredBy }) => identityKey(deliveredBy[0])));
  return [...objects, ...followed].flatMap(({ address, manifest, origin }) => {
    const made = controllerOf(address)?.madeNamespace?.({ value: manifest, origin });
    if (!made || !deliverers.has(identityKey(address))) return [];
    return { address: addressOf(made.value), manifest: made.value, origin: made.origin, form: "partial" };
  });
}

function decidesAdmission(object: ClusterObject): boolean {
  return isPolicyOrBinding(object.address) || hasLevelLabels(object);
}

function admitTo(
  destination: Destination,
  input: CompileInput,
  memo: Memo,
  diagnostics: Diagnostics,
): boolean {
  const { recorded, schemas } = destination;
  const { policies: own = [], base, limits } = input;
  const ofBase = base === "itself" ? undefined : base?.policies;
  const hasRules = own.length > 0 || ofBase || destination.hasRules || recorded.some(hasLevelLabels);
  if (!hasRules) return false;

  const subjects = destination.subjects();
  const run = (stated: readonly ClusterObject[]): Outcome =>
    judgeAll(destination, subjects, stated, input, memo);
  const { problems, refusals } = run(readStated(own, schemas, limits, memo, diagnostics));
  diagnostics.addAll([...problems, ...refusals]);
  // The base's own mistakes are left out, since this may be the change that mends them.
  if (ofBase) {
    const underBase = run(readStated(ofBase, schemas, limits, memo, new Diagnostics()));
    diagnostics.addAll(onlyUnderBase(underBase.refusals, refusals));
  }
  return true;
}

interface Outcome {
  /** In the policies and the labels themselves. */
  readonly problems: readonly Diagnostic[];
  readonly refusals: readonly Diagnostic[];
}

function judgeAll(
  { recorded, schemas, hasUnfollowed }: Destination,
  subjects: readonly Subject[],
  stated: readonly ClusterObject[],
  { environment, limits }: CompileInput,
  memo: Memo,
): Outcome {
  const rendered = subjects.filter(({ isInCluster }) => isInCluster);
  const cluster = new Cluster(
    { recorded, rendered, stated, hasUnfollowed: hasUnfollowed() },
    withCrdsAmong(stated, schemas),
  );
  const deciding = rendered.filter(decidesAdmission);
  const policies = new AdmissionPolicies([...deciding, ...stated], cluster, limits, memo);
  const podSecurity = new PodSecurity(cluster, environment.kubernetes);

  const problems = new Findings(environment, memo);
  const problemsOf = (object: ClusterObject): readonly Diagnostic[] =>
    hasLevelLabels(object) ? checkLevelLabels(object) : (policies.problems.get(object) ?? []);
  for (const subject of deciding) {
    for (const problem of problemsOf(subject)) problems.addProblem(problem, subject);
  }

  const refusals = new Findings(environment, memo);
  for (const subject of subjects) {
    for (const verdict of policies.judge(subject)) refusals.addVerdict(verdict, subject);
    for (const violation of podSecurity.judge(subject)) refusals.addPodViolation(violation, subject);
  }
  const ofStated = [...stated.flatMap(problemsOf), ...unusedAmong(stated, policies)];
  return { problems: [...problems.all, ...ofStated], refusals: refusals.all };
}

function onlyUnderBase(underBase: readonly Diagnostic[], underHead: readonly Diagnostic[]): Diagnostic[] {
  const keyOf = ({ severity, message, context }: Diagnostic): string =>
    JSON.stringify([severity, message, context]);
  const said = new Set(underHead.map(keyOf));
  const hint =
    "This comes from the base's `policies`, which a pull request cannot loosen for itself. Change them in a pull request of their own first.";
  return underBase
    .filter((diagnostic) => !said.has(keyOf(diagnostic)))
    .map((diagnostic) => ({ ...diagnostic, hint }));
}
