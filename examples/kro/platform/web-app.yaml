apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata:
  name: web-app
spec:
  schema:
    group: platform.example.com
    apiVersion: v1
    kind: WebApp
    types:
      Job:
        name: string | required=true
        schedule: string | default="0 3 * * *"
    spec:
      image: string | required=true
      replicas: integer | default=1 minimum=1 maximum=50
      host: string
      jobs: "[]Job | default=[]"
  resources:
    - id: cache
      template:
        apiVersion: platform.example.com/v1
        kind: Cache
        metadata:
          name: ${schema.metadata.name}-cache
    - id: deployment
      template:
        apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: ${schema.metadata.name}
        spec:
          replicas: ${schema.spec.replicas}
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
                  env:
                    - name: CACHE_URL
                      value: ${cache.status.url}
    - id: service
      template:
        apiVersion: v1
        kind: Service
        metadata:
          name: ${schema.metadata.name}
        spec:
          selector: ${deployment.spec.selector.matchLabels}
          ports:
            - port: 80
              targetPort: 8080
    - id: ingress
      includeWhen:
        - ${has(schema.spec.host)}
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
                        port:
                          number: ${service.spec.ports[0].port}
    - id: jobs
      forEach:
        - job: ${schema.spec.jobs}
      template:
        apiVersion: batch/v1
        kind: CronJob
        metadata:
          name: ${schema.metadata.name}-${job.name}
        spec:
          schedule: ${job.schedule}
          jobTemplate:
            spec:
              template:
                spec:
                  restartPolicy: OnFailure
                  containers:
                    - name: job
                      image: ${schema.spec.image}
                      args: ["${job.name}"]
                      env: ${deployment.spec.template.spec.containers[0].env}
