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
    ops.vworkspace.io/upgrade-in-flight: upgrade
    argocd.argoproj.io/sync-wave: "1"
spec:
  interval: 5m0s
  chart:
    spec:
      chart: cloud
      version: 2.0.0
      sourceRef:
        kind: HelmRepository
        name: web-source
  values:
    database: db
    ingress:
      host: b
