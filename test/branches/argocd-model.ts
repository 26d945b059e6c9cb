/**
 * A model of an Argo CD sync, which shares no code with the ordering. Its cluster is the least helpful
 * one: claims bind only for a pod, and only the objects in `provisioned` ever get an address,
 * metrics or a successful run.
 * Gives the objects that a wave would wait on for ever.
 */
export function findDeadlock(manifests, provisioned: Set<string>, waveOf = annotatedWave): string[] {
  const waves = [...new Set(manifests.map(waveOf))].sort((left, right) => left - right);
  const everything = manifests.flatMap((manifest) => [manifest, ...templatesOf(manifest)]);
  const cluster = new Cluster(everything, provisioned);
  for (const wave of waves.slice(0, -1)) {
    const applied = manifests.filter((manifest) => waveOf(manifest) === wave);
    cluster.apply(applied);
    const stuck = applied.filter((manifest) => !cluster.isHealthy(manifest));
    if (stuck.length > 0) return stuck.map(nameOf);
  }
  return [];
}

export function nameOf({ kind, metadata }) {
  return `${kind}/${metadata.name}`;
}

function annotatedWave({ metadata }) {
  return Number(metadata.annotations?.["argocd.argoproj.io/sync-wave"] ?? 0);
}

function templatesOf({ kind, spec }) {
  return kind === "Graph" ? spec.nodes.flatMap(({ template }) => template ?? []) : [];
}

function podOf({ spec }) {
  return spec?.template;
}

class Cluster {
  #live = new Map();
  #everything;
  #provisioned;

  constructor(everything, provisioned) {
    this.#everything = everything;
    this.#provisioned = provisioned;
  }

  apply(manifests) {
    for (const manifest of manifests) this.#live.set(nameOf(manifest), manifest);
    // kro acts on a Graph once all that it reads exists.
    for (let size = 0; size !== this.#live.size; ) {
      size = this.#live.size;
      for (const graph of [...this.#live.values()].filter(({ kind }) => kind === "Graph")) {
        if (graph.spec.nodes.some(({ ref }) => ref && !this.#live.has(nameOf(ref)))) continue;
        for (const template of templatesOf(graph)) this.#live.set(nameOf(template), template);
      }
    }
  }

  isHealthy(manifest) {
    const { kind, metadata, spec } = manifest;
    const needsLuck =
      ["Ingress", "HorizontalPodAutoscaler", "CronJob"].includes(kind) || spec?.type === "LoadBalancer";
    if (needsLuck) return this.#provisioned.has(nameOf(manifest));
    if (kind === "PersistentVolumeClaim") {
      return [...this.#live.values()].some((user) => namesIn(user).includes(`${kind}/${metadata.name}`));
    }
    return !podOf(manifest) || this.#isRunning(manifest, new Set());
  }

  #isRunning(workload, assumed: Set<string>) {
    if (assumed.has(nameOf(workload))) return true;
    assumed.add(nameOf(workload));
    if (!this.#live.has(nameOf(workload)) || !namesIn(workload).every((name) => this.#live.has(name)))
      return false;
    return servicesCalledBy(workload).every((name) => {
      const { selector } = this.#live.get(name).spec;
      const servers = this.#everything.filter((other) => podOf(other)?.metadata.labels.app === selector.app);
      return servers.every((server) => this.#isRunning(server, assumed));
    });
  }
}

function servicesCalledBy(workload) {
  return (podOf(workload).spec.containers[0].env ?? []).map(
    ({ value }) => `Service/${new URL(value).hostname}`,
  );
}

/** All that a workload's pods cannot start without. */
function namesIn(workload) {
  const pod = podOf(workload)?.spec;
  if (!pod) return [];
  return [
    ...pod.volumes.map(
      ({ name, configMap }) => `${configMap ? "ConfigMap" : "PersistentVolumeClaim"}/${name}`,
    ),
    ...pod.containers[0].envFrom.map(({ secretRef }) => `Secret/${secretRef.name}`),
    ...(pod.serviceAccountName ? [`ServiceAccount/${pod.serviceAccountName}`] : []),
    ...(workload.spec.serviceName ? [`Service/${workload.spec.serviceName}`] : []),
    ...servicesCalledBy(workload),
  ];
}
