name: Merge

on:
  push:
    branches: [main]

permissions:
  contents: read
  id-token: write

# One merge at a time, so that an older commit is never deployed after a newer one.
concurrency:
  group: merge
  cancel-in-progress: false

jobs:
  staging:
    if: vars.PULUMI_BACKEND_URL != ''
    uses: ./.github/workflows/update.yml
    with:
      stack: staging
  prod:
    needs: staging
    uses: ./.github/workflows/update.yml
    with:
      stack: prod
