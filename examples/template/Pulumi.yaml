name: ${PROJECT}
description: ${DESCRIPTION}
runtime:
  name: go
  options:
    # Keeps the linked program between runs.
    buildTarget: bin/program
config:
  pulumi:disable-default-providers:
    value: ["*"]
# `pulumi new` drops the suffix of go.mod's name. Without one, this folder would be a module of its own,
# and left out of Shoal's.
template:
  description: TiDB on EKS, from Shoal's components
  quickstart: Edit the pools and databases in main.go. To remove everything, run `pulumi destroy --run-program`.
  config:
    region:
      description: An AWS region with the zones a, b and c
      default: us-west-2
    deployFrom:
      description: The addresses that may reach the Kubernetes API, such as 203.0.113.0/24
