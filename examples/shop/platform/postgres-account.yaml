apiVersion: preapply.dev/v1alpha1
kind: RefType
metadata:
  name: PostgresAccount
spec:
  schema:
    host: string | required=true
    port: integer | default=5432
    database: string | required=true
    password: SecretKey | required=true
