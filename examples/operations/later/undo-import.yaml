apiVersion: ops.vworkspace.io/v1alpha1
kind: Operation
metadata: { name: undo-import, namespace: cloud }
spec:
  targetRef: { apiVersion: apps.vworkspace.io/v1alpha1, kind: ApplicationInstance, name: files }
  type: Restore
  engine: velero
  parameters: { backupName: before-import, restorePVs: true }
  approvals: { required: true }
