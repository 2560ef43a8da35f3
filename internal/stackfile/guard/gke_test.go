package guard_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

func TestGKERefusals(t *testing.T) {
	for edit, remedy := range map[string]string{
		`kubernetesVersion="1.33"`: "GKE would ignore a lower version",
		`kubernetesVersion="1.36"`: `go to "1.35" first`,
		"nodePools.apps.upgrade.maxSurge=2; nodePools.apps.instanceType=n2-standard-8": "change upgrade alone",
		"nodePools.data.zones=[us-west1-a]":                                            "volumes cannot leave their zones",
		"nodePools.data.localSsds=2":                                                   "add {path: sites.west.nodePools.data.localSsds, action: replace}",
		"gke.project=next-project":                                                     "add {path: sites.west.gke.project, action: replace}",
	} {
		_, problems := review(t, stacktest.GKE, stacktest.GKE.Edit(stacktest.Site, edit))
		assert.ErrorContains(t, problems.Err(), remedy, edit)
	}
}

func TestASiteKeepsItsPlatform(t *testing.T) {
	_, problems := review(t, stacktest.EKS, stacktest.GKE)
	assert.EqualError(t, problems.Err(), "sites.west: a site cannot move from eks to gke; add a new site there, and remove this one afterwards")
}

func TestAnotherArchitectureReplacesAGKEPool(t *testing.T) {
	changes, problems := review(t, stacktest.GKE, stacktest.GKE.Edit(stacktest.Pool, "instanceType=t2a-standard-4"))
	require.NoError(t, problems.Err())
	require.Len(t, changes, 1)
	assert.Equal(t, change.Replace, changes[0].Impact)
}
