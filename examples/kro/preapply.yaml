version: 1
library: [platform]
apps: ["apps/*"]
values: ["values/{env}.yaml"]
environments:
  staging: {}
  prod: {}
