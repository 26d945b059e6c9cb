apiVersion: v1
kind: Namespace
metadata: { name: shop, labels: { team: web } }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: plain }
data: { app.properties: mode=fast }
binaryData: { logo: aGk= }
---
apiVersion: v1
kind: Secret
metadata: { name: plain }
data: { kept: b2xk, replaced: b2xk }
stringData: { replaced: new, added: grüße }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: plain }
imagePullSecrets: [{ name: registry }]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: plain }
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: 1000M } }
  dataSource: { kind: PersistentVolumeClaim, name: seed }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: classless }
spec:
  storageClassName: ""
  volumeMode: Block
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: 1Gi } }
  dataSourceRef: { apiGroup: example.com, kind: Backup, name: seed }
---
apiVersion: v1
kind: PersistentVolume
metadata: { name: plain }
spec: { capacity: { storage: 1Gi }, accessModes: [ReadWriteOnce], csi: { driver: disk.example.com, volumeHandle: one } }
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: { name: plain }
provisioner: disk.example.com
allowedTopologies: [{ matchLabelExpressions: [{ key: zone, values: [a] }] }]
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: { name: disk.example.com }
spec: { tokenRequests: [{ audience: vault }] }
---
apiVersion: v1
kind: LimitRange
metadata: { name: plain }
spec:
  limits:
    - { type: Container, max: { cpu: 2 }, min: { cpu: 0.1, memory: 1Mi } }
    - { type: Pod, max: { cpu: 4 } }
---
apiVersion: v1
kind: ResourceQuota
metadata: { name: plain }
spec:
  hard: { pods: 1000 }
  scopes: [NotTerminating]
  scopeSelector: { matchExpressions: [{ scopeName: PriorityClass, operator: Exists }] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: "system:Reader" }
rules: [{ apiGroups: [""], resources: [pods], verbs: [get] }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: gathered }
aggregationRule: { clusterRoleSelectors: [{ matchLabels: { gather: "true" } }] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: plain }
roleRef: { kind: Role, name: reader }
subjects: [{ kind: User, name: deployer }, { kind: Group, name: admins }, { kind: ServiceAccount, name: web }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: plain }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view }
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: { name: plain }
value: 10
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: { name: plain }
handler: gvisor
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: { name: plain }
spec: { holderIdentity: web }
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: { name: plain }
webhooks:
  - name: hook.example.com
    sideEffects: None
    admissionReviewVersions: [v1]
    clientConfig: { service: { namespace: hooks, name: hook } }
    matchConditions: [{ name: always, expression: "true" }]
    rules: [{ operations: [CREATE], apiGroups: [example.com], apiVersions: [v1], resources: [widgets] }]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: { name: plain }
webhooks:
  - name: hook.example.com
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    admissionReviewVersions: [v1]
    clientConfig: { service: { namespace: hooks, name: hook } }
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: { name: plain }
spec:
  matchConstraints: { resourceRules: [{ operations: [CREATE], apiGroups: [example.com], apiVersions: [v1], resources: [widgets] }] }
  variables: [{ name: size, expression: "1" }]
  validations: [{ expression: "true" }]
  auditAnnotations: [{ key: seen, valueExpression: "'yes'" }]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: { name: plain }
spec: { policyName: plain, validationActions: [Deny] }
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: { name: v1.metrics.example.com }
spec: { group: metrics.example.com, version: v1, groupPriorityMinimum: 100, versionPriority: 10, service: { namespace: metrics, name: server } }
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: { name: plain }
spec: { type: Limited, limited: { limitResponse: { type: Queue, queuing: {} } } }
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: { name: plain }
spec:
  priorityLevelConfiguration: { name: plain }
  distinguisherMethod: { type: ByUser }
  rules:
    - subjects: [{ kind: Group, group: { name: batch } }]
      resourceRules: [{ verbs: [list], apiGroups: ["*"], resources: [pods], clusterScope: true }]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: samples.example.com }
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Sample, plural: samples }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      additionalPrinterColumns: [{ name: Size, type: integer, jsonPath: .spec.size }]
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-validations: [{ rule: has(self.size) }]
              properties:
                size: { type: integer, minimum: 1, default: 1, enum: [1, 2] }
                tags: { type: array, items: { type: string } }
                notes: { type: object, additionalProperties: { type: string } }
    - { name: v2, served: true, storage: false, schema: { openAPIV3Schema: { type: object } } }
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: { name: gpu }
spec: { selectors: [{ cel: { expression: "true" } }] }
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: { name: plain }
spec:
  spec:
    devices:
      requests:
        - { name: one, exactly: { deviceClassName: gpu } }
        - { name: all, exactly: { deviceClassName: gpu, allocationMode: All } }
        - { name: any, firstAvailable: [{ name: large, deviceClassName: gpu }] }
      config: [{ opaque: { driver: gpu.example.com, parameters: { shared: true } } }]
