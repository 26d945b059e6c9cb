apiVersion: koreo.dev/v1beta1
kind: Workflow
metadata:
  name: webapp
spec:
  crdRef: { apiGroup: bench.example.com, version: v1alpha1, kind: WebApp }
  steps:
    - label: settings
      ref: { kind: ResourceFunction, name: settings }
      inputs:
        metadata: =parent.metadata
        spec: =parent.spec
    - label: deployment
      ref: { kind: ResourceFunction, name: deployment }
      inputs:
        metadata: =parent.metadata
        spec: =parent.spec
        settings: =steps.settings
    - label: service
      ref: { kind: ResourceFunction, name: service }
      inputs:
        metadata: =parent.metadata
        deployment: =steps.deployment
    - label: ingress
      ref: { kind: ResourceFunction, name: ingress }
      inputs:
        metadata: =parent.metadata
        spec: =parent.spec
        service: =steps.service
    - label: autoscaler
      ref: { kind: ResourceFunction, name: autoscaler }
      inputs:
        metadata: =parent.metadata
        spec: =parent.spec
        deployment: =steps.deployment
---
apiVersion: koreo.dev/v1beta1
kind: ResourceFunction
metadata:
  name: settings
spec:
  apiConfig:
    apiVersion: v1
    kind: ConfigMap
    name: =inputs.metadata.name + "-settings"
    namespace: =inputs.metadata.namespace
  resource:
    metadata:
      labels:
        app: =inputs.metadata.name
    data:
      LOG_LEVEL: =inputs.spec.logLevel
      PORT: =string(inputs.spec.port)
      PUBLIC_URL: ="https://" + inputs.spec.host
  return:
    name: =resource.metadata.name
---
apiVersion: koreo.dev/v1beta1
kind: ResourceFunction
metadata:
  name: deployment
spec:
  apiConfig:
    apiVersion: apps/v1
    kind: Deployment
    name: =inputs.metadata.name + "-web"
    namespace: =inputs.metadata.namespace
  resource:
    metadata:
      labels:
        app: =inputs.metadata.name
    spec:
      selector:
        matchLabels:
          app: =inputs.metadata.name
      template:
        metadata:
          labels:
            app: =inputs.metadata.name
        spec:
          containers:
            - name: web
              image: =inputs.spec.image
              envFrom:
                - configMapRef:
                    name: =inputs.settings.name
              ports:
                - name: http
                  containerPort: =inputs.spec.port
              readinessProbe:
                httpGet: { path: /healthz, port: http }
              resources:
                requests: { cpu: 100m, memory: 128Mi }
                limits: { memory: 256Mi }
  return:
    name: =resource.metadata.name
    selector: =resource.spec.selector.matchLabels
---
apiVersion: koreo.dev/v1beta1
kind: ResourceFunction
metadata:
  name: service
spec:
  apiConfig:
    apiVersion: v1
    kind: Service
    name: =inputs.metadata.name + "-web"
    namespace: =inputs.metadata.namespace
  resource:
    metadata:
      labels:
        app: =inputs.metadata.name
    spec:
      selector: =inputs.deployment.selector
      ports:
        - { name: http, port: 80, targetPort: http }
  return:
    name: =resource.metadata.name
---
apiVersion: koreo.dev/v1beta1
kind: ResourceFunction
metadata:
  name: ingress
spec:
  apiConfig:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    name: =inputs.metadata.name + "-web"
    namespace: =inputs.metadata.namespace
  resource:
    metadata:
      labels:
        app: =inputs.metadata.name
    spec:
      rules:
        - host: =inputs.spec.host
          http:
            paths:
              - path: /
                pathType: Prefix
                backend:
                  service:
                    name: =inputs.service.name
                    port: { name: http }
---
apiVersion: koreo.dev/v1beta1
kind: ResourceFunction
metadata:
  name: autoscaler
spec:
  apiConfig:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    name: =inputs.metadata.name + "-web"
    namespace: =inputs.metadata.namespace
  resource:
    metadata:
      labels:
        app: =inputs.metadata.name
    spec:
      scaleTargetRef:
        apiVersion: apps/v1
        kind: Deployment
        name: =inputs.deployment.name
      minReplicas: =inputs.spec.minReplicas
      maxReplicas: =inputs.spec.maxReplicas
      metrics:
        - type: Resource
          resource:
            name: cpu
            target: { type: Utilization, averageUtilization: 80 }
