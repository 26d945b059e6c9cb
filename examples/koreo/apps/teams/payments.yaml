apiVersion: platform.example.com/v1
kind: Team
metadata:
  name: payments
spec:
  size: large
  isolated: true
  groups:
    - { name: payments-developers, role: edit }
    - { name: auditors, role: view }
