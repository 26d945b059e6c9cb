apiVersion: refs.preapply.dev/v1
kind: PostgresAccount
metadata:
  name: orders
  annotations:
    field.knot8.io/namespace: /spec/password/namespace
spec:
  host: postgres
  database: orders
  password: { namespace: shop, name: postgres, key: password }
