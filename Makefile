# One set of flags for every build, or everything compiles twice. docs/building.md explains them.
export GOFLAGS := $(shell cat goflags)

.PHONY: tools lint unit test soak bench prices demo need-go

define install
	@echo "Checking the tools. The first time, this step compiles for up to a minute before it says more."
	@go -C tests run ./sandbox/cmd/tools $(1)
endef

tools: need-go
	$(call install,-stamp "$$(git describe --tags --always --dirty 2>/dev/null)")

lint: need-go
	@unformatted=$$(gofmt -l .) && test -z "$$unformatted" || { echo "Run gofmt -w on:" $$unformatted; exit 1; }
	@! grep -rl '^//go:build soak' tests | xargs grep '^func Test' | grep -v 'func TestSoak' || { echo "Begin these names with TestSoak, or make soak skips them"; exit 1; }
	@echo "Linting. The first time, this takes about 8 minutes on two cores."
	go vet ./...
	go -C tests vet -tags soak ./...
	go -C tests build -tags noaws,nogcp,nohelmsdk,novsphere ./sandbox
	@linter=$$(go -C tests run ./sandbox/cmd/tools -which golangci-lint) && \
		echo "golangci-lint run, in both modules" && "$$linter" run && cd tests && "$$linter" run

# The tests beside the code. Some start etcd, kube-apiserver or mysqld, which come with the sandbox's conda packages.
define test-packages
	@test -d ../shared/upstream || echo "There is no ../shared/upstream, so the tests that need its schemas are skipped"
	@server=$$(go -C tests run ./sandbox/cmd/tools -which kube-apiserver) && \
		mysqld=$$(go -C tests run ./sandbox/cmd/tools -which mysqld) && \
		{ promtool=$$(go -C tests run ./sandbox/cmd/tools -which promtool) || echo "The tests that need promtool are skipped"; } && \
		echo "go test $(1)" && SHOAL_PROMTOOL="$$promtool" SHOAL_KUBE_BIN=$$(dirname "$$server") SHOAL_MYSQLD="$$mysqld" go test $(1)
endef

# -short leaves out the tests that go through every key, and those that build etcdutl.
unit: need-go
	@echo "Testing. This takes about 5 minutes on two cores, and longer the first time."
	$(call test-packages,-short ./...)

# The tests that build outside the checkout take their modules from the cache, which tidying fills.
# A new module also looks into cloud.google.com/go/compute for the package of compute/metadata.
test: tools
	@echo "Testing the packages, for 6 to 9 minutes on two cores."
	$(call test-packages,-timeout 30m ./...)
	go mod tidy -diff
	go -C tests/sqlsyntax test -count=1 .
	go -C / mod download "$$(go list -m -f '{{.Path}}@{{.Version}}' cloud.google.com/go/compute)"
	@echo "Testing in the sandbox, for about 30 minutes on two cores."
	go -C tests test -v -count=1 -p 1 -timeout 75m ./...

# Left to itself, the fuzzer spends nearly all its time shrinking inputs that pass.
soak: tools
	@echo "Soaking, for up to two hours."
	go -C tests test -v -count=1 -timeout 120m -tags soak -run Soak .
	go test ./internal/stackfile -run '^$$' -fuzz FuzzLoad -fuzztime 5m -fuzzminimizetime 10x
	go test ./internal/cli/eksctl -run '^$$' -fuzz FuzzImport -fuzztime 5m -fuzzminimizetime 10x
	go test ./internal/cli/report -run '^$$' -fuzz FuzzTextStaysText -fuzztime 1m -fuzzminimizetime 10x

# ONLY names some of: command invalid tofu hundred deployed parallel
bench: tools
	@echo "Measuring. All the benchmarks take about 13 minutes on two cores."
	go -C tests run -ldflags "-s -w" ./bench $(ONLY)

# REGIONS names some such as aws/eu-west-1 gcp/europe-west4. Without it, every table is refreshed.
prices: need-go
	go run ./cmd/prices $(REGIONS)

# bin/demo-sandbox and its program have only the platforms of the stack file.
demo: need-go
	$(call install,-demo ../Pulumi.staging.yaml)
	@bin/demo-sandbox --stack-file Pulumi.staging.yaml -- sh -ec '\
		echo "Deploying, which takes about a minute"; \
		pulumi up --yes --skip-preview; \
		printf "\nNodes\n"; \
		kubectl get nodes --sort-by ".metadata.labels.eks\.amazonaws\.com/nodegroup" \
			-L eks.amazonaws.com/nodegroup,topology.kubernetes.io/zone,node.kubernetes.io/instance-type; \
		printf "\nTiDB pods\n"; \
		kubectl get pods -A -l "app.kubernetes.io/component in (pd,tikv,tidb,tiflash,ticdc)" \
			-o custom-columns=NAMESPACE:.metadata.namespace,POD:.metadata.name,STATUS:.status.phase,NODE:.spec.nodeName'

need-go:
	@command -v go >/dev/null || { echo "Shoal needs Go on PATH; install it and try again"; exit 1; }
