package program

import (
	"maps"
	"regexp"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

func TestGuardAfterHalfFailedUpdate(t *testing.T) {
	const (
		upgrade   = `kubernetesVersion="1.36"`
		plane     = "Cluster west/cluster$"
		newer     = "tidbClusters.orders.version=v8.5.9"
		object    = "TidbCluster west.orders/cluster$"
		accepted  = object + "|record:.*orders$"
		grown     = "tidbClusters.orders.tikv.storage.size=200Gi"
		billing   = "tidbClusters.billing={version: v8.5.7}"
		restoring = "tidbClusters.billing={version: v8.5.7, restore: {snapshot: 's3://old/one'}}"
		corrected = "tidbClusters.billing={version: v8.5.7, restore: {snapshot: 's3://old/two'}}"
		started   = "billing/cluster$|record:.*billing$"
	)
	// Each edit is to the base file. landed matches the resources that the failed update reached.
	for name, c := range map[string]struct{ failed, landed, next, refusal string }{
		"upgrade that never began is undone":          {upgrade, "^$", "", ""},
		"upgraded control plane cannot go back":       {upgrade, plane, "", "the cluster runs 1.36"},
		"upgrade is finished":                         {upgrade, plane, upgrade, ""},
		"next upgrade waits for the pools":            {upgrade, plane, `kubernetesVersion="1.37"`, "bring that pool to 1.36 first"},
		"untouched pool is held back":                 {upgrade, plane, upgrade + `; nodePools.apps.kubernetesVersion="1.35"`, ""},
		"upgraded group cannot be held back":          {upgrade, plane + "|west.apps/group", upgrade + `; nodePools.apps.kubernetesVersion="1.35"`, "the nodes run 1.36"},
		"unfinished TiDB upgrade is undone":           {newer, accepted, "", ""},
		"finished TiDB upgrade cannot be undone":      {newer, object + "|orders/ready", "", "has run v8.5.9"},
		"undoing stops at the version that ran":       {newer, accepted, "tidbClusters.orders.version=v8.5.6", "has run v8.5.7"},
		"unfinished growth of PD is undone":           {"tidbClusters.billing={version: v8.5.7, pd: {replicas: 3}}", started, "tidbClusters.billing={version: v8.5.7, pd: {replicas: 1}}", ""},
		"unfinished growth is undone":                 {grown, accepted, "", ""},
		"finished growth cannot be undone":            {grown, object + "|orders/ready", "", "keep 200Gi"},
		"undoing stops at the size that landed":       {grown, accepted, "tidbClusters.orders.tikv.storage.size=50Gi", "keep 100Gi"},
		"database that never ran is taken out":        {billing, started, "", ""},
		"database that ran is kept, unrecorded":       {billing, "billing/(cluster|ready)$", "", "tidbClusters.billing: the database is removed"},
		"unrecorded database is finished":             {billing, "billing/cluster$", billing, ""},
		"failed restore is corrected":                 {restoring, started + "|billing/ready$", corrected, ""},
		"failed restore cannot be waved through":      {restoring, started + "|billing/ready$", billing, "part of the data"},
		"mistyped class has a way out":                {"tidbClusters.billing={version: v8.5.7, pd: {storage: {class: fsat}}}", started, billing, "delete its namespace"},
		"first image cannot be older than the nodes'": {"nodePools.apps.imageVersion=1.35.0-20261201", "west.apps/group", "nodePools.apps.imageVersion=1.35.0-20260101", "the nodes run 1.35.0-20261201"},
		"finished restore is final":                   {restoring, "billing", corrected, "a restore fills a new, empty cluster only"},
	} {
		t.Run(name, func(t *testing.T) {
			before := settled(t, stacktest.EKS)
			aimed, err := deploy(before, stacktest.EKS.Edit(stacktest.Site, c.failed).Config(t))
			require.NoError(t, err)
			landed := regexp.MustCompile(c.landed)
			state := before.with(aimed, func(id resourceID) bool { return landed.MatchString(id.String()) })

			_, err = deploy(state, stacktest.EKS.Edit(stacktest.Site, c.next).Config(t))
			if c.refusal == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, c.refusal)
			}
		})
	}
}

func TestUnreadableRecordStopsTheUpdate(t *testing.T) {
	for input, want := range map[string]string{
		`{"format": 99}`: "deployed by a later Shoal",
		"[secret]":       "check that its secrets can be decrypted",
	} {
		state := maps.Clone(settled(t, stacktest.EKS))
		id := resourceID{step.Type, recordPrefix + stacktest.Site}
		state[id] = registered{urn: state[id].urn, outputs: resource.PropertyMap{"input": resource.NewProperty(input)}}
		resources, err := deploy(state, stacktest.EKS.Config(t))
		require.ErrorContains(t, err, want)
		require.Empty(t, resources)
	}
}

func TestProtectionIsReadFromTheState(t *testing.T) {
	protected := stacktest.EKS.Edit("", "protect=true")
	allowed := protected.Allowing(stacktest.Database, "delete")
	removed := allowed.Edit("", stacktest.Database+"=-").Config(t)

	_, err := deploy(settled(t, protected), removed)
	require.ErrorContains(t, err, "takes two updates")
	_, err = deploy(settled(t, protected, allowed), removed)
	require.NoError(t, err)
}

func TestRebuiltSiteSharesNoResourceWithTheOld(t *testing.T) {
	rebuilt := stacktest.EKS.Edit(stacktest.Site, "eks.vpc.cidr=10.9.0.0/16").Allowing(stacktest.Site+".eks.vpc.cidr", "replace")
	before, after := settled(t, stacktest.EKS).declarations(), settled(t, stacktest.EKS, rebuilt).declarations()
	maps.DeleteFunc(after, func(id, _ string) bool { return before[id] == "" })
	require.Equal(t, map[string]string{step.Type + " shoal": before[step.Type+" shoal"]}, after)
}
