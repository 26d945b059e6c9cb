apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: nextcloud-myteam-source
  namespace: org-myteam
  labels:
    app.vworkspace.io/managed-by: vworkspace-operator
    app.vworkspace.io/application-instance: nextcloud-myteam
  annotations:
    argocd.argoproj.io/sync-wave: "0"
spec:
  type: oci
  url: oci://example.com/charts
  interval: 1m0s
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: nextcloud-myteam
  namespace: org-myteam
  labels:
    app.vworkspace.io/managed-by: vworkspace-operator
    app.vworkspace.io/application-instance: nextcloud-myteam
  annotations:
    argocd.argoproj.io/sync-wave: "1"
spec:
  interval: 5m0s
  chart:
    spec:
      chart: nextcloud
      version: 6.6.0
      sourceRef:
        kind: HelmRepository
        name: nextcloud-myteam-source
  values:
    database: db
    ingress:
      host: a
      tls: true
---
apiVersion: velero.io/v1
kind: Backup
metadata:
  name: org-myteam--nextcloud-myteam-backup-2026-05-28
  namespace: velero
  labels:
    app.vworkspace.io/managed-by: vworkspace-operator
    app.vworkspace.io/application-instance: nextcloud-myteam
    app.vworkspace.io/cluster-id: cluster-prod-1
    ops.vworkspace.io/operation: 5c033df1f3968e291735c27e44780f11
  annotations:
    argocd.argoproj.io/ignore-healthcheck: "true"
    argocd.argoproj.io/sync-options: Prune=false,Delete=false,SkipDryRunOnMissingResource=true
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    velero.io/csi-volumesnapshot-class_rbd.csi.ceph.com: csi-rbd
    argocd.argoproj.io/sync-wave: "2"
spec:
  includedNamespaces:
    - org-myteam
  ttl: 720h
