version: 1
library: [platform]
apps: [apps/*]
values: ["values/{env}.yaml", "{app}/values/{env}.yaml"]
set: { namespace: "shop-{env}" }
namespace: "shop-{env}"
environments:
  staging: {}
  prod: {}
