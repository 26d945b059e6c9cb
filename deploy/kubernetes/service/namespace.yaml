apiVersion: v1
kind: Namespace
metadata:
  name: preapply
  labels:
    pod-security.kubernetes.io/enforce: restricted
