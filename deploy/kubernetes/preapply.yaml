# The preapply service, as a preapply project. Edit values.yaml, then run `preapply render`.
version: 1
apps: [service]
values: [values.yaml]
namespace: preapply
ordering: none
environments:
  default: {}
