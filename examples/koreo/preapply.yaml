version: 1
library: [platform]
apps: [apps/*]
environments:
  prod: {}
