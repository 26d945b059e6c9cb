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
      version: 1.4.0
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
  name: shop--migration
  namespace: shop
  labels:
    app.vworkspace.io/managed-by: vworkspace-operator
    app.vworkspace.io/application-instance: web
    ops.vworkspace.io/operation: 7a4272696783ab0692e9f6e31dd1657e
    ops.vworkspace.io/hook-name: migrate
  annotations:
    argocd.argoproj.io/ignore-healthcheck: "true"
    argocd.argoproj.io/sync-wave: "2"
spec:
  template:
    metadata:
      labels:
        app.vworkspace.io/managed-by: vworkspace-operator
        app.vworkspace.io/application-instance: web
        ops.vworkspace.io/operation: 7a4272696783ab0692e9f6e31dd1657e
        ops.vworkspace.io/hook-name: migrate
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: example.com/cloud:1.4.0
          args:
            - migrate
            - --host=db
  backoffLimit: 0
  activeDeadlineSeconds: 900
