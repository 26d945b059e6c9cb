apiVersion: ops.vworkspace.io/v1alpha1
kind: Operation
metadata: { name: before-import, namespace: cloud }
spec:
  targetRef: { apiVersion: apps.vworkspace.io/v1alpha1, kind: ApplicationInstance, name: files }
  type: Backup
  engine: velero
  parameters: { retention: 14d, snapshotClassName: ceph-block }
