version: "2"

run:
  timeout: 20m
  build-tags: [soak]

linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - gocritic
    - revive
    - unparam
  settings:
    # The layers of docs/architecture.md, lowest first. A folder may import only what its rule lists.
    # No rule lists internal/testutil, so only tests can import it. A "$" matches one package alone.
    depguard:
      rules:
        # Layer 1. Helpers that know nothing of Shoal.
        base:
          list-mode: strict
          files: ["**/internal/base/**", "**/internal/problem/**", "!$test"]
          allow:
            - $gostd
            - github.com/agext/levenshtein
            - github.com/shoal-iac/shoal/internal/base
            - github.com/shoal-iac/shoal/internal/problem
        # Layer 2. Plain types with their rules. No SDK.
        nodespec:
          list-mode: strict
          files: ["**/components/nodespec/**", "!$test"]
          allow:
            - $gostd
            - github.com/shoal-iac/shoal/internal/base
            - github.com/shoal-iac/shoal/internal/problem
            - k8s.io/apimachinery
        rules:
          list-mode: strict
          files: ["**/internal/rules/**", "**/internal/change/**", "!$test"]
          allow:
            - $gostd
            - github.com/pingcap/tidb-operator/pkg/apis
            - github.com/shoal-iac/shoal/components/nodespec
            - github.com/shoal-iac/shoal/internal/base
            - github.com/shoal-iac/shoal/internal/change
            - github.com/shoal-iac/shoal/internal/problem
            - github.com/shoal-iac/shoal/internal/rules
            - k8s.io/api/
            - k8s.io/apimachinery
        specs:
          list-mode: strict
          files: ["**/components/*/*spec/**", "!$test"]
          allow:
            - $gostd
            - github.com/pingcap/tidb-operator/pkg/apis
            - github.com/robfig/cron
            - github.com/shoal-iac/shoal/components/aws/awsspec
            - github.com/shoal-iac/shoal/components/kubernetes/kubernetesspec
            - github.com/shoal-iac/shoal/components/nodespec
            - github.com/shoal-iac/shoal/components/vsphere/vspherespec
            - github.com/shoal-iac/shoal/internal/base
            - github.com/shoal-iac/shoal/internal/change
            - github.com/shoal-iac/shoal/internal/problem
            - github.com/shoal-iac/shoal/internal/rules
            - k8s.io/apimachinery
        # Layer 3. What a site holds. No SDK.
        site:
          list-mode: strict
          files: ["**/internal/site/**", "!$test"]
          allow:
            - $gostd
            - github.com/BurntSushi/toml
            - github.com/shoal-iac/shoal/components/aws/awsspec
            - github.com/shoal-iac/shoal/components/gcp/gcpspec
            - github.com/shoal-iac/shoal/components/kubernetes/kubernetesspec
            - github.com/shoal-iac/shoal/components/nodespec
            - github.com/shoal-iac/shoal/components/openshift/openshiftspec
            - github.com/shoal-iac/shoal/components/tidb/tidbspec
            - github.com/shoal-iac/shoal/components/vsphere/vspherespec
            - github.com/shoal-iac/shoal/internal/base
            - github.com/shoal-iac/shoal/internal/change
            - github.com/shoal-iac/shoal/internal/problem
            - github.com/shoal-iac/shoal/internal/rules
            - github.com/shoal-iac/shoal/internal/site
            - k8s.io/apimachinery
        # Layer 4. Work on a running cluster, and the steps that order it.
        kube:
          list-mode: strict
          files: ["**/internal/kube/**", "!$test"]
          allow:
            - $gostd
            - github.com/pingcap/tidb-operator/pkg/apis
            - github.com/shoal-iac/shoal/components/nodespec
            - github.com/shoal-iac/shoal/internal/base
            - github.com/shoal-iac/shoal/internal/kube
            - github.com/shoal-iac/shoal/internal/problem
            - k8s.io
        deploy:
          list-mode: strict
          files: ["**/internal/deploy/**", "!$test"]
          allow:
            - $gostd
            - github.com/pulumi/pulumi-kubernetes
            - github.com/pulumi/pulumi/sdk
            - github.com/shoal-iac/shoal/components/nodespec
            - github.com/shoal-iac/shoal/components/tidb/tidbspec
            - github.com/shoal-iac/shoal/internal/base
            - github.com/shoal-iac/shoal/internal/change
            - github.com/shoal-iac/shoal/internal/deploy
            - github.com/shoal-iac/shoal/internal/kube
            - github.com/shoal-iac/shoal/internal/problem
            - k8s.io
        # Layer 5. The work of one platform, or of TiDB.
        aws:
          list-mode: strict
          files: ["**/internal/aws/**", "!$test"]
          allow:
            - $gostd
            - github.com/aws
            - github.com/shoal-iac/shoal/components/aws/awsspec
            - github.com/shoal-iac/shoal/components/nodespec
            - github.com/shoal-iac/shoal/internal/aws
            - github.com/shoal-iac/shoal/internal/base
            - github.com/shoal-iac/shoal/internal/deploy
            - github.com/shoal-iac/shoal/internal/kube
            - github.com/shoal-iac/shoal/internal/problem
            - github.com/shoal-iac/shoal/internal/rules/kubeletconfig
            - github.com/shoal-iac/shoal/internal/site/backups
            - github.com/shoal-iac/shoal/internal/site/hosttuning
            - k8s.io
            - sigs.k8s.io/yaml
        gcp:
          list-mode: strict
          files: ["**/internal/gcp/**", "!$test"]
          allow:
            - $gostd
            - github.com/google/uuid
            - github.com/hashicorp/go-retryablehttp
            - github.com/pulumi/pulumi/sdk
            - github.com/shoal-iac/shoal/components/gcp/gcpspec
            - github.com/shoal-iac/shoal/components/nodespec
            - github.com/shoal-iac/shoal/internal/base
            - github.com/shoal-iac/shoal/internal/deploy
            - github.com/shoal-iac/shoal/internal/gcp
            - github.com/shoal-iac/shoal/internal/kube
            - github.com/shoal-iac/shoal/internal/problem
            - github.com/shoal-iac/shoal/internal/rules/kubeletconfig
            - golang.org/x/oauth2
            - google.golang.org/api
            - k8s.io
        vsphere:
          list-mode: strict
          files: ["**/internal/vsphere/**", "!$test"]
          allow:
            - $gostd
            - github.com/coredns/corefile-migration
            - github.com/coreos/ignition
            - github.com/pulumi/pulumi/sdk
            - github.com/shoal-iac/shoal/components/nodespec
            - github.com/shoal-iac/shoal/components/vsphere/vspherespec
            - github.com/shoal-iac/shoal/internal/base
            - github.com/shoal-iac/shoal/internal/deploy
            - github.com/shoal-iac/shoal/internal/kube
            - github.com/shoal-iac/shoal/internal/problem
            - github.com/shoal-iac/shoal/internal/rules/kubeletconfig
            - github.com/shoal-iac/shoal/internal/site/backups
            - github.com/shoal-iac/shoal/internal/site/hosttuning
            - github.com/shoal-iac/shoal/internal/vsphere
            - github.com/vmware/govmomi
            - golang.org/x/crypto/x509roots
            - k8s.io
            - sigs.k8s.io/yaml
        openshift:
          list-mode: strict
          files: ["**/internal/openshift/**", "!$test"]
          allow:
            - $gostd
            - github.com/coreos/ignition
            - github.com/pulumi/pulumi/sdk
            - github.com/shoal-iac/shoal/components/nodespec
            - github.com/shoal-iac/shoal/components/openshift/openshiftspec
            - github.com/shoal-iac/shoal/internal/base
            - github.com/shoal-iac/shoal/internal/deploy
            - github.com/shoal-iac/shoal/internal/kube
            - github.com/shoal-iac/shoal/internal/openshift
            - github.com/shoal-iac/shoal/internal/problem
            - github.com/shoal-iac/shoal/internal/vsphere
            - golang.org/x/net
            - k8s.io
        tidb:
          list-mode: strict
          files: ["**/internal/tidb/**", "!$test"]
          allow:
            - $gostd
            - github.com/pingcap/tidb-operator/pkg/apis
            - github.com/BurntSushi/toml
            - github.com/go-sql-driver/mysql
            - github.com/pulumi/pulumi/sdk
            - github.com/shoal-iac/shoal/components/nodespec
            - github.com/shoal-iac/shoal/components/tidb/tidbspec
            - github.com/shoal-iac/shoal/internal/base
            - github.com/shoal-iac/shoal/internal/change
            - github.com/shoal-iac/shoal/internal/deploy/edits
            - github.com/shoal-iac/shoal/internal/deploy/installed
            - github.com/shoal-iac/shoal/internal/deploy/step
            - github.com/shoal-iac/shoal/internal/kube
            - github.com/shoal-iac/shoal/internal/problem
            - github.com/shoal-iac/shoal/internal/rules/componentconfig
            - github.com/shoal-iac/shoal/internal/rules/databaseform
            - github.com/shoal-iac/shoal/internal/rules/databaseimpact
            - github.com/shoal-iac/shoal/internal/rules/feedrules
            - github.com/shoal-iac/shoal/internal/rules/privileges
            - github.com/shoal-iac/shoal/internal/rules/tidbfields
            - github.com/shoal-iac/shoal/internal/site/adoption
            - github.com/shoal-iac/shoal/internal/site/backups
            - github.com/shoal-iac/shoal/internal/site/hosttuning
            - github.com/shoal-iac/shoal/internal/site/sorting
            - github.com/shoal-iac/shoal/internal/tidb
            - k8s.io
            - sigs.k8s.io/yaml
        # Layer 6. Databases, on no particular platform.
        components-tidb:
          list-mode: strict
          files: ["**/components/tidb/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/pulumi/pulumi-kubernetes
            - github.com/pulumi/pulumi/sdk
            - github.com/shoal-iac/shoal/components/nodespec
            - github.com/shoal-iac/shoal/components/tidb/tidbspec
            - github.com/shoal-iac/shoal/internal/base
            - github.com/shoal-iac/shoal/internal/change
            - github.com/shoal-iac/shoal/internal/deploy
            - github.com/shoal-iac/shoal/internal/kube
            - github.com/shoal-iac/shoal/internal/problem
            - github.com/shoal-iac/shoal/internal/rules/addonversions
            - github.com/shoal-iac/shoal/internal/rules/balancer
            - github.com/shoal-iac/shoal/internal/rules/databaseform
            - github.com/shoal-iac/shoal/internal/rules/databaseimpact
            - github.com/shoal-iac/shoal/internal/rules/feedrules
            - github.com/shoal-iac/shoal/internal/site/adoption
            - github.com/shoal-iac/shoal/internal/site/backups
            - github.com/shoal-iac/shoal/internal/tidb
            - k8s.io
        provision:
          list-mode: strict
          files: ["**/internal/provision/**", "!$test"]
          allow:
            - $gostd
            - github.com/pulumi/pulumi/sdk
            - github.com/shoal-iac/shoal/components/nodespec
            - github.com/shoal-iac/shoal/components/tidb$
            - github.com/shoal-iac/shoal/components/tidb/tidbspec
            - github.com/shoal-iac/shoal/internal/base
            - github.com/shoal-iac/shoal/internal/change
            - github.com/shoal-iac/shoal/internal/deploy
            - github.com/shoal-iac/shoal/internal/problem
            - github.com/shoal-iac/shoal/internal/site$
            - github.com/shoal-iac/shoal/internal/site/backups
            - github.com/shoal-iac/shoal/internal/tidb/tidbdisks
            - github.com/shoal-iac/shoal/internal/tidb/tidbobject
            - github.com/shoal-iac/shoal/internal/tidb/tidbstate
        # Layer 7. The platforms' components. None imports another.
        components:
          list-mode: strict
          files: ["**/components/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/pulumi/pulumi/sdk
            - github.com/shoal-iac/shoal/internal/base/buildtag
            - github.com/shoal-iac/shoal/internal/change
            - github.com/shoal-iac/shoal/internal/deploy
            - github.com/shoal-iac/shoal/internal/gcp
            - github.com/shoal-iac/shoal/internal/openshift
            - github.com/shoal-iac/shoal/internal/tidb/custody
            - github.com/shoal-iac/shoal/internal/tidb/tidblive
            - github.com/shoal-iac/shoal/internal/vsphere/vm
        components-aws:
          list-mode: strict
          files: ["**/components/aws/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/pulumi/pulumi-aws
            - github.com/pulumi/pulumi-kubernetes
            - github.com/pulumi/pulumi/sdk
            - github.com/shoal-iac/shoal/components/aws/awsspec
            - github.com/shoal-iac/shoal/components/nodespec
            - github.com/shoal-iac/shoal/components/tidb$
            - github.com/shoal-iac/shoal/components/tidb/tidbspec
            - github.com/shoal-iac/shoal/components/vsphere/vspherespec
            - github.com/shoal-iac/shoal/internal/aws
            - github.com/shoal-iac/shoal/internal/base
            - github.com/shoal-iac/shoal/internal/change
            - github.com/shoal-iac/shoal/internal/deploy
            - github.com/shoal-iac/shoal/internal/kube
            - github.com/shoal-iac/shoal/internal/problem
            - github.com/shoal-iac/shoal/internal/provision
            - github.com/shoal-iac/shoal/internal/rules
            - github.com/shoal-iac/shoal/internal/site/backups
            - github.com/shoal-iac/shoal/internal/site/eks
            - k8s.io
        components-gcp:
          list-mode: strict
          files: ["**/components/gcp/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/pulumi/pulumi-gcp
            - github.com/pulumi/pulumi-kubernetes
            - github.com/pulumi/pulumi/sdk
            - github.com/shoal-iac/shoal/components/gcp/gcpspec
            - github.com/shoal-iac/shoal/components/nodespec
            - github.com/shoal-iac/shoal/components/tidb$
            - github.com/shoal-iac/shoal/components/tidb/tidbspec
            - github.com/shoal-iac/shoal/internal/base
            - github.com/shoal-iac/shoal/internal/change
            - github.com/shoal-iac/shoal/internal/deploy
            - github.com/shoal-iac/shoal/internal/gcp
            - github.com/shoal-iac/shoal/internal/kube
            - github.com/shoal-iac/shoal/internal/problem
            - github.com/shoal-iac/shoal/internal/provision
            - github.com/shoal-iac/shoal/internal/rules
            - github.com/shoal-iac/shoal/internal/site/backups
            - github.com/shoal-iac/shoal/internal/site/gke
            - k8s.io
        components-vsphere:
          list-mode: strict
          files: ["**/components/vsphere/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/pulumi/pulumi-kubernetes
            - github.com/pulumi/pulumi/sdk
            - github.com/shoal-iac/shoal/components/nodespec
            - github.com/shoal-iac/shoal/components/tidb$
            - github.com/shoal-iac/shoal/components/tidb/tidbspec
            - github.com/shoal-iac/shoal/components/vsphere/vspherespec
            - github.com/shoal-iac/shoal/internal/base
            - github.com/shoal-iac/shoal/internal/change
            - github.com/shoal-iac/shoal/internal/deploy
            - github.com/shoal-iac/shoal/internal/kube
            - github.com/shoal-iac/shoal/internal/problem
            - github.com/shoal-iac/shoal/internal/provision
            - github.com/shoal-iac/shoal/internal/rules/addonversions
            - github.com/shoal-iac/shoal/internal/rules/poolimpact
            - github.com/shoal-iac/shoal/internal/site/backups
            - github.com/shoal-iac/shoal/internal/site/vsphere
            - github.com/shoal-iac/shoal/internal/vsphere
            - k8s.io
        components-openshift:
          list-mode: strict
          files: ["**/components/openshift/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/pulumi/pulumi/sdk
            - github.com/shoal-iac/shoal/components/nodespec
            - github.com/shoal-iac/shoal/components/openshift/openshiftspec
            - github.com/shoal-iac/shoal/components/vsphere/vspherespec
            - github.com/shoal-iac/shoal/internal/base
            - github.com/shoal-iac/shoal/internal/change
            - github.com/shoal-iac/shoal/internal/deploy
            - github.com/shoal-iac/shoal/internal/kube
            - github.com/shoal-iac/shoal/internal/openshift
            - github.com/shoal-iac/shoal/internal/problem
            - github.com/shoal-iac/shoal/internal/vsphere
            - k8s.io
        components-kubernetes:
          list-mode: strict
          files: ["**/components/kubernetes/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/pulumi/pulumi-kubernetes
            - github.com/pulumi/pulumi/sdk
            - github.com/shoal-iac/shoal/components/kubernetes/kubernetesspec
            - github.com/shoal-iac/shoal/components/nodespec
            - github.com/shoal-iac/shoal/components/tidb$
            - github.com/shoal-iac/shoal/components/tidb/tidbspec
            - github.com/shoal-iac/shoal/internal/base
            - github.com/shoal-iac/shoal/internal/change
            - github.com/shoal-iac/shoal/internal/deploy
            - github.com/shoal-iac/shoal/internal/kube
            - github.com/shoal-iac/shoal/internal/problem
            - github.com/shoal-iac/shoal/internal/provision
            - github.com/shoal-iac/shoal/internal/site/backups
            - github.com/shoal-iac/shoal/internal/rules/databaseform
            - github.com/shoal-iac/shoal/internal/site/kubernetes
            - github.com/shoal-iac/shoal/internal/tidb
            - k8s.io
        # Layer 8. The stack file. No SDK.
        stackfile:
          list-mode: strict
          files: ["**/internal/stackfile/**", "**/internal/schema/**", "!$test"]
          allow:
            - $gostd
            - github.com/BurntSushi/toml
            - github.com/shoal-iac/shoal/components/aws/awsspec
            - github.com/shoal-iac/shoal/components/gcp/gcpspec
            - github.com/shoal-iac/shoal/components/kubernetes/kubernetesspec
            - github.com/shoal-iac/shoal/components/nodespec
            - github.com/shoal-iac/shoal/components/openshift/openshiftspec
            - github.com/shoal-iac/shoal/components/tidb/tidbspec
            - github.com/shoal-iac/shoal/components/vsphere/vspherespec
            - github.com/shoal-iac/shoal/internal/base
            - github.com/shoal-iac/shoal/internal/change
            - github.com/shoal-iac/shoal/internal/problem
            - github.com/shoal-iac/shoal/internal/rules/databaseform
            - github.com/shoal-iac/shoal/internal/rules/databaseimpact
            - github.com/shoal-iac/shoal/internal/rules/feedrules
            - github.com/shoal-iac/shoal/internal/rules/gcefacts
            - github.com/shoal-iac/shoal/internal/rules/kubeletconfig
            - github.com/shoal-iac/shoal/internal/rules/prices
            - github.com/shoal-iac/shoal/internal/site
            - github.com/shoal-iac/shoal/internal/stackfile
            - go.yaml.in/yaml
        # Layer 9. The Pulumi program, and the command, which links no Pulumi.
        program:
          list-mode: strict
          files: ["**/internal/program/**", "!$test"]
          allow:
            - $gostd
            - github.com/pulumi/pulumi-kubernetes
            - github.com/pulumi/pulumi/sdk
            - github.com/shoal-iac/shoal/components
            - github.com/shoal-iac/shoal/internal/aws/ekslookup
            - github.com/shoal-iac/shoal/internal/base
            - github.com/shoal-iac/shoal/internal/change
            - github.com/shoal-iac/shoal/internal/deploy
            - github.com/shoal-iac/shoal/internal/gcp
            - github.com/shoal-iac/shoal/internal/openshift
            - github.com/shoal-iac/shoal/internal/problem
            - github.com/shoal-iac/shoal/internal/provision
            - github.com/shoal-iac/shoal/internal/site
            - github.com/shoal-iac/shoal/internal/stackfile
            - github.com/shoal-iac/shoal/internal/tidb
            - github.com/shoal-iac/shoal/internal/vsphere
        cli:
          list-mode: strict
          files: ["**/internal/cli/**", "**/cmd/shoal/**", "!$test"]
          allow:
            - $gostd
            - github.com/rivo/uniseg
            - github.com/robfig/cron
            - github.com/shoal-iac/shoal/components/aws/awsspec
            - github.com/shoal-iac/shoal/components/gcp/gcpspec
            - github.com/shoal-iac/shoal/components/kubernetes/kubernetesspec
            - github.com/shoal-iac/shoal/components/nodespec
            - github.com/shoal-iac/shoal/components/openshift/openshiftspec
            - github.com/shoal-iac/shoal/components/tidb/tidbspec
            - github.com/shoal-iac/shoal/components/vsphere/vspherespec
            - github.com/shoal-iac/shoal/internal/aws/iampolicy
            - github.com/shoal-iac/shoal/internal/base
            - github.com/shoal-iac/shoal/internal/change
            - github.com/shoal-iac/shoal/internal/cli
            - github.com/shoal-iac/shoal/internal/kube/rights
            - github.com/shoal-iac/shoal/internal/kube/tidbapi
            - github.com/shoal-iac/shoal/internal/problem
            - github.com/shoal-iac/shoal/internal/rules/ec2facts
            - github.com/shoal-iac/shoal/internal/rules/kubeletconfig
            - github.com/shoal-iac/shoal/internal/rules/privileges
            - github.com/shoal-iac/shoal/internal/schema
            - github.com/shoal-iac/shoal/internal/site
            - github.com/shoal-iac/shoal/internal/stackfile
            - github.com/shoal-iac/shoal/internal/tidb/changefeed
            - github.com/shoal-iac/shoal/internal/tidb/tidbsql
            - github.com/spf13/cobra
            - go.yaml.in/yaml
            - golang.org/x/term
            - k8s.io
        # The generator of the price tables, which nothing imports.
        prices:
          list-mode: strict
          files: ["**/cmd/prices/**", "!$test"]
          allow:
            - $gostd
            - github.com/aws/aws-sdk-go-v2
            - github.com/hashicorp/go-retryablehttp
            - github.com/shoal-iac/shoal/internal/rules
            - google.golang.org/api
        # A new folder can import nothing until it has a rule above, and its name here.
        unplaced:
          list-mode: strict
          files:
            - "**/internal/**"
            - "**/components/**"
            - "!**/internal/{aws,base,change,cli,deploy,gcp,kube,openshift,problem,program,provision,rules,schema,site,stackfile,testutil,tidb,vsphere}/**"
            - "!**/components/{aws,gcp,kubernetes,nodespec,openshift,tidb,vsphere}/*.go"
            - "!**/components/*/*spec/**"
            - "!**/components/*.go"
            - "!**/tests/sandbox/**"
            - "!$test"
          allow: [$gostd]
  # Exceptions go here, not in nolint comments. The linter's cache is shared by all checkouts, and it looks for
  # the comment in the checkout where it first met the code, which may be gone.
  exclusions:
    rules:
      # Pulumi is a name.
      - linters: [staticcheck]
        path: internal/deploy/edits/replacement\.go
        text: ST1005
      # The AWS provider still requires the first, and the operator still reads the second.
      - linters: [staticcheck]
        text: "SA1019: .*(EncryptionConfig\\[0\\]\\.Resources|Spec\\.Services) is deprecated"
      # The component is named after the operator's object.
      - linters: [revive]
        text: tidb\.TidbCluster(Args)? by other packages

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
