import { afterAll, beforeAll, expect, it } from "vitest";
import { KUBE_PROGRAMS, type Kube, startKube } from "../support/kube.ts";
import { describeWith } from "../support/needs.ts";
import {
  app,
  binding,
  claim,
  configMap,
  crd,
  environmentOf,
  job,
  object,
  podTemplate,
  secret,
  service,
  workload,
} from "./support.ts";

/** An object, and the edits to try on it: each maps paths to new values, or to undefined to remove the field. */
type Family = [name: string, object: object, ...edits: Record<string, unknown>[]];

const SELECTOR_EDITS = [
  { "spec.selector.matchLabels.app": "other", "spec.template.metadata.labels.app": "other" },
  { "spec.template.metadata.labels.more": "yes" },
  { "spec.selector.matchExpressions": [] },
];
const CLAIM_TEMPLATE = { metadata: { name: "data" }, spec: claim("data").spec };
const CLAIM_TEMPLATE_SIZE = "spec.volumeClaimTemplates.0.spec.resources.requests.storage";
const IMAGE = "spec.template.spec.containers.0.image";
const CRD_VERSION = crd("Thing").spec.versions[0];
const FIXED_REGION = {
  type: "object",
  properties: {
    spec: {
      type: "object",
      properties: {
        region: { type: "string", "x-kubernetes-validations": [{ rule: "self == oldSelf" }] },
        size: { type: "string" },
      },
    },
  },
};

const FAMILIES: Family[] = [
  ["Deployment", workload("Deployment", "a"), ...SELECTOR_EDITS, { [IMAGE]: "b:2" }],
  ["DaemonSet", workload("DaemonSet", "a"), ...SELECTOR_EDITS],
  ["ReplicaSet", workload("ReplicaSet", "a"), ...SELECTOR_EDITS],
  [
    "StatefulSet",
    workload("StatefulSet", "a", { serviceName: "a", volumeClaimTemplates: [CLAIM_TEMPLATE] }),
    ...SELECTOR_EDITS,
    { "spec.serviceName": "b" },
    { "spec.podManagementPolicy": "Parallel" },
    { "spec.podManagementPolicy": "OrderedReady" },
    { [CLAIM_TEMPLATE_SIZE]: "3Gi" },
    { [CLAIM_TEMPLATE_SIZE]: "2048Mi" },
    { "spec.volumeClaimTemplates.0.metadata.labels": { a: "b" } },
    { "spec.volumeClaimTemplates.0.spec.volumeMode": "Filesystem" },
    { "spec.replicas": 3, [IMAGE]: "b:2" },
  ],
  [
    "Job",
    job("a", { completions: 2 }),
    { [IMAGE]: "b:2" },
    { "spec.template.metadata.annotations": { a: "b" } },
    { "spec.template.spec.dnsPolicy": "ClusterFirst" },
    { "spec.completionMode": "Indexed" },
    { "spec.completionMode": "NonIndexed" },
    { "spec.completions": 3 },
    {
      "spec.podFailurePolicy": {
        rules: [{ action: "Ignore", onPodConditions: [{ type: "DisruptionTarget", status: "True" }] }],
      },
    },
    { "metadata.annotations": { a: "b" }, "spec.parallelism": 2, "spec.backoffLimit": 1 },
  ],
  [
    "indexed Job",
    job("indexed", { completionMode: "Indexed", completions: 2, parallelism: 2 }),
    { "spec.completions": 3, "spec.parallelism": 3 },
    { "spec.completions": 3 },
  ],
  [
    "suspended Job",
    job("suspended", { suspend: true }),
    { "spec.template.spec.nodeSelector": { a: "b" } },
    { [IMAGE]: "b:2" },
  ],
  [
    "CronJob",
    object("batch/v1", "CronJob", "a", {
      spec: { schedule: "0 0 * * *", jobTemplate: { spec: job("a").spec } },
    }),
    { "spec.jobTemplate.spec.template.spec.containers.0.image": "b:2" },
  ],
  [
    "Pod",
    object("v1", "Pod", "a", podTemplate("a")),
    { "spec.containers.0.image": "b:2" },
    { "spec.containers.0.args": ["x"] },
    { "spec.restartPolicy": "Never" },
    { "spec.restartPolicy": "Always" },
    { "spec.activeDeadlineSeconds": 5 },
    { "spec.terminationGracePeriodSeconds": 5 },
    { "metadata.labels.more": "yes" },
  ],
  [
    "claim",
    claim("a", { storageClassName: "fast", volumeName: "one" }),
    { "spec.storageClassName": "slow" },
    { "spec.storageClassName": undefined },
    { "spec.accessModes": ["ReadWriteMany"] },
    { "spec.volumeMode": "Block" },
    { "spec.volumeMode": "Filesystem" },
    { "spec.volumeName": "two" },
    { "spec.selector": { matchLabels: { a: "b" } } },
    { "spec.resources.requests.storage": "1Gi" },
    { "spec.resources.requests.storage": "2048Mi" },
  ],
  [
    "volume",
    object("v1", "PersistentVolume", "a", {
      spec: {
        capacity: { storage: "1Gi" },
        accessModes: ["ReadWriteOnce"],
        nfs: { server: "a", path: "/a" },
      },
    }),
    { "spec.nfs.path": "/b" },
    { "spec.volumeMode": "Block" },
    { "spec.capacity.storage": "2Gi", "spec.persistentVolumeReclaimPolicy": "Delete" },
  ],
  [
    "StorageClass",
    object("storage.k8s.io/v1", "StorageClass", "a", { provisioner: "a.example/a" }),
    { provisioner: "a.example/b" },
    { parameters: { a: "b" } },
    { reclaimPolicy: "Retain" },
    { reclaimPolicy: "Delete" },
    { volumeBindingMode: "WaitForFirstConsumer" },
    { allowVolumeExpansion: true },
  ],
  [
    "Service",
    service("a"),
    { "spec.clusterIP": "None" },
    { "spec.selector": { app: "b" } },
    { "spec.type": "LoadBalancer", "spec.loadBalancerClass": "a.example/a" },
  ],
  [
    "fixed Service",
    service("fixed", { clusterIP: "10.96.0.50" }),
    { "spec.clusterIP": "10.96.0.51" },
    { "spec.clusterIP": undefined },
  ],
  [
    "LoadBalancer",
    service("balanced", { type: "LoadBalancer", loadBalancerClass: "a.example/a" }),
    { "spec.loadBalancerClass": "a.example/b" },
    { "spec.type": "ClusterIP", "spec.loadBalancerClass": undefined },
  ],
  [
    "RoleBinding",
    binding("RoleBinding", "a", "view", "ann"),
    { "roleRef.name": "edit" },
    { "subjects.0.name": "bo" },
  ],
  ["ClusterRoleBinding", binding("ClusterRoleBinding", "a", "view", "ann"), { "roleRef.name": "edit" }],
  [
    "Secret",
    secret("a", { a: "1" }),
    { type: "example.com/other" },
    { type: "Opaque" },
    { "stringData.a": "2" },
    { immutable: true },
  ],
  [
    "immutable Secret",
    secret("frozen", { a: "1" }, { immutable: true }),
    { "stringData.a": "2" },
    { "metadata.labels": { a: "b" } },
  ],
  [
    "immutable ConfigMap",
    configMap("frozen", { a: "1" }, { immutable: true }),
    { "data.a": "2" },
    { immutable: false },
  ],
  [
    "CRD",
    crd("Thing"),
    { "spec.scope": "Cluster" },
    { "spec.names.kind": "Other" },
    { "spec.versions.0.name": "v2" },
    {
      "spec.versions": [
        { ...CRD_VERSION, storage: false },
        { ...CRD_VERSION, name: "v2" },
      ],
    },
  ],
  [
    "custom resource",
    object("example.com/v1", "Store", "a", { spec: { region: "eu", size: "s" } }),
    { "spec.region": "us" },
    { "spec.size": "m" },
  ],
  [
    "PriorityClass",
    object("scheduling.k8s.io/v1", "PriorityClass", "a", { value: 1 }),
    { value: 2 },
    { preemptionPolicy: "Never" },
    { preemptionPolicy: "PreemptLowerPriority", description: "b" },
  ],
  [
    "IngressClass",
    object("networking.k8s.io/v1", "IngressClass", "a", { spec: { controller: "a.example/a" } }),
    { "spec.controller": "a.example/b" },
  ],
  ["RuntimeClass", object("node.k8s.io/v1", "RuntimeClass", "a", { handler: "a" }), { handler: "b" }],
  [
    "ResourceQuota",
    object("v1", "ResourceQuota", "a", { spec: { hard: { pods: "9" }, scopes: ["BestEffort"] } }),
    { "spec.scopes": ["NotBestEffort"] },
    { "spec.hard.pods": "8" },
  ],
  [
    "PodDisruptionBudget",
    object("policy/v1", "PodDisruptionBudget", "a", {
      spec: { minAvailable: 1, selector: { matchLabels: { a: "b" } } },
    }),
    { "spec.selector.matchLabels.a": "c" },
  ],
];

function edited(original: object, edit: Record<string, unknown>) {
  const copy = structuredClone(original);
  for (const [path, value] of Object.entries(edit)) {
    const steps = path.split(".");
    steps.slice(0, -1).reduce((parent, step) => parent[step], copy)[steps.at(-1)] = value;
  }
  return JSON.parse(JSON.stringify(copy));
}

describeWith(KUBE_PROGRAMS, "hazards about immutable fields", () => {
  const store = crd("Store", {}, FIXED_REGION);
  let kube: Kube;
  beforeAll(async () => {
    kube = await startKube();
    await kube.ensureNamespace("default");
    await kube.installCrds([store]);
  });
  afterAll(() => kube?.stop());

  it.each(FAMILIES)("agree with the API server on a %s", async (_, original, ...edits) => {
    if (original.kind === "CustomResourceDefinition") await kube.installCrds([original]);
    else await kube.store(original);

    for (const edit of edits) {
      const changed = edited(original, edit);
      const reply = await kube.dryRun(changed);
      const { hazards } = await environmentOf(app(store, original), app(store, changed));
      const isFlagged = hazards.some(({ code }) => code === "immutable-field");
      expect.soft(isFlagged, `${JSON.stringify(edit)}: ${reply.message || "accepted"}`).toBe(!reply.ok);
    }
  });
});
