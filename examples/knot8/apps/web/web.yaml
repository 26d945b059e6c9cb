apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations:
    field.knot8.io/replicas: /spec/replicas
    field.knot8.io/tag: /spec/template/spec/containers/~{"name":"web"}/image/~(oci)/tag
    field.knot8.io/resources: /spec/template/spec/containers/~{"name":"web"}/resources
    field.knot8.io/environment: /spec/template/spec/containers/~{"name":"web"}/env/~{"name":"ENVIRONMENT"}/value
spec:
  replicas: 1
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      containers:
        - name: web
          image: registry.example.com:5000/shop/web:1.4.0
          env:
            - name: ENVIRONMENT
              value: development
          volumeMounts:
            - { name: settings, mountPath: /etc/web }
      volumes:
        - name: settings
          configMap: { name: web }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  annotations:
    field.knot8.io/domain: /data/web.toml/~(toml)/server/domain
    field.knot8.io/poolSize: /data/web.toml/~(toml)/database/pool
data:
  web.toml: |
    [server]
    domain = "localhost"

    [database]
    pool = 5 # for each pod
