apiVersion: platform.example.com/v1
kind: Team
metadata:
  name: search
spec:
  size: small
  groups:
    - { name: search-developers, role: edit }
