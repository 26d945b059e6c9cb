tag: 2.4.0
minReplicas: 3
maxReplicas: 12
