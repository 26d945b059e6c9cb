memory: 4Gi
storage: 100Gi
