apiVersion: v1
kind: Namespace
metadata:
  name: shop
  annotations:
    field.knot8.io/namespace: /metadata/name
