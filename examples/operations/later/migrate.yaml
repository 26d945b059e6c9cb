apiVersion: ops.vworkspace.io/v1alpha1
kind: Operation
metadata: { name: migrate-schema, namespace: cloud }
spec:
  targetRef: { apiVersion: apps.vworkspace.io/v1alpha1, kind: ApplicationInstance, name: files }
  type: Migration
  engine: helmHookJob
  parameters: { hookName: migrate, timeoutSeconds: 900 }
