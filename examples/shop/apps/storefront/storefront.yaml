apiVersion: shop.example.com/v1alpha1
kind: WebApp
metadata:
  name: storefront
  annotations:
    field.knot8.io/tag: /spec/image/~(oci)/tag
    field.knot8.io/host: /spec/host
    field.knot8.io/minReplicas: /spec/minReplicas
    field.knot8.io/maxReplicas: /spec/maxReplicas
    field.knot8.io/logLevel: /spec/settings/LOG_LEVEL
spec:
  image: registry.example/shop/storefront:2.4.0
  host: shop.example.com
  minReplicas: 1
  maxReplicas: 3
  settings:
    LOG_LEVEL: info
    ORDERS_URL: http://orders
