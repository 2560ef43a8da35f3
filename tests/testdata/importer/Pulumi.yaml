name: importer
description: The components beside resources of the program's own
runtime:
  name: go
  options:
    # Keeps the linked program between runs.
    buildTarget: bin/program
config:
  pulumi:disable-default-providers:
    value: ["*"]
