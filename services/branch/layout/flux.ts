import { groupBy } from "../../base/index.ts";
import type { Memo } from "../../compiler/cache/index.ts";
import { linksBetweenApps, listedHealthChecks, planHealthChecks } from "../../compiler/gitops/index.ts";
import type { Render } from "../../compiler/index.ts";
import { findDependencies, holdsSopsFile } from "../../compiler/kubernetes/index.ts";
import {
  branchFollowerName,
  type EnvironmentSettings,
  FLUX_FOLDER,
  isPreview,
  KUSTOMIZATION_FILE,
  kustomizationName,
  mapFromPlain,
  type RenderedObject,
} from "../../compiler/model/index.ts";
import { writeYaml } from "../../compiler/yaml/index.ts";

export const FLUX_NAMESPACE = "flux-system";
export const FLUX_KUSTOMIZATION = { apiVersion: "kustomize.toolkit.fluxcd.io/v1", kind: "Kustomization" };
export const FLUX_TIMING = { interval: "10m", retryInterval: "1m", timeout: "5m" };
/** The Secret in Flux's namespace that holds the keys to SOPS files. */
export const SOPS_SECRET = "sops-keys";

/** By default, removing or renaming a Kustomization deletes all that it applied. Only a preview wants that. */
export function deletionPolicy(environment: EnvironmentSettings): string {
  return isPreview(environment) ? "Delete" : "Orphan";
}

/** With this list Flux reads our files and no others. */
export function writeKustomization(files: readonly string[]): string {
  const resources = [...new Set(files)].sort();
  return writeYaml(
    mapFromPlain({ apiVersion: "kustomize.config.k8s.io/v1beta1", kind: "Kustomization", resources }),
  );
}

/** The files of `_flux/`: one Kustomization for each app, outside the folders that they apply. */
export function fluxFiles(render: Render, memo: Memo): Map<string, string> {
  const dependencies = findDependencies(render.objects, memo);
  const { at } = dependencies;
  const { kept } = linksBetweenApps(dependencies, render.dependsOn);
  const links = groupBy(kept, ({ after }) => at(after).app);
  const objects = memo.groupByApp(render.objects);
  const listed = listedHealthChecks(dependencies, kept, render.dependsOn);

  const files = new Map<string, string>();
  for (const app of render.apps) {
    const inferred = links.get(app)?.map(({ before }) => at(before).app) ?? [];
    const earlierApps = new Set([...inferred, ...(render.dependsOn.get(app) ?? [])]);
    const manifest = appKustomization(
      render.environment,
      app,
      objects.get(app) ?? [],
      earlierApps,
      listed.get(app),
    );
    files.set(fluxFileName(app), writeYaml(mapFromPlain(manifest)));
  }
  files.set(KUSTOMIZATION_FILE, writeKustomization([...files.keys()]));
  return new Map([...files].map(([name, text]) => [`${FLUX_FOLDER}/${name}`, text]));
}

/** The suffix keeps an app named `kustomization` or `Chart` from becoming a special file. */
function fluxFileName(app: string): string {
  return `${app}.flux.yaml`;
}

export function fluxFileOf(app: string): string {
  return `${FLUX_FOLDER}/${fluxFileName(app)}`;
}

function appKustomization(
  environment: EnvironmentSettings,
  app: string,
  objects: readonly RenderedObject[],
  earlierApps: ReadonlySet<string>,
  awaited: readonly RenderedObject[] | undefined,
): object {
  const dependsOn = [...earlierApps]
    .sort()
    .map((earlier) => ({ name: kustomizationName(environment, earlier) }));
  const { checks } = planHealthChecks(objects);
  const isEncrypted = objects.some(({ form, manifest }) => form === "encrypted" || holdsSopsFile(manifest));
  return {
    ...FLUX_KUSTOMIZATION,
    metadata: { name: kustomizationName(environment, app), namespace: FLUX_NAMESPACE },
    spec: {
      ...FLUX_TIMING,
      sourceRef: { kind: "GitRepository", name: branchFollowerName(environment) },
      path: `./${app}`,
      prune: true,
      deletionPolicy: deletionPolicy(environment),
      ...(awaited ? { healthChecks: awaited.map(healthCheckOf) } : { wait: true }),
      dependsOn: dependsOn.length > 0 ? dependsOn : undefined,
      healthCheckExprs: checks.length > 0 ? checks : undefined,
      decryption: isEncrypted ? { provider: "sops", secretRef: { name: SOPS_SECRET } } : undefined,
    },
  };
}

function healthCheckOf({ address: { apiVersion, kind, namespace, name } }: RenderedObject): object {
  return { apiVersion, kind, name, namespace: namespace || undefined };
}
