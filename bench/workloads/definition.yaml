apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata:
  name: webapp
spec:
  schema:
    apiVersion: v1alpha1
    group: bench.example.com
    kind: WebApp
    spec:
      image: string | required=true
      host: string | required=true
      port: integer | default=8080 minimum=1 maximum=65535
      minReplicas: integer | default=1 minimum=1
      maxReplicas: integer | default=10 minimum=1
      logLevel: string | default=info enum="debug,info,warn"
  resources:
    - id: settings
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: ${schema.metadata.name}-settings
          labels:
            app: ${schema.metadata.name}
        data:
          LOG_LEVEL: ${schema.spec.logLevel}
          PORT: ${string(schema.spec.port)}
          PUBLIC_URL: https://${schema.spec.host}

    - id: deployment
      readyWhen:
        - ${deployment.status.availableReplicas >= 1}
      template:
        apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: ${schema.metadata.name}-web
          labels:
            app: ${schema.metadata.name}
        spec:
          selector:
            matchLabels:
              app: ${schema.metadata.name}
          template:
            metadata:
              labels:
                app: ${schema.metadata.name}
            spec:
              containers:
                - name: web
                  image: ${schema.spec.image}
                  envFrom:
                    - configMapRef:
                        name: ${settings.metadata.name}
                  ports:
                    - name: http
                      containerPort: ${schema.spec.port}
                  readinessProbe:
                    httpGet: { path: /healthz, port: http }
                  resources:
                    requests: { cpu: 100m, memory: 128Mi }
                    limits: { memory: 256Mi }

    - id: service
      template:
        apiVersion: v1
        kind: Service
        metadata:
          name: ${schema.metadata.name}-web
          labels:
            app: ${schema.metadata.name}
        spec:
          selector: ${deployment.spec.selector.matchLabels}
          ports:
            - { name: http, port: 80, targetPort: http }

    - id: ingress
      template:
        apiVersion: networking.k8s.io/v1
        kind: Ingress
        metadata:
          name: ${schema.metadata.name}-web
          labels:
            app: ${schema.metadata.name}
        spec:
          rules:
            - host: ${schema.spec.host}
              http:
                paths:
                  - path: /
                    pathType: Prefix
                    backend:
                      service:
                        name: ${service.metadata.name}
                        port: { name: http }

    - id: autoscaler
      template:
        apiVersion: autoscaling/v2
        kind: HorizontalPodAutoscaler
        metadata:
          name: ${schema.metadata.name}-web
          labels:
            app: ${schema.metadata.name}
        spec:
          scaleTargetRef:
            apiVersion: apps/v1
            kind: Deployment
            name: ${deployment.metadata.name}
          minReplicas: ${schema.spec.minReplicas}
          maxReplicas: ${schema.spec.maxReplicas}
          metrics:
            - type: Resource
              resource:
                name: cpu
                target: { type: Utilization, averageUtilization: 80 }
