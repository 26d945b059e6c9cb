# Plain manifests work as they are. The Secret "postgres" is made outside git.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: postgres
  annotations:
    field.knot8.io/memory: /spec/template/spec/containers/~{"name":"postgres"}/resources/requests/memory
    field.knot8.io/storage: /spec/volumeClaimTemplates/0/spec/resources/requests/storage
spec:
  serviceName: postgres
  selector:
    matchLabels: { app: postgres }
  template:
    metadata:
      labels: { app: postgres }
    spec:
      containers:
        - name: postgres
          image: postgres:17.2
          env:
            - { name: POSTGRES_DB, value: orders }
            - { name: PGDATA, value: /data/postgres }
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: { name: postgres, key: password }
          ports:
            - { name: sql, containerPort: 5432 }
          resources:
            requests: { cpu: 250m, memory: 512Mi }
          volumeMounts:
            - { name: data, mountPath: /data }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 5Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: postgres
spec:
  clusterIP: None
  selector: { app: postgres }
  ports:
    - { name: sql, port: 5432 }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: postgres
spec:
  podSelector:
    matchLabels: { app: postgres }
  ingress:
    - from:
        - podSelector: {}
      ports:
        - port: sql
