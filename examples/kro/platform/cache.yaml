apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata:
  name: cache
spec:
  schema:
    group: platform.example.com
    apiVersion: v1
    kind: Cache
    spec:
      megabytes: integer | default=64 minimum=16
    status:
      url: redis://${service.metadata.name}.${service.metadata.namespace}:${string(service.spec.ports[0].port)}
  resources:
    - id: deployment
      readyWhen:
        - ${deployment.status.availableReplicas > 0}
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
              containers:
                - name: redis
                  image: redis:7.4
                  args: [--maxmemory, "${string(schema.spec.megabytes)}mb"]
    - id: service
      template:
        apiVersion: v1
        kind: Service
        metadata:
          name: ${deployment.metadata.name}
        spec:
          selector: ${deployment.spec.selector.matchLabels}
          ports:
            - port: 6379
