name: Build Shoal's program
description: Takes the program for this source from the cache or builds it, and has Pulumi run it without compiling
runs:
  using: composite
  steps:
    - id: source
      # Every tracked file but those that cannot reach the program, so that a newly embedded one counts too.
      run: |
        sum=$({
          go env GOVERSION GOOS GOARCH GOFLAGS CGO_ENABLED
          cat /etc/os-release # The program links the C library.
          git ls-files --stage -- . ':(exclude,glob)Pulumi.*.yaml' ':(exclude,glob)*.md' ':(exclude)docs' ':(exclude)tests'
        } | git hash-object --stdin)
        echo "key=shoal-program-$sum" >> "$GITHUB_OUTPUT"
      shell: bash
    # GitHub keeps what a pull request saves where only that pull request can read it.
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: bin/shoal-program
        key: ${{ steps.source.outputs.key }}
    - if: steps.cache.outputs.cache-hit != 'true'
      run: |
        echo "No program is cached for this source. Building it takes 4 minutes or more."
        rm -f bin/shoal-program
        GOFLAGS="$(cat goflags) ${GOFLAGS:-}" go build -ldflags "-w -s" -o bin/shoal-program .
      shell: bash
    # Other events, such as pull_request_target, can have a pull request's code and still write to the cache of main.
    - if: steps.cache.outputs.cache-hit != 'true' && contains(fromJSON('["push", "schedule", "workflow_dispatch", "pull_request"]'), github.event_name)
      uses: actions/cache/save@v4
      with:
        path: bin/shoal-program
        key: ${{ steps.source.outputs.key }}
    # With buildTarget, Pulumi would compile the SDKs to find out that the program is up to date.
    - run: |
        sed -i 's|^\( *\)buildTarget: bin/shoal-program|\1binary: bin/shoal-program|' Pulumi.yaml
        grep -q '^ *binary: bin/shoal-program' Pulumi.yaml || echo "::warning::Pulumi.yaml has no buildTarget of bin/shoal-program, so the cached program is not used"
        git update-index --assume-unchanged Pulumi.yaml # Or Pulumi records the commit as dirty.
      shell: bash
