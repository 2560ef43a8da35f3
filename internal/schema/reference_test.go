package schema_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/components/gcp/gcpspec"
	"github.com/shoal-iac/shoal/components/openshift/openshiftspec"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/components/vsphere/vspherespec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/stackfile/guard"
	"github.com/shoal-iac/shoal/internal/testutil/golden"
	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

const referenceIntro = `# Reference

Every key of a stack file, with its default and what editing it does. [configuration.md](configuration.md) has the
rules that hold for all keys, and [impact.md](impact.md) the meaning of each impact.

<!-- Generated from the Go types: go test ./internal/schema -update -->
`

type section struct {
	title, intro string
	kind         reflect.Type
	entries      []change.Entry
	// Defaults are read at path in sample, which sets as little as it can.
	sample stacktest.File
	path   string
}

func sectionOf[T any](title, intro string, table change.Table[T], sample stacktest.File, path string) section {
	return section{title, intro, reflect.TypeFor[T](), table.Entries(), sample, path}
}

func sections() []section {
	const site, pool = stacktest.Site, stacktest.Pool
	const pools = "Under `sites.<site>.nodePools.<pool>`. All but `size`, `autoscale`, `zonal`, `labels`, `taints` and `spot` also go under a component's `nodes`."
	databases := stacktest.EKS.Edit(stacktest.Database, "backup={}")
	return []section{
		sectionOf("Top-level keys", "These have the prefix `shoal:`. `shoal:sites` is required, and maps a name to a site.", guard.FileImpact(), stacktest.EKS, ""),
		sectionOf("Sites", "Under `sites.<site>`, beside exactly one of `eks`, `gke`, `vsphere` and `sno`, and the maps `nodePools` and `tidbClusters`.", guard.SiteImpact(), stacktest.EKS, site),
		sectionOf("EKS", "Under `sites.<site>.eks`.", awsspec.SiteImpact(), stacktest.EKS, site+".eks"),
		sectionOf("Pools on EKS", pools+"\nA `replace` needs `shoal:allow` only where pods on the pool have volumes. Nodes with a database on their local disks are\n"+
			"never rolled or replaced, and a type too small for the running pods is refused.", awsspec.PoolImpact(), stacktest.EKS, pool),
		sectionOf("GKE", "Under `sites.<site>.gke`.", gcpspec.SiteImpact(), stacktest.GKE, site+".gke"),
		sectionOf("Pools on GKE", "In the same places as on EKS, and with the same need for `shoal:allow`. A group is one GKE node pool.\n"+
			"The machine and its disk, `kubelet`, the Linux settings and `tags` each roll the nodes once.", gcpspec.PoolImpact(), stacktest.GKE, pool),
		sectionOf("vSphere", "Under `sites.<site>.vsphere`.", vspherespec.SiteImpact(), stacktest.VSphere.Edit(site, "vsphere.limits=-; tidbClusters=-; nodePools.data=-"), site+".vsphere"),
		sectionOf("Pools on vSphere", "In the same places as on EKS.", vspherespec.PoolImpact(), stacktest.VSphere.Edit(pool, "={size: 1}"), pool),
		sectionOf("Single-node OpenShift", "Under `sites.<site>.sno`, beside the map `workers`. Workers count as stateless, so no edit here needs `shoal:allow`.", openshiftspec.SiteImpact(), stacktest.SNO, site+".sno"),
		sectionOf("OpenShift workers", "Under `sites.<site>.sno.workers.<worker>`. Removing one drains it first.", openshiftspec.WorkerImpact(), stacktest.SNO, site+".sno.workers.one"),
		sectionOf("TiDB Operator", "Under `sites.<site>.tidbOperator`. It is installed only where there is a database.", tidbspec.OperatorImpact(), stacktest.EKS, site+".tidbOperator"),
		sectionOf("Databases", "Under `sites.<site>.tidbClusters.<database>`, beside its components.", tidbspec.ClusterImpact(), databases, stacktest.Database),
		sectionOf("Components", "Under a database's `pd`, `tikv`, `tidb`, `tiflash`, `ticdc`, `tiproxy` or `monitoring`. Only `tiproxy` has\n"+
			"`version`. Only `monitoring` has the keys from `retentionDays` on, and it has no `replicas` or `config`.\n"+
			"A component has `nodes` of its own, with the keys of a pool, unless it names a `pool`. Defaults by component are in [configuration.md](configuration.md#components).",
			tidbspec.PartImpact(), stacktest.EKS.Edit(stacktest.Database, "monitoring={}"), stacktest.Database+".monitoring"),
	}
}

func keys(paths ...string) []string {
	return strings.FieldsFunc(strings.Join(paths, "."), func(r rune) bool { return r == '.' })
}

// find gives the field at a dotted path, and the struct that has it.
func find(in reflect.Type, path string) (owner reflect.Type, field change.Field) {
	for _, key := range keys(path) {
		if owner = in; in.Kind() == reflect.Pointer {
			owner = in.Elem()
		}
		// The table of components has one struct for every kind, and each kind documents its own keys.
		for _, kind := range []reflect.Type{reflect.TypeFor[tidbspec.Proxy](), reflect.TypeFor[tidbspec.Monitoring]()} {
			if in.Name() == "anyPart" && slices.ContainsFunc(change.Fields(kind), func(one change.Field) bool { return one.Key == key }) {
				owner = kind
			}
		}
		fields := change.Fields(owner)
		field = fields[slices.IndexFunc(fields, func(one change.Field) bool { return one.Key == key })]
		in = field.Type
	}
	return owner, field
}

func TestReferenceIsCurrent(t *testing.T) {
	var page strings.Builder
	page.WriteString(referenceIntro)
	comments := sources{}
	for _, s := range sections() {
		var written map[string]any
		require.NoError(t, yaml.Unmarshal([]byte(s.sample), &written))
		defaulted := plain.Tree(s.sample.Load(t))
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n| Key | Default | Meaning | Impact of an edit |\n|---|---|---|---|\n", s.title, s.intro)
		for _, entry := range s.entries {
			require.NotEmpty(t, entry.Impact, "%s has no row in %s", entry.Field, s.title)
			owner, field := find(s.kind, string(entry.Field))
			m, at := comments.meaningOf(t, owner, field), keys(s.path, string(entry.Field))
			if m.required {
				m.fallback = "required"
			}
			if value := plain.At(defaulted, at...); m.fallback == "" && value != nil && plain.At(written, at...) == nil && reflect.TypeOf(value).Kind() != reflect.Map {
				m.fallback = "`" + strings.NewReplacer(`","`, ", ", `"`, "").Replace(plain.JSON(value)) + "`"
			}
			impact := fmt.Sprintf("`%s`: %s", entry.Impact, entry.Reason)
			if entry.Cases != "" {
				impact += " (" + entry.Cases + ")"
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s | %s |\n", entry.Field, m.fallback, m.prose, impact)
		}
	}
	golden.Equal(t, root+"/docs/reference.md", page.String(), "the page no longer matches the types and the impact tables")
}
