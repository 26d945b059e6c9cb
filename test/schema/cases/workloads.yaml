apiVersion: apps/v1
kind: Deployment
metadata:
  name: plain
  labels: { app.kubernetes.io/name: web }
  annotations: { Example.com/Note: any text }
  finalizers: [example.com/keep]
  ownerReferences: [{ apiVersion: v1, kind: ConfigMap, name: owner, uid: "1" }]
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec: { containers: [{ name: web, image: web }] }
status: { conditions: [{ type: Available }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: recreated.v2 }
spec:
  replicas: 0
  strategy: { type: Recreate }
  selector: { matchExpressions: [{ key: app, operator: In, values: [web, api] }] }
  template:
    metadata: { labels: { app: web } }
    spec: { serviceAccount: old, containers: [{ name: web, image: web }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: surging }
spec:
  strategy: { rollingUpdate: { maxSurge: 2 } }
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec: { containers: [{ name: web, image: web }] }
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: { name: plain }
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec: { containers: [{ name: web, image: web }] }
---
apiVersion: v1
kind: ReplicationController
metadata: { name: plain }
spec:
  template:
    metadata: { labels: { app: web } }
    spec: { containers: [{ name: web, image: web }] }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: plain }
spec:
  updateStrategy: { type: RollingUpdate }
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec: { containers: [{ name: web, image: web }] }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: plain }
spec:
  selector: { matchLabels: { app: db } }
  template:
    metadata: { labels: { app: db } }
    spec: { containers: [{ name: db, image: db }] }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1024Mi } } }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: typed }
spec:
  serviceName: db
  podManagementPolicy: Parallel
  updateStrategy: { type: RollingUpdate }
  persistentVolumeClaimRetentionPolicy: { whenScaled: Delete }
  selector: { matchLabels: { app: db } }
  template:
    metadata: { labels: { app: db } }
    spec: { containers: [{ name: db, image: db }] }
---
apiVersion: batch/v1
kind: Job
metadata: { name: plain }
spec:
  template:
    spec: { restartPolicy: Never, containers: [{ name: task, image: task }] }
---
apiVersion: batch/v1
kind: Job
metadata: { name: parallel }
spec:
  parallelism: 3
  template:
    metadata: { labels: { app: task } }
    spec: { restartPolicy: Never, containers: [{ name: task, image: task }] }
---
apiVersion: batch/v1
kind: Job
metadata: { name: indexed, labels: { team: data } }
spec:
  completions: 4
  completionMode: Indexed
  backoffLimitPerIndex: 1
  manualSelector: true
  selector: { matchLabels: { app: task } }
  successPolicy: { rules: [{ succeededCount: 1 }] }
  podFailurePolicy:
    rules:
      - { action: FailJob, onExitCodes: { operator: In, values: [2] } }
      - { action: Ignore, onPodConditions: [{ type: DisruptionTarget }] }
  template:
    metadata: { labels: { app: task } }
    spec: { restartPolicy: Never, containers: [{ name: task, image: task }] }
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: plain }
spec:
  schedule: "@daily"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        spec: { restartPolicy: Never, containers: [{ name: task, image: task }] }
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: { name: old }
spec: { maxReplicas: 3, scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web } }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: plain }
spec: { maxReplicas: 3, scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web } }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: tuned }
spec:
  maxReplicas: 3
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web }
  behavior: { scaleDown: { policies: [{ type: Pods, value: 1, periodSeconds: 60 }] } }
  metrics:
    - { type: Resource, resource: { name: memory, target: { type: AverageValue, averageValue: 0.5Gi } } }
    - { type: ContainerResource, containerResource: { name: cpu, container: web, target: { type: Utilization, averageUtilization: 50 } } }
    - { type: Pods, pods: { metric: { name: requests }, target: { type: AverageValue, averageValue: 1000 } } }
    - { type: External, external: { metric: { name: queue }, target: { type: Value, value: 5 } } }
    - type: Object
      object: { describedObject: { apiVersion: v1, kind: Service, name: web }, metric: { name: hits }, target: { type: Value, value: 5 } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: plain }
spec: { minAvailable: 50%, unhealthyPodEvictionPolicy: AlwaysAllow, selector: { matchLabels: { app: web } } }
