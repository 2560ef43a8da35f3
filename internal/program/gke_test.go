package program

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/components/gcp"
	"github.com/shoal-iac/shoal/components/gcp/gcpspec"
	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

func TestStackTagsReachNoGKENodePool(t *testing.T) {
	before := settled(t, stacktest.GKE)
	after, err := deploy(before, stacktest.GKE.Edit("", "tags={team: db}").Config(t))
	require.NoError(t, err)
	assert.Equal(t, []string{"gcp:container/cluster:Cluster west/cluster"}, after.changedSince(before))
}

func TestAGKEVersionIsJudgedAgainstTheRunningOne(t *testing.T) {
	refreshed := snapshot{}.with(settled(t, stacktest.GKE), func(resourceID) bool { return true })
	id := resourceID{"gcp:container/cluster:Cluster", "west/cluster"}
	cluster := refreshed[id]
	cluster.outputs = cluster.outputs.Copy()
	cluster.outputs["masterVersion"] = resource.NewProperty("1.36.2-gke.1")
	refreshed[id] = cluster
	for version, passes := range map[string]bool{"1.34": true, "1.35": false, "1.36": true, "1.37": true, "1.38": false} {
		_, err := deploy(refreshed, stacktest.GKE.Edit(stacktest.Site, `kubernetesVersion="`+version+`"`).Config(t))
		assert.Equal(t, passes, err == nil, "%s: %v", version, err)
	}
}

func TestGCPComponentsRejectBadArguments(t *testing.T) {
	_, err := preview("test", nil, func(ctx *pulumi.Context) error {
		const good, bad = "good", "bad"
		project, err := gcp.NewProject(ctx, good, gcp.ProjectArgs{Spec: gcpspec.Project{ID: "my-project", Region: "us-west1"}})
		require.NoError(t, err)
		vpc, err := gcp.NewVpc(ctx, good, gcp.VpcArgs{Project: project, Zones: []string{"us-west1-a"}})
		require.NoError(t, err)
		open := gcpspec.ControlPlane{API: gcpspec.API{PublicCIDRs: []string{"203.0.113.0/24"}}}
		plane, err := gcp.NewControlPlane(ctx, good, gcp.ControlPlaneArgs{Vpc: vpc, KubernetesVersion: "1.35", Spec: open})
		require.NoError(t, err)
		pool := gcpspec.Pool{Pool: nodespec.Pool{Size: new(1), Machine: nodespec.Machine{InstanceType: "e2-standard-4"}}}
		pool.Kubelet.CPUManagerPolicy = "default"
		for want, err := range map[string]error{
			"project: is missing":           failure(gcp.NewProject(ctx, bad, gcp.ProjectArgs{})),
			"bad.Project: is missing":       failure(gcp.NewVpc(ctx, bad, gcp.VpcArgs{})),
			"zones: is missing":             failure(gcp.NewVpc(ctx, bad, gcp.VpcArgs{Project: project})),
			"kubernetesVersion: is missing": failure(gcp.NewControlPlane(ctx, bad, gcp.ControlPlaneArgs{Vpc: vpc, Spec: open})),
			"never register":                failure(gcp.NewNodePool(ctx, bad, gcp.NodePoolArgs{ControlPlane: plane, Spec: pool})),
			"Name: is missing":              failure(gcp.NewStorageClass(ctx, bad, gcp.StorageClassArgs{ControlPlane: plane})),
			"needs a Namespace":             failure(gcp.NewBackupStore(ctx, bad, gcp.BackupStoreArgs{ControlPlane: plane})),
			"Zone: is missing":              failure(gcp.NewDNSName(ctx, bad, gcp.DNSNameArgs{Project: project})),
		} {
			assert.ErrorContains(t, err, want)
		}
		return nil
	})
	require.NoError(t, err)
}
