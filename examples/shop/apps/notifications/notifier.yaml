apiVersion: shop.example.com/v1alpha1
kind: Notifier
metadata:
  name: notifications
  annotations:
    field.knot8.io/tag: /spec/image/~(oci)/tag
    field.knot8.io/logLevel: /spec/logLevel
    field.knot8.io/channels: /spec/channels
spec:
  image: registry.example/shop/notifications:0.9.1
  account: orders
  logLevel: info
  channels: [email]
