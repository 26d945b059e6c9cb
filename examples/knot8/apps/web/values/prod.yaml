tag: 1.4.0
replicas: 3
poolSize: 20
resources:
  requests: { cpu: 500m, memory: 512Mi }
