apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: web-source
  namespace: shop
  labels:
    app.vworkspace.io/managed-by: vworkspace-operator
    app.vworkspace.io/application-instance: web
  annotations:
    argocd.argoproj.io/sync-wave: "0"
spec:
  url: https://charts.example.com
  interval: 1m0s
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: web
  namespace: shop
  labels:
    app.vworkspace.io/managed-by: vworkspace-operator
    app.vworkspace.io/application-instance: web
  annotations:
    argocd.argoproj.io/sync-wave: "1"
spec:
  interval: 5m0s
  chart:
    spec:
      chart: cloud
      version: 1.0.0
      sourceRef:
        kind: HelmRepository
        name: web-source
  values:
    database: db
    ingress:
      host: a
      tls: true
---
apiVersion: batch/v1
kind: Job
metadata:
  name: shop--a-name-that-is-long-enough-to-need-cutting-whe-e0a11b288a
  namespace: shop
  labels:
    app.vworkspace.io/managed-by: vworkspace-operator
    app.vworkspace.io/application-instance: web
    ops.vworkspace.io/operation: adc64fd7c36575cd80d7809a0bdbc933
  annotations:
    argocd.argoproj.io/ignore-healthcheck: "true"
    argocd.argoproj.io/sync-wave: "2"
spec:
  backoffLimit: 0
  template:
    metadata:
      labels:
        app.vworkspace.io/managed-by: vworkspace-operator
        app.vworkspace.io/application-instance: web
        ops.vworkspace.io/operation: adc64fd7c36575cd80d7809a0bdbc933
    spec:
      restartPolicy: Never
      serviceAccountName: maintenance
      containers:
        - name: runner
          image: busybox:1.37
          env:
            - name: DSN
              valueFrom:
                secretKeyRef:
                  name: db
                  key: dsn
---
apiVersion: batch/v1
kind: Job
metadata:
  name: shop--runcommand
  namespace: shop
  labels:
    app.vworkspace.io/managed-by: vworkspace-operator
    app.vworkspace.io/application-instance: web
    ops.vworkspace.io/operation: d59a5756aa6151649a46ba6e3522a9a5
  annotations:
    argocd.argoproj.io/ignore-healthcheck: "true"
    argocd.argoproj.io/sync-wave: "2"
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 60
  template:
    metadata:
      labels:
        app.vworkspace.io/managed-by: vworkspace-operator
        app.vworkspace.io/application-instance: web
        ops.vworkspace.io/operation: d59a5756aa6151649a46ba6e3522a9a5
    spec:
      restartPolicy: Never
      serviceAccountName: vworkspace-operation-runner
      containers:
        - name: runner
          image: busybox:1.37
          command:
            - sh
            - -c
          args:
            - date
          env:
            - name: LANG
              value: C
            - name: TZ
              value: UTC
