apiVersion: v1
kind: ConfigMap
metadata:
  name: $(name)-settings
  annotations:
    field.knot8.io/$(name)-logLevel: /data/LOG_LEVEL
  labels:
    app: $(name)
data:
  LOG_LEVEL: info
  PORT: "$(port)"
  PUBLIC_URL: https://$(host)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: $(name)-web
  annotations:
    field.knot8.io/$(name)-image: /spec/template/spec/containers/~{"name":"web"}/image
  labels:
    app: $(name)
spec:
  selector:
    matchLabels:
      app: $(name)
  template:
    metadata:
      labels:
        app: $(name)
    spec:
      containers:
        - name: web
          image: image
          envFrom:
            - configMapRef:
                name: $(name)-settings
          ports:
            - name: http
              containerPort: $(port)
          readinessProbe:
            httpGet: { path: /healthz, port: http }
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 256Mi }
---
apiVersion: v1
kind: Service
metadata:
  name: $(name)-web
  labels:
    app: $(name)
spec:
  selector:
    app: $(name)
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: $(name)-web
  labels:
    app: $(name)
spec:
  rules:
    - host: $(host)
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: $(name)-web
                port: { name: http }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: $(name)-web
  annotations:
    field.knot8.io/$(name)-minReplicas: /spec/minReplicas
  labels:
    app: $(name)
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: $(name)-web
  minReplicas: 1
  maxReplicas: $(maxReplicas)
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 80 }
