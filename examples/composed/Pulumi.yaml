# A stack's URNs hold the project's name, so a program that takes a stack over must keep it.
name: shoal
description: Pulumi.staging.yaml, composed by hand
runtime:
  name: go
  options:
    # Keeps the linked program between runs.
    buildTarget: ../../bin/composed
config:
  pulumi:disable-default-providers:
    value: ["*"]
