package edit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/stackfile"
	"github.com/shoal-iac/shoal/internal/stackfile/guard"
	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

// describe applies given to the database of both files, and edits to the new one. The result has been through JSON.
func describe(t *testing.T, base stacktest.File, given, edits string) Edit {
	t.Helper()
	base = base.Edit(stacktest.Database, given)
	old, now := base.Load(t), base.Edit(stacktest.Database, edits).Load(t)
	changes, _ := guard.Review(guard.AsDeployed(old), now)
	return plain.Clone(Describe(old, now, changes))
}

func short(text string) string {
	return strings.NewReplacer(stacktest.Site+".", "", "tidbClusters.", "", "nodePools.", "").Replace(text)
}

func rows(described Edit) string {
	var lines []string
	for _, row := range described.Rows {
		lines = append(lines, fmt.Sprintf("%s %s = %s", row.Impact, row.Path, strings.Join(row.Lines(), "; ")))
	}
	return short(strings.Join(lines, "\n"))
}

const adopted = "~tidbClusters.orders={adopt: {namespace: shop, name: basic}, version: v8.5.7}"

func TestValues(t *testing.T) {
	long := strings.Repeat("x", 200)
	for _, one := range []struct{ name, given, edit, want string }{
		{"no edit", "", "", ""},
		{"a default that is written out", "", "tidb.replicas=2", ""},
		{"a default is a value", "", "tidb.replicas=3", "in-place orders.tidb.replicas = 2 → 3"},
		{"a switch", "", "keepVolumes=true", "in-place orders.keepVolumes = false → true"},
		{"absent is not false", "", "tidb.guaranteed=false", "rolling orders.tidb.guaranteed = (unset) → false"},
		{"absent is not zero", "tidb.config={a: 0, b: ''}", "tidb.config={c: false}", `rolling orders.tidb.config = a: 0 → (unset); b: "" → (unset); c: (unset) → false`},
		{"a number is not text", "tidb.config={a: 1}", "tidb.config={a: '1'}", `rolling orders.tidb.config = a: 1 → "1"`},
		{"nested config", "tidb.config={log: {level: info, format: json}}", "tidb.config.log.level=warn", "rolling orders.tidb.config = log.level: info → warn"},
		{"many entries", "", "tidb.config={a: 1, b: 1, c: 1, d: 1, e: 1}", "rolling orders.tidb.config = a: (unset) → 1; b: (unset) → 1; c: (unset) → 1; d: (unset) → 1; e: (unset) → 1"},
		{"a key with dots", "", "~nodePools.apps.labels={example.com/a: b}", `in-place apps.labels = ["example.com/a"]: (unset) → b`},
		{"a short list", "allowedCidrs=[10.0.0.0/16]", "allowedCidrs=[10.0.0.0/16, 10.1.0.0/16]", "in-place orders.allowedCidrs = [10.0.0.0/16] → [10.0.0.0/16, 10.1.0.0/16]"},
		{"a long list", "allowedCidrs=[" + stacktest.Numbered(9, "10.%d.0.0/16") + "]", "allowedCidrs=[10.99.0.0/16, " + stacktest.Numbered(8, "10.%d.0.0/16") + "]",
			"in-place orders.allowedCidrs = removes [10.8.0.0/16], adds [10.99.0.0/16]"},
		{"items with names", "patch.spec.tidb.env=[{name: ZONE, value: UTC}]", "patch.spec.tidb.env=[{name: A, value: b}, {name: ZONE, value: CET}]",
			"rolling orders.patch = spec.tidb.env[name=A]: (unset) → {name: A, value: b}; spec.tidb.env[name=ZONE].value: UTC → CET"},
		{"items without names", "~nodePools.apps.taints=[{key: a, effect: NoSchedule}]", "~nodePools.apps.taints=[{key: b, effect: NoSchedule}, {key: a, effect: NoSchedule}]",
			"in-place apps.taints = [0]: (unset) → {effect: NoSchedule, key: b}"},
		{"TOML text", `patch.spec.tidb.annotations.a="[log]\nlevel = 'info'\nsize = 1"`, `patch.spec.tidb.annotations.a="[log]\nlevel = 'warn'\nsize = 1"`,
			"rolling orders.patch = spec.tidb.annotations.a.log.level: info → warn"},
		{"a comment in TOML", `patch.spec.tidb.annotations.a="a = 1\n"`, `patch.spec.tidb.annotations.a="a = 1\n# b"`,
			`rolling orders.patch = spec.tidb.annotations.a: "a = 1\n" → "a = 1\n# b"`},
		{"lines of text", `patch.spec.tidb.annotations.a="` + long + `\nrun a"`, `patch.spec.tidb.annotations.a="` + long + `\nrun b"`,
			"rolling orders.patch = spec.tidb.annotations.a: removes [run a], adds [run b]"},
		{"long values are cut around their difference", "tidb.config.a=" + long + "1" + long, "tidb.config.a=" + long + "2" + long,
			fmt.Sprintf("rolling orders.tidb.config = a: …%s1%s… → …%[1]s2%[2]s…", long[:20], long[:57])},
		{"a new block", "", "backup={}", "rolling orders.backup = retentionDays: (unset) → 14; schedule: (unset) → 0 2 * * *"},
		{"a new pool", "", "~nodePools.web={instanceType: m7g.large, autoscale: {min: 0, max: 5}, spot: true}", "create web = 0 to 5 × m7g.large spot"},
		{"a removed pool", "", "~nodePools.apps=-", "delete apps = was 3 × m7g.xlarge"},
		{"a new component", "", "tiflash={pool: data}", "create orders.tiflash = replicas 2, on the pool data, storage 100Gi"},
		{"a removed database", "", "~tidbClusters=-", "delete orders = was v8.5.7, 3 pd, 3 tikv, 2 tidb"},
		{"a new database names its patch", "~tidbClusters=-", "~tidbClusters.b={version: v8.5.7, pd: {pool: data}, tikv: {pool: data}, tidb: {pool: data}, patch: {spec: {timezone: UTC}}}",
			"create b = v8.5.7, 3 pd, 3 tikv, 2 tidb, patch"},
		{"a key with no verdict", "~tidbClusters=-", "~tidbOperator.version=v1.6.99", "in-place tidbOperator.version = v1.6.6 → v1.6.99"},
		{"the other edits of a rebuilt site", "", "~eks.vpc.cidr=10.9.0.0/16; tidb.replicas=3", "replace eks.vpc.cidr = 10.0.0.0/16 → 10.9.0.0/16; orders.tidb.replicas: 2 → 3"},
	} {
		t.Run(one.name, func(t *testing.T) {
			assert.Equal(t, one.want, rows(describe(t, stacktest.EKS, one.given, one.edit)))
		})
	}
}

func TestJSONHasValuesWhole(t *testing.T) {
	long := strings.Repeat("x", 200)
	row := describe(t, stacktest.EKS, "", "tidb.config={a: "+long+", b: 9007199254740993}").Rows[0]
	assert.Equal(t, "null", string(row.Old))
	assert.Equal(t, `{"a":"`+long+`","b":9007199254740993}`, string(row.New))
}

func TestANewStack(t *testing.T) {
	now := stacktest.EKS.Edit("", "protect=true").Load(t)
	changes, _ := guard.Review(guard.AsDeployed(stackfile.File{}), now)
	assert.Equal(t, "create sites.west = eks in us-west-2; Kubernetes 1.35; pools apps, data, system; databases orders\ncreate protect = false → true",
		rows(Describe(stackfile.File{}, now, changes)))
}

func TestAnAdoptedDatabaseHasOnlyWhatItsFileSays(t *testing.T) {
	for edit, want := range map[string]string{
		"tikv.replicas=5":   "orders.tikv.replicas = (unset) → 5",
		"tls.clients=true":  "orders.tls.clients = (unset) → true",
		"tls.clients=false": "orders.tls.clients = (unset) → false",
		"adopt.name=other":  "basic → other",
	} {
		assert.Contains(t, rows(describe(t, stacktest.Kubernetes, adopted, edit)), want)
	}
}

func TestCredentialsStayHiddenAndTheirEditsShow(t *testing.T) {
	for _, edit := range []string{
		"tidb.config={security: {password: %s}}",
		"tikv.config={backup: {s3: {secret-access-key: %s}}}",
		"tidb.config={credentials: {a: [%s]}}",
		"tidb.config={a: 'https://me:%s@example.com'}",
		"patch.spec.tidb.env=[{name: DB_PASS, value: %s}]",
		"patch.spec.tidb.env=[{name: URL, value: 's3://b?access-key=%s'}]",
		"patch.spec.tidb.additionalContainers=[{name: a, image: a, args: [--token, %s]}]",
		"patch.spec.tidb.additionalContainers=[{name: a, image: a, args: [-u, 'me:%s']}]",
		"patch.spec.tidb.additionalContainers=[{name: a, image: a, command: [mysql, -p%s]}]",
		`patch.spec.tidb.annotations.a="[secret]\nvalue = '%s'"`,
		`patch.spec.tidb.annotations.a="a = 1\n# password = %s"`,
		`patch.spec.tidb.annotations.a='[{"name": "API_KEY", "value": "%s"}]'`,
		`patch.spec.tidb.annotations.a="-----BEGIN PRIVATE KEY-----\n%s\n-----END PRIVATE KEY-----"`,
		"/tags={api-token: %s}",
		"~nodePools.apps.labels={token: %s}",
	} {
		t.Run(edit, func(t *testing.T) {
			first, second := fmt.Sprintf(edit, "hunter1"), fmt.Sprintf(edit, "hunter2")
			edited := describe(t, stacktest.EKS, first, second)
			assert.Contains(t, rows(edited), "(a hidden value changes)")
			added, removed := describe(t, stacktest.EKS, "", first), describe(t, stacktest.EKS, first, "~tidbClusters=-; ~nodePools.apps=-; /tags=-")
			for _, described := range []Edit{edited, added, removed} {
				require.Contains(t, plain.JSON(described), "[secret]")
				assert.NotContains(t, plain.JSON(described), "hunter")
			}
		})
	}
}

func TestNamesOfSecretsAreShown(t *testing.T) {
	described := describe(t, stacktest.EKS, "", "tidb.config={token-limit: 500}; sql.users.token={secret: shop/login}; "+
		"patch.spec.tidb.env=[{name: PASSWORD, valueFrom: {secretKeyRef: {name: login, key: password}}}]")
	assert.NotContains(t, plain.JSON(described), "[secret]")
}

func TestNodesAndVolumes(t *testing.T) {
	const own = "tikv={nodes: {instanceType: r6i.4xlarge}, storage: {size: 500Gi}}"
	for _, one := range []struct {
		name              string
		base              stacktest.File
		given, edit, want string
	}{
		{"an edit of neither", stacktest.EKS, "", "version=v8.5.8", ""},
		{"dedicated nodes", stacktest.EKS, own, "tikv.replicas=6", "orders.tikv.nodes: +3 nodes r6i.4xlarge (3 → 6); orders.tikv.storage: +3 volumes of 500Gi"},
		{"a scale-in", stacktest.EKS, own + "; tikv.replicas=4", "tikv.replicas=3",
			"orders.tikv.nodes: -1 node r6i.4xlarge (4 → 3); orders.tikv.storage: -1 volume of 500Gi (retained, not deleted)"},
		{"growth", stacktest.EKS, "", "tikv.storage.size=1Ti", "orders.tikv.storage: 3 volumes resized from 100Gi to 1Ti"},
		{"a zonal pool", stacktest.EKS, "", "~nodePools.data.size=6", "data: +3 nodes r7i.4xlarge (3 → 6)"},
		{"another type", stacktest.GKE, "", "~nodePools.apps.instanceType=n2-standard-8", "apps: +3 nodes n2-standard-8, -3 nodes n2-standard-4"},
		{"a range", stacktest.EKS, "", "~nodePools.apps.size=-; ~nodePools.apps.autoscale={min: 2, max: 9}", "apps: 2 to 9 nodes m7g.xlarge (was 3)"},
		{"a new range", stacktest.EKS, "", "~nodePools.web={instanceType: m7g.large, autoscale: {min: 0, max: 5}}", "web: +0 to +5 nodes m7g.large (autoscaled)"},
		{"a removed database", stacktest.Kubernetes, "", "~tidbClusters=-",
			"orders.pd.storage: -3 volumes of 10Gi (retained, not deleted); orders.tikv.storage: -3 volumes of 100Gi (retained, not deleted)"},
		{"a released database", stacktest.Kubernetes, "/allow=[{path: " + stacktest.Database + ", action: release}]", "~tidbClusters=-", ""},
		{"a rebuilt site", stacktest.EKS, "~tidbClusters=-; ~nodePools.data=-; ~nodePools.apps=-", "~eks.vpc.cidr=10.9.0.0/16", "system: +2 nodes m7g.xlarge, -2 nodes m7g.xlarge"},
		{"VMs", stacktest.VSphere, "", "~nodePools.apps.size=5", "apps: +2 nodes with 4 CPUs and 16Gi (3 → 5)"},
		{"a control plane", stacktest.VSphere, "~vsphere.controlPlane={size: 3, cpus: 4, memory: 8Gi}", "~vsphere.controlPlane.size=5", "vsphere.controlPlane: +2 nodes with 4 CPUs and 8Gi (3 → 5)"},
		{"a worker", stacktest.SNO, "", "~sno.workers.two={address: 192.0.2.22/24, cpus: 8, memory: 32Gi}", "sno.workers.two: +1 node with 8 CPUs and 32Gi"},
		{"what an adopted database had already", stacktest.Kubernetes, adopted, "tikv={replicas: 3, storage: {size: 1Ti}}", ""},
		{"an adopted database that grows", stacktest.Kubernetes, adopted + "; tikv={replicas: 3, storage: {size: 1Ti}}", "tikv.replicas=4", "orders.tikv.storage: +1 volume of 1Ti"},
	} {
		t.Run(one.name, func(t *testing.T) {
			described := describe(t, one.base, one.given, one.edit)
			var lines []string
			for _, nodes := range described.Nodes {
				lines = append(lines, fmt.Sprintf("%s: %s", nodes.Path, nodes))
			}
			for _, volumes := range described.Volumes {
				lines = append(lines, fmt.Sprintf("%s: %s", volumes.Path, volumes))
			}
			assert.Equal(t, one.want, short(strings.Join(lines, "; ")))
		})
	}
}
