version: "2"

run:
  timeout: 20m
  build-tags: [soak]

linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - revive
    - unparam
  exclusions:
    rules:
      # The component is named after the operator's object.
      - linters: [revive]
        text: tidb\.TidbCluster(Args)? by other packages

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
