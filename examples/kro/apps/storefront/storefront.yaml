apiVersion: v1
kind: Namespace
metadata:
  name: storefront
  labels:
    example.com/tenant: retail
---
apiVersion: platform.example.com/v1
kind: WebApp
metadata:
  name: storefront
  namespace: storefront
  annotations:
    field.knot8.io/replicas: /spec/replicas
    field.knot8.io/host: /spec/host
spec:
  image: registry.example.com/storefront:1.4.2
  replicas: 1
  host: staging.shop.example.com
  jobs:
    - name: reindex
    - name: expire-carts
      schedule: "*/15 * * * *"
