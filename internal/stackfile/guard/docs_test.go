package guard_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/testutil/golden"
	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

const (
	impactPage = "../../../docs/impact.md"
	marker     = "<!-- The rest is generated: go test ./internal/stackfile/guard -update -->\n"
)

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
	page.WriteString(intro + marker + "\n## Adding and removing\n\nRenaming something counts as removing it and adding a new one.\n" +
		"Removing a pool that holds database volumes needs `shoal:allow`.\n\n| What | Adding it | Removing it |\n|---|---|---|\n")
	for _, block := range blocks {
		with := stacktest.EKS.Edit(block.path, "="+block.value)
		fmt.Fprintf(&page, "| %s | %s | %s |\n", block.what, onlyVerdict(t, stacktest.EKS, with), onlyVerdict(t, with, stacktest.EKS))
	}
	golden.Equal(t, impactPage, page.String(), "the page no longer matches the impact tables")
}

func onlyVerdict(t *testing.T, old, now stacktest.File) string {
	changes, _ := review(t, old, now)
	require.Len(t, changes, 1)
	reason, _, needsAllow := strings.Cut(changes[0].Reason, "; if you mean it")
	if needsAllow {
		reason += "; this needs `shoal:allow`"
	}
	return fmt.Sprintf("`%s`: %s", changes[0].Impact, reason)
}
