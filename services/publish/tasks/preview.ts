import { filterPreview, layOutFolders, planUpdate, previewEnvironment } from "../../branch/index.ts";
import { Diagnostics, hasErrors } from "../../compiler/diagnostics/index.ts";
import { reportDiagnostics } from "../../compiler/index.ts";
import { renderEnvironment, underPolicy } from "../../project/index.ts";
import type { RenderPair } from "../../review/index.ts";
import { filesAt, publicationAt } from "./deploy-branch.ts";
import type { PreviewRequest, StagedPreview } from "./tasks.ts";
import { refuseUnsignedFiles } from "./unsigned-files.ts";
import type { Workspace } from "./workspace.ts";

/** What the next commit of a pull request's preview branch changes. `real` holds every real environment. */
export async function stagePreview(
  workspace: Workspace,
  { pullRequest, base, merged, parent, isParentUntrusted, previewed, compared }: PreviewRequest,
  real: readonly RenderPair[],
  now: Date,
): Promise<StagedPreview | undefined> {
  workspace.cache.keepPreviews([pullRequest, ...previewed]);
  const { settings: policy } = await workspace.project(base);
  const { settings: project } = await workspace.project(merged);
  // The base decides whether there is a preview, of which environment and in which namespace.
  if (!policy?.previews || !project) return undefined;
  // Its values and apps are the change's own, like the sources that they name.
  const previews = { ...policy.previews, set: project.previews?.set, apps: project.previews?.apps };
  const proposed = previewEnvironment({ ...project, previews }, pullRequest);
  if (!proposed) return undefined;
  // The cluster knows the preview by the name that was bootstrapped.
  const named = { ...proposed, project: policy.environments[0]?.project };
  const environment = underPolicy(named, previewEnvironment(policy, pullRequest));

  const diagnostics = new Diagnostics();
  const previous = await publicationAt(workspace, parent, diagnostics);
  if (parent && isParentUntrusted) await refuseUnsignedFiles(workspace, { parent }, previous, diagnostics);
  if (hasErrors(diagnostics.all)) return { diagnostics: reportDiagnostics(diagnostics.all, []) };
  const sources = workspace.sourcesOf(project, environment, merged, "untrusted");
  const from = compared.environments.find(({ name }) => name === environment.name);
  const liveValues = await workspace.liveValues(from?.head?.liveValues);
  const whole = await renderEnvironment({ ...sources, liveValues, previous, now, isPublished: true });
  if (hasErrors(whole.diagnostics)) return { diagnostics: whole.diagnostics };

  const holders = real.flatMap((pair) => [pair.base, pair.head, pair.previous]);
  const realObjects = holders.flatMap((holder) => holder?.objects.map(({ address }) => address) ?? []);
  const realManifests = real.flatMap(({ base, head }) => [
    ...(base?.objects ?? []),
    ...(head?.objects ?? []),
  ]);
  const { render, leftOut } = filterPreview(whole, realObjects, realManifests, previous);
  const files = layOutFolders(render, previous, workspace.memo);
  const existing = await filesAt(workspace, parent);
  const changes = planUpdate({ existing, previous, next: files, adopt: false }, diagnostics, workspace.memo);
  return {
    changes,
    environment: environment.name,
    diagnostics: reportDiagnostics(diagnostics.all, []),
    summary: {
      branch: environment.branch,
      namespace: environment.namespace ?? "",
      leftOut: leftOut.map(({ address: { apiVersion, kind, namespace, name }, message }) => ({
        object: { apiVersion, kind, namespace, name },
        reason: message,
      })),
    },
  };
}
