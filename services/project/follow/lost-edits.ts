import { Diagnostics, type ReportedDiagnostic } from "../../compiler/diagnostics/index.ts";
import { controllerOf } from "../../compiler/gitops/index.ts";
import {
  type CompileInput,
  excluder,
  isSourcePath,
  isWithin,
  type Render,
  reportDiagnostics,
} from "../../compiler/index.ts";
import { readObjects } from "../../compiler/kubernetes/index.ts";
import {
  addressOf,
  describeIdentity,
  formatPath,
  placeIn,
  type Resource,
  resourceOf,
} from "../../compiler/model/index.ts";
import { listWherePossible, readWherePossible } from "../files-read.ts";
import type { RenderRequest } from "../input.ts";
import { deliverersIn, isDeliverer } from "./follow.ts";

/** Only `check` searches the whole project, since listing it takes time. */
const USUAL_FOLDERS = ["clusters", "cluster", "flux", "flux-system", "argocd", "bootstrap"];
/** Saves parsing a file that cannot hold a deliverer. */
const DELIVERER_WORDS = /kustomize\.toolkit\.fluxcd\.io\/v|argoproj\.io\/v/;

/**
 * Warns of each app that is published as its folder has it, while a Flux or Argo CD object of the repository edits
 * that folder's objects. A cluster that moves to the deploy branch would lose those edits without a word.
 */
export async function findLostEdits(
  render: Render,
  input: CompileInput,
  request: RenderRequest,
): Promise<ReportedDiagnostic[]> {
  const { publish, isStandalone } = render.environment;
  if (!publish || isStandalone) return [];
  const rendered = [...deliverersIn(render, request), ...render.followed.filter(isDeliverer)].map(resourceOf);
  const outside = await objectsOutside(render, input, request);

  const diagnostics = Diagnostics.under(render.environment);
  for (const object of [...rendered, ...outside]) {
    const address = addressOf(object.value);
    for (const { folder, path } of controllerOf(address)?.editedFolders?.(object) ?? []) {
      for (const app of input.apps.filter((each) => isWithin(each.folder, folder))) {
        diagnostics.warning({
          code: "edits-lost",
          message: `${describeIdentity(address)} changes the objects of the app "${app.name}" with ${formatPath(path)}, but they are published without that.`,
          at: placeIn(object, path, "key"),
          hint: "List this object's folder under `apps` in place of that app, and set `follow: flatten`. If it is out of use, `exclude` its file.",
        });
      }
    }
  }
  return reportDiagnostics(diagnostics.all, outside);
}

/** The objects in those files that may hold a deliverer of this environment, and that the render did not read. */
async function objectsOutside(
  { environment, filesRead }: Render,
  { environmentNames, limits }: CompileInput,
  { tree, findsStrayDefinitions }: RenderRequest,
): Promise<Resource[]> {
  const listings = (findsStrayDefinitions ? [""] : USUAL_FOLDERS).map((folder) =>
    listWherePossible(tree, folder),
  );
  const entries = (await Promise.all(listings))
    .flat()
    .filter(({ type, path }) => type === "file" && isSourcePath(path));
  if (entries.length === 0) return [];

  const [read, isExcluded] = [new Set(filesRead), excluder(environment)];
  const isOfOtherEnvironment = (path: string): boolean => {
    const named = path.split(/[/.]/).filter((part) => environmentNames.includes(part));
    return named.length > 0 && !named.includes(environment.name);
  };
  const paths = entries
    .map(({ path }) => path)
    .filter((path) => !read.has(path) && !isExcluded(path) && !isOfOtherEnvironment(path));
  return [...(await readWherePossible(tree, paths))]
    .filter(([, bytes]) => DELIVERER_WORDS.test(new TextDecoder().decode(bytes)))
    .flatMap(([path, bytes]) => readObjects({ path, bytes }, limits).objects);
}
