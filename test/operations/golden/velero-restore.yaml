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
  valuesFrom:
    - kind: Secret
      name: web-values
      valuesKey: values.yaml
---
apiVersion: velero.io/v1
kind: Restore
metadata:
  name: shop--restore
  namespace: velero
  labels:
    app.vworkspace.io/managed-by: vworkspace-operator
    app.vworkspace.io/application-instance: web
    ops.vworkspace.io/operation: d8ff4e7bd917a43c782da9e49955315f
  annotations:
    argocd.argoproj.io/ignore-healthcheck: "true"
    argocd.argoproj.io/sync-wave: "2"
    argocd.argoproj.io/sync-options: SkipDryRunOnMissingResource=true
spec:
  includedNamespaces:
    - shop
  backupName: nightly
  restorePVs: false
  existingResourcePolicy: update
