apiVersion: kro.run/v1alpha1
kind: Graph
metadata:
  name: web-apps
spec:
  nodes:
    - id: settings
      forEach:
        - site: ${input.instances}
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: ${site.name}-settings
          namespace: ${site.namespace}
          labels:
            app: ${site.name}
        data:
          LOG_LEVEL: ${site.logLevel}
          PORT: ${string(site.port)}
          PUBLIC_URL: https://${site.host}

    - id: deployment
      forEach:
        - site: ${input.instances}
      template:
        apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: ${site.name}-web
          namespace: ${site.namespace}
          labels:
            app: ${site.name}
        spec:
          selector:
            matchLabels:
              app: ${site.name}
          template:
            metadata:
              labels:
                app: ${site.name}
            spec:
              containers:
                - name: web
                  image: ${site.image}
                  envFrom:
                    - configMapRef:
                        name: ${site.name}-settings
                  ports:
                    - name: http
                      containerPort: ${site.port}
                  readinessProbe:
                    httpGet: { path: /healthz, port: http }
                  resources:
                    requests: { cpu: 100m, memory: 128Mi }
                    limits: { memory: 256Mi }

    - id: service
      forEach:
        - site: ${input.instances}
      template:
        apiVersion: v1
        kind: Service
        metadata:
          name: ${site.name}-web
          namespace: ${site.namespace}
          labels:
            app: ${site.name}
        spec:
          selector:
            app: ${site.name}
          ports:
            - { name: http, port: 80, targetPort: http }

    - id: ingress
      forEach:
        - site: ${input.instances}
      template:
        apiVersion: networking.k8s.io/v1
        kind: Ingress
        metadata:
          name: ${site.name}-web
          namespace: ${site.namespace}
          labels:
            app: ${site.name}
        spec:
          rules:
            - host: ${site.host}
              http:
                paths:
                  - path: /
                    pathType: Prefix
                    backend:
                      service:
                        name: ${site.name}-web
                        port: { name: http }

    - id: autoscaler
      forEach:
        - site: ${input.instances}
      template:
        apiVersion: autoscaling/v2
        kind: HorizontalPodAutoscaler
        metadata:
          name: ${site.name}-web
          namespace: ${site.namespace}
          labels:
            app: ${site.name}
        spec:
          scaleTargetRef:
            apiVersion: apps/v1
            kind: Deployment
            name: ${site.name}-web
          minReplicas: ${site.minReplicas}
          maxReplicas: ${site.maxReplicas}
          metrics:
            - type: Resource
              resource:
                name: cpu
                target: { type: Utilization, averageUtilization: 80 }

    - id: input
      def:
        instances:
