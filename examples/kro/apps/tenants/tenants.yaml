apiVersion: kro.run/v1alpha1
kind: Graph
metadata:
  name: tenants
spec:
  nodes:
    - id: limits
      def:
        pods: "50"
    - id: tenants
      ref:
        apiVersion: v1
        kind: Namespace
        metadata:
          selector:
            matchExpressions:
              - key: example.com/tenant
                operator: Exists
    - id: quotas
      forEach:
        - tenant: ${tenants}
      template:
        apiVersion: v1
        kind: ResourceQuota
        metadata:
          name: ${tenant.metadata.labels["example.com/tenant"]}
          namespace: ${tenant.metadata.name}
        spec:
          hard: ${limits}
