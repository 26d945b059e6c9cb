# Plain manifests with knot8 fields, and different values in each environment.
#   preapply fields values --env prod
#   preapply set --env staging web:tag=1.5.1
#   preapply promote --from staging --to prod web:tag
version: 1
apps:
  - apps/*
values: ["values/{env}.yaml", "{app}/values/{env}.yaml"]
set:
  environment: "{env}"
namespace: "shop-{env}"
environments:
  staging: {}
  prod: {}
