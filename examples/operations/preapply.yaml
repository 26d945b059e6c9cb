version: 1
library: [platform]
apps: ["apps/*"]
observed: ["observed/{env}"]
operationSettings:
  csiDriver: rbd.csi.ceph.com
  serviceAccounts: [cloud-maintenance]
environments:
  # This cluster runs the vWorkspace operator.
  staging: { operations: check }
  # This one has only Flux and Velero.
  prod: { operations: materialize, ordering: flux }
