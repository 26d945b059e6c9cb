replicas: 3
queues: [payments, shipping]
nightlyReport: true
