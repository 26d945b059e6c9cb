import type { Schema } from "../schema.ts";

// Where the API server's own validation differs from the OpenAPI document that it publishes.

/** Fields published as required, whose zero value or default the server accepts all the same. */
export const NOT_REQUIRED: Readonly<Record<string, readonly string[]>> = {
  "apps.v1.ControllerRevision": ["revision"],
  "batch.v1.PodFailurePolicy": ["rules"],
  "batch.v1.PodFailurePolicyOnPodConditionsPattern": ["status"],
  "core.v1.Event": ["involvedObject"],
  "core.v1.HTTPHeader": ["value"],
  "core.v1.ISCSIPersistentVolumeSource": ["lun"],
  "core.v1.ISCSIVolumeSource": ["lun"],
  "core.v1.LimitRangeSpec": ["limits"],
  "core.v1.PreferredSchedulingTerm": ["preference"],
  "core.v1.ScaleIOPersistentVolumeSource": ["secretRef"],
  "core.v1.ScaleIOVolumeSource": ["secretRef"],
  "core.v1.SleepAction": ["seconds"],
  "core.v1.Sysctl": ["value"],
  "apiextensions.v1.CustomResourceDefinitionVersion": ["served", "storage"],
  "discovery.v1.EndpointSlice": ["endpoints"],
  "rbac.v1.RoleRef": ["apiGroup"],
  "scheduling.v1.PriorityClass": ["value"],
  "storage.v1.CSIDriver": ["spec"],
  "storage.v1.CSINode": ["spec"],
  "storage.v1.CSINodeSpec": ["drivers"],
  "storage.v1.TokenRequest": ["audience"],
};

const PORT: Schema = { constraints: { minimum: 1, maximum: 65535 } };
const OPTIONAL_PORT: Schema = { constraints: { minimum: 0, maximum: 65535 } };
const COUNT: Schema = { constraints: { minimum: 0 } };
const DNS_LABEL: Schema = { format: "dns-label" };

/** Checks that the server makes without publishing them. They are laid over the published field. */
export const FIELD_CORRECTIONS: Readonly<Record<string, Readonly<Record<string, Schema>>>> = {
  "apps.v1.DeploymentSpec": { replicas: COUNT },
  "apps.v1.ReplicaSetSpec": { replicas: COUNT },
  "apps.v1.StatefulSetSpec": { replicas: COUNT },
  "batch.v1.JobSpec": { backoffLimit: COUNT, completions: COUNT, parallelism: COUNT },
  "core.v1.Container": { name: DNS_LABEL },
  "core.v1.ContainerPort": { containerPort: PORT, hostPort: OPTIONAL_PORT, name: { format: "port-name" } },
  "core.v1.PodSpec": { containers: { constraints: { minItems: 1 } } },
  "core.v1.ServicePort": { port: PORT, nodePort: OPTIONAL_PORT, name: DNS_LABEL },
  "core.v1.Volume": { name: DNS_LABEL },
  "meta.v1.LabelSelectorRequirement": { operator: { enum: ["In", "NotIn", "Exists", "DoesNotExist"] } },
  "rbac.v1.RoleRef": { kind: { enum: ["Role", "ClusterRole"] } },
  "rbac.v1.Subject": { kind: { enum: ["ServiceAccount", "User", "Group"] } },
};
