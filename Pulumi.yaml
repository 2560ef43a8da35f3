name: shoal
description: Kubernetes on EKS, GKE, vSphere and single-node OpenShift, with any number of TiDB clusters
runtime:
  name: go
  options:
    # Keeps the linked program between runs.
    buildTarget: bin/shoal-program
config:
  pulumi:disable-default-providers:
    value: ["*"]
