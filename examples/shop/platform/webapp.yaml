# What the platform team offers: one WebApp becomes a Deployment, a Service and all that goes with them.
apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata:
  name: webapp
spec:
  schema:
    apiVersion: v1alpha1
    group: shop.example.com
    kind: WebApp
    spec:
      image: string | required=true
      host: string | required=true
      port: integer | default=8080 minimum=1 maximum=65535
      minReplicas: integer | default=1 minimum=1
      maxReplicas: integer | default=3 minimum=1
      settings: map[string]string | default={}
  resources:
    - id: account
      template:
        apiVersion: v1
        kind: ServiceAccount
        metadata:
          name: ${schema.metadata.name}

    - id: settings
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: ${schema.metadata.name}-settings
        data: ${schema.spec.settings}

    - id: deployment
      readyWhen:
        - ${deployment.status.availableReplicas >= 1}
      template:
        apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: ${schema.metadata.name}
        spec:
          selector:
            matchLabels:
              app: ${schema.metadata.name}
          template:
            metadata:
              labels:
                app: ${schema.metadata.name}
            spec:
              serviceAccountName: ${account.metadata.name}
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

    - id: service
      template:
        apiVersion: v1
        kind: Service
        metadata:
          name: ${schema.metadata.name}
        spec:
          selector: ${deployment.spec.selector.matchLabels}
          ports:
            - { name: http, port: 80, targetPort: http }

    - id: ingress
      template:
        apiVersion: networking.k8s.io/v1
        kind: Ingress
        metadata:
          name: ${schema.metadata.name}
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
          name: ${schema.metadata.name}
        spec:
          scaleTargetRef:
            apiVersion: apps/v1
            kind: Deployment
            name: ${deployment.metadata.name}
          minReplicas: ${schema.spec.minReplicas}
          maxReplicas: ${schema.spec.maxReplicas}

    - id: budget
      includeWhen:
        - ${schema.spec.minReplicas > 1}
      template:
        apiVersion: policy/v1
        kind: PodDisruptionBudget
        metadata:
          name: ${schema.metadata.name}
        spec:
          maxUnavailable: 1
          selector:
            matchLabels: ${deployment.spec.selector.matchLabels}
