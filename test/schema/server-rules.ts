const LABELS = { app: "web" };

function object(apiVersion: string, kind: string, spec?: object) {
  return { apiVersion, kind, metadata: { name: "rule" }, spec };
}

function template(container: object = {}, pod: object = {}) {
  const containers = [{ name: "web", image: "web", ...container }];
  return { metadata: { labels: LABELS }, spec: { containers, ...pod } };
}

function workload(kind: string, container: object = {}, pod: object = {}, spec: object = {}) {
  const selector = { matchLabels: LABELS };
  return object("apps/v1", kind, { selector, template: template(container, pod), ...spec });
}

function deployment(container: object = {}, pod: object = {}, spec: object = {}) {
  return workload("Deployment", container, pod, spec);
}

function cronJob(schedule: string, pod: object = { restartPolicy: "Never" }) {
  return object("batch/v1", "CronJob", { schedule, jobTemplate: { spec: { template: template({}, pod) } } });
}

function job(pod: object) {
  return object("batch/v1", "Job", { template: template({}, pod) });
}

function service(spec: object) {
  return object("v1", "Service", spec);
}

function claim(spec: object) {
  return object("v1", "PersistentVolumeClaim", spec);
}

function autoscaler(minReplicas: number) {
  const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };
  return object("autoscaling/v2", "HorizontalPodAutoscaler", { scaleTargetRef, minReplicas, maxReplicas: 2 });
}

function cpu(request: unknown, limit: unknown) {
  return deployment({ resources: { requests: { cpu: request }, limits: { cpu: limit } } });
}

const MOUNT = { volumeMounts: [{ name: "data", mountPath: "/data" }] };
const STORAGE = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
const CLAIMS = { volumeClaimTemplates: [{ metadata: { name: "data" }, spec: STORAGE }] };
const FROM_FIELD = { fieldRef: { fieldPath: "metadata.name" } };

/** Objects that their schema allows: how the API server's refusal is reported, if it refuses, and where. */
export const SERVER_RULES: [finding: string, manifest: object][] = [
  ["warning spec", object("apps/v1", "Deployment")],
  ["warning spec", object("v1", "Service")],
  ["warning spec", object("batch/v1", "CronJob")],
  ["warning spec", object("autoscaling/v2", "HorizontalPodAutoscaler")],
  ["none", object("policy/v1", "PodDisruptionBudget")],
  ["warning spec", deployment({}, {}, { template: { metadata: { labels: LABELS } } })],
  ["warning image", deployment({ image: undefined })],
  ["warning image", workload("DaemonSet", {}, { initContainers: [{ name: "first" }] })],
  ["warning image", workload("StatefulSet", { image: "" })],
  ["warning image", object("v1", "Pod", template({ image: undefined }).spec)],
  ["warning name", deployment(MOUNT, { volumes: [{ name: "date", emptyDir: {} }] })],
  ["warning name", workload("StatefulSet", MOUNT)],
  ["none", workload("StatefulSet", MOUNT, {}, CLAIMS)],
  ["none", deployment(MOUNT, { volumes: [{ name: "data" }] })],
  ["error secret", deployment({}, { volumes: [{ name: "a", emptyDir: {}, secret: { secretName: "a" } }] })],
  ["none", deployment({}, { volumes: [{ name: "a", emptyDir: {}, secret: null }] })],
  ["error valueFrom", deployment({ env: [{ name: "A", value: "a", valueFrom: FROM_FIELD }] })],
  ["none", deployment({ env: [{ name: "A", value: "", valueFrom: FROM_FIELD }] })],
  ["warning livenessProbe", deployment({ livenessProbe: { periodSeconds: 5 } })],
  ["error tcpSocket", deployment({ readinessProbe: { httpGet: { port: 80 }, tcpSocket: { port: 80 } } })],
  ["error port", deployment({ startupProbe: { httpGet: { port: "8080" } } })],
  ["error port", deployment({ startupProbe: { grpc: { port: 70000 } } })],
  ["none", deployment({ startupProbe: { httpGet: { port: "http" } } })],
  ["error cpu", cpu(2, "500m")],
  ["none", cpu(0.5, "500m")],
  ["none", cpu("900u", "100u")],
  ["error restartPolicy", deployment({}, { restartPolicy: "Never" })],
  ["error restartPolicy", workload("StatefulSet", {}, { restartPolicy: "OnFailure" })],
  ["error rollingUpdate", deployment({}, {}, { strategy: { type: "Recreate", rollingUpdate: {} } })],
  ["warning restartPolicy", job({})],
  ["error restartPolicy", job({ restartPolicy: "Always" })],
  ["warning restartPolicy", cronJob("@daily", {})],
  ["error schedule", cronJob("0 0 2 * * *")],
  ["error schedule", cronJob("0 24 * * *")],
  ["error schedule", cronJob("0 0 * * 1-7")],
  ["error schedule", cronJob("TZ=UTC 0 0 * * *")],
  ["none", cronJob("*/90 1-5,20-23/2 ? JAN MON-FRI")],
  ["none", cronJob("@every 1h")],
  ["warning ports", service({ selector: LABELS })],
  ["none", service({ clusterIP: "None" })],
  ["warning externalName", service({ type: "ExternalName" })],
  ["warning name", service({ ports: [{ name: "http", port: 80 }, { port: 443 }] })],
  ["error targetPort", service({ ports: [{ port: 80, targetPort: "8080" }] })],
  ["error targetPort", service({ ports: [{ port: 80, targetPort: 65536 }] })],
  ["none", service({ ports: [{ port: 80, targetPort: 0, nodePort: 0 }] })],
  ["error nodePort", service({ ports: [{ port: 80, nodePort: 30080 }] })],
  ["warning accessModes", claim({ resources: STORAGE.resources })],
  ["warning resources", claim({ accessModes: STORAGE.accessModes })],
  ["warning storage", claim({ ...STORAGE, resources: { requests: {} } })],
  ["error minReplicas", autoscaler(3)],
  ["none", autoscaler(2)],
  [
    "error maxUnavailable",
    object("policy/v1", "PodDisruptionBudget", { minAvailable: 0, maxUnavailable: 1 }),
  ],
];
