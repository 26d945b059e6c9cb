apiVersion: kro.run/v1alpha1
kind: Graph
metadata:
  name: orders
  annotations:
    field.knot8.io/tag: /spec/nodes/~{"id":"settings"}/def/image/~(oci)/tag
    field.knot8.io/replicas: /spec/nodes/~{"id":"settings"}/def/replicas
    field.knot8.io/logLevel: /spec/nodes/~{"id":"settings"}/def/logLevel
    field.knot8.io/queues: /spec/nodes/~{"id":"settings"}/def/queues
    field.knot8.io/nightlyReport: /spec/nodes/~{"id":"settings"}/def/nightlyReport
spec:
  nodes:
    - id: settings
      def:
        image: registry.example/shop/orders:1.8.2
        replicas: 1
        logLevel: info
        queues: [payments]
        nightlyReport: false

    # The database app publishes this Ref, so nothing here repeats its naming rules.
    - id: db
      ref:
        apiVersion: refs.preapply.dev/v1
        kind: PostgresAccount
        metadata:
          name: orders

    - id: config
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: orders
        data:
          LOG_LEVEL: ${settings.logLevel}
          DATABASE_URL: postgres://${db.spec.host}:${string(db.spec.port)}/${db.spec.database}

    - id: api
      readyWhen:
        - ${api.status.availableReplicas == api.spec.replicas}
      template:
        apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: orders
        spec:
          replicas: ${settings.replicas}
          selector:
            matchLabels: { app: orders }
          template:
            metadata:
              labels: { app: orders }
            spec:
              containers:
                - name: api
                  image: ${settings.image}
                  envFrom:
                    - configMapRef:
                        name: ${config.metadata.name}
                  env:
                    - name: DATABASE_PASSWORD
                      valueFrom:
                        secretKeyRef: ${db.spec.password}
                  ports:
                    - { name: http, containerPort: 8080 }

    - id: service
      template:
        apiVersion: v1
        kind: Service
        metadata:
          name: ${api.metadata.name}
        spec:
          selector: ${api.spec.selector.matchLabels}
          ports:
            - { name: http, port: 80, targetPort: http }

    - id: workers
      forEach:
        - queue: ${settings.queues}
      template:
        apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: orders-${queue}
        spec:
          selector:
            matchLabels:
              app: orders-${queue}
          template:
            metadata:
              labels:
                app: orders-${queue}
            spec:
              containers:
                - name: worker
                  image: ${settings.image}
                  args: [work, "--queue=${queue}", "--api=http://${service.metadata.name}"]
                  envFrom:
                    - configMapRef:
                        name: ${config.metadata.name}

    - id: report
      includeWhen:
        - ${settings.nightlyReport}
      template:
        apiVersion: batch/v1
        kind: CronJob
        metadata:
          name: orders-report
        spec:
          schedule: "30 2 * * *"
          jobTemplate:
            spec:
              template:
                spec:
                  restartPolicy: Never
                  containers:
                    - name: report
                      image: ${settings.image}
                      args: [report, "--api=http://${service.metadata.name}"]
