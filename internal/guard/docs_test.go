package guard_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/components/gcp/gcpspec"
	"github.com/shoal-iac/shoal/components/openshift/openshiftspec"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/components/vsphere/vspherespec"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/golden"
	"github.com/shoal-iac/shoal/internal/guard"
	"github.com/shoal-iac/shoal/internal/stackfile/stacktest"
)

const (
	impactPage = "../../docs/impact.md"
	marker     = "<!-- The rest is generated: go test ./internal/guard -update -->\n"
)

var sections = []struct {
	title, intro string
	entries      []change.Entry
}{
	{"Top-level keys", "These have the prefix `shoal:`.", guard.FileImpact().Entries()},
	{"Sites", "Under `sites.<site>`.", guard.SiteImpact().Entries()},
	{"EKS", "Under `sites.<site>.eks`.", awsspec.SiteImpact().Entries()},
	{"Pools on EKS", "Under `sites.<site>.nodePools.<pool>`. The keys from `instanceType` to `tuning`, but for `spot`, also go under a\n" +
		"component's `nodes`. A `replace` needs `shoal:allow` only where pods on the pool have volumes. Nodes with a\n" +
		"database on their local disks are never rolled or replaced, and a type too small for the running pods is refused.", awsspec.PoolImpact().Entries()},
	{"GKE", "Under `sites.<site>.gke`.", gcpspec.SiteImpact().Entries()},
	{"Pools on GKE", "In the same places as on EKS, and with the same need for `shoal:allow`. A group is one GKE node pool.\n" +
		"The machine and its disk, `kubelet`, the Linux settings and `tags` each roll the nodes once.", gcpspec.PoolImpact().Entries()},
	{"vSphere", "Under `sites.<site>.vsphere`.", vspherespec.SiteImpact().Entries()},
	{"Pools on vSphere", "In the same places as on EKS.", vspherespec.PoolImpact().Entries()},
	{"Single-node OpenShift", "Under `sites.<site>.sno`. Workers count as stateless, so no edit here needs `shoal:allow`.", openshiftspec.SiteImpact().Entries()},
	{"OpenShift workers", "Under `sites.<site>.sno.workers.<worker>`. Removing one drains it first.", openshiftspec.WorkerImpact().Entries()},
	{"TiDB Operator", "Under `sites.<site>.tidbOperator`.", tidbspec.OperatorImpact().Entries()},
	{"Databases", "Under `sites.<site>.tidbClusters.<database>`.", tidbspec.ClusterImpact().Entries()},
	{"Components", "Under a database's `pd`, `tikv`, `tidb`, `tiflash`, `ticdc`, `tiproxy` or `monitoring`. Only `tiproxy` has\n" +
		"`version`. Only `monitoring` has the keys from `retentionDays` on, and it has no `replicas` or `config`.", tidbspec.PartImpact().Entries()},
}

// blocks are added to the base file and removed again, to show the guard's own verdicts.
var blocks = []struct{ what, path, value string }{
	{"a site", "sites.east", `{kubernetesVersion: "1.35", nodePools: {system: {instanceType: m7g.large, size: 2}},
		eks: {region: us-east-1, zones: [us-east-1a, us-east-1b], api: {publicCidrs: [203.0.113.0/24]}}}`},
	{"a pool", stacktest.Site + ".nodePools.more", "{instanceType: m7g.large, size: 1}"},
	{"a database", stacktest.Site + ".tidbClusters.more", "{version: v8.5.7}"},
	{"`tiflash`", stacktest.Database + ".tiflash", "{}"},
	{"`ticdc`", stacktest.Database + ".ticdc", "{}"},
	{"`ticdc` with 0 replicas", stacktest.Database + ".ticdc", "{replicas: 0}"},
	{"`tiproxy`", stacktest.Database + ".tiproxy", "{}"},
	{"`monitoring`", stacktest.Database + ".monitoring", "{}"},
}

func TestImpactPageIsCurrent(t *testing.T) {
	kept, err := os.ReadFile(impactPage)
	require.NoError(t, err)
	intro, _, marked := strings.Cut(string(kept), marker)
	require.True(t, marked)

	var page strings.Builder
	page.WriteString(intro + marker + "\n## Adding and removing\n\nA rename is a removal and an addition. " +
		"Removing a pool that holds volumes needs `shoal:allow`.\n\n| What | Adding it | Removing it |\n|---|---|---|\n")
	for _, block := range blocks {
		with := stacktest.EKS.Edit(block.path, "="+block.value)
		fmt.Fprintf(&page, "| %s | %s | %s |\n", block.what, onlyVerdict(t, stacktest.EKS, with), onlyVerdict(t, with, stacktest.EKS))
	}
	for _, section := range sections {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n| Key | Impact | What happens | Special cases |\n|---|---|---|---|\n", section.title, section.intro)
		for _, entry := range section.entries {
			require.NotEmpty(t, entry.Impact, "%s has no row in %s", entry.Field, section.title)
			fmt.Fprintf(&page, "| `%s` | `%s` | %s | %s |\n", entry.Field, entry.Impact, entry.Reason, entry.Cases)
		}
	}
	golden.Equal(t, impactPage, page.String(), "the page no longer matches the impact tables")
}

func onlyVerdict(t *testing.T, old, now stacktest.File) string {
	changes, _ := review(t, old, now)
	require.Len(t, changes, 1)
	reason, _, needsAllow := strings.Cut(changes[0].Reason, "; if you mean it")
	if needsAllow {
		reason += "; needs `shoal:allow`"
	}
	return fmt.Sprintf("`%s`: %s", changes[0].Impact, reason)
}
