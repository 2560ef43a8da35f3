version: "2"

run:
  timeout: 20m

linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - revive
    - unparam

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
