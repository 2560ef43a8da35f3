name: existing-cluster
description: A TiDB cluster on a Kubernetes cluster that exists
runtime:
  name: go
  options:
    # Keeps the linked program between runs.
    buildTarget: ../../bin/existing-cluster
config:
  pulumi:disable-default-providers:
    value: ["*"]
