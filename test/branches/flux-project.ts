import { yaml } from "../support/files.ts";

/** Three apps with most of what a Kustomization can express: an edge between apps, readiness and a SOPS file. */
export const FLUX_PROJECT = {
  "preapply.yaml": yaml`
    version: 1
    apps: [apps/*]
    namespace: shop
    ordering: flux
    environments: { prod: {} }
    previews: { from: prod }
  `,
  "apps/empty/README.md": "Nothing yet.\n",
  "apps/platform/all.yaml": yaml`
    { apiVersion: v1, kind: Namespace, metadata: { name: shop } }
    ---
    { apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: { name: "system:Chart.yaml" } }
    ---
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: { name: spare }
    spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: { name: kustomization }
    data: { script: "echo \${HOME} $$ \${a.b}", enabled: "on", version: "1.10", marker: "+argocd:skip-file-rendering" }
  `,
  "apps/web/graph.yaml": yaml`
    apiVersion: kro.run/v1alpha1
    kind: Graph
    metadata: { name: web }
    spec:
      nodes:
        - id: account
          template: { apiVersion: v1, kind: ServiceAccount, metadata: { name: web } }
        - id: server
          readyWhen: ["\${server.status.availableReplicas > 0}"]
          template:
            apiVersion: apps/v1
            kind: Deployment
            metadata: { name: web }
            spec:
              selector: { matchLabels: { app: web } }
              template:
                metadata: { labels: { app: web } }
                spec:
                  serviceAccountName: \${account.metadata.name}
                  containers: [{ name: web, image: example/web:1, envFrom: [{ secretRef: { name: db } }] }]
        - id: front
          template:
            apiVersion: v1
            kind: Service
            metadata: { name: web }
            spec: { selector: "\${server.spec.selector.matchLabels}", ports: [{ port: 80 }] }
        - id: queues
          forEach: [{ queue: "\${['mail', 'orders']}" }]
          template: { apiVersion: v1, kind: ConfigMap, metadata: { name: "\${queue}" } }
  `,
  "apps/web/secret.yaml": yaml`
    # Four spaces, as sops writes them.
    apiVersion: v1
    kind: Secret
    metadata:
        name: db
        namespace: shop
    stringData:
        password: ENC[AES256_GCM,data:Zm9v,iv:YmFy,tag:YmF6,type:str]
    sops:
        mac: ENC[AES256_GCM,data:bWFj,iv:YmFy,tag:YmF6,type:str]
        version: 3.9.0
  `,
};
