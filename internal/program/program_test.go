package program

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/stackfile"
	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

func deployProd(t *testing.T, stack string, old snapshot) snapshot {
	t.Helper()
	content, err := os.ReadFile("../../Pulumi.prod.yaml")
	require.NoError(t, err)
	config, err := stackfile.Parse(content)
	require.NoError(t, err)
	resources, err := preview(stack, old, func(ctx *pulumi.Context) error { return Deploy(ctx, config) })
	require.NoError(t, err)
	return resources
}

func TestInvalidFileRegistersNothing(t *testing.T) {
	resources, err := deploy(nil, stacktest.EKS.Edit(stacktest.Pool, "size=-1; sise=2").Config(t))
	require.ErrorContains(t, err, stacktest.Pool+".size: ")
	require.ErrorContains(t, err, stacktest.Pool+".sise: ")
	require.Empty(t, resources)
}

func TestStacksShareNoCloudName(t *testing.T) {
	cloudNames := func(stack string) []string {
		var all []string
		for id, one := range deployProd(t, stack, nil) {
			// A DNS record has the user's name, and an inline policy's is unique within its role.
			if !strings.HasPrefix(id.kind, "aws:") || id.kind == "aws:route53/record:Record" || id.kind == "aws:iam/rolePolicy:RolePolicy" {
				continue
			}
			for _, key := range []resource.PropertyKey{"name", "nodeGroupName", "bucket"} {
				if value := one.inputs[key]; value.IsString() && !strings.HasPrefix(value.StringValue(), "id:") {
					all = append(all, id.kind+" "+value.StringValue())
				}
			}
		}
		return all
	}
	// These are alike in all that a shortened name keeps.
	long := strings.Repeat("production-", 8)
	first, second := cloudNames(long+"a"), cloudNames(long+"b")
	require.Greater(t, len(first), 30)
	for _, name := range first {
		assert.NotContains(t, second, name)
	}
}

func TestRenamingTheStackChangesNothing(t *testing.T) {
	before := deployProd(t, "prod", nil)
	require.Empty(t, deployProd(t, "live", before).changedSince(before))
}

func TestAddingADatabaseTouchesNothingElse(t *testing.T) {
	before := settled(t, stacktest.EKS)
	after, err := deploy(before, stacktest.EKS.Edit(stacktest.Site, "tidbClusters.billing={version: v8.5.7}").Config(t))
	require.NoError(t, err)
	changed := after.changedSince(before)
	require.NotEmpty(t, changed)
	for _, id := range changed {
		assert.Contains(t, id, " west.billing")
	}
}

func TestRespellingChangesNothing(t *testing.T) {
	before := settled(t, stacktest.EKS)
	for _, edit := range []string{
		"eks.zones=[us-west-2c, us-west-2a, us-west-2b]",
		"eks.logs.types=[authenticator, audit, api]; eks.vpc={cidr: 10.0.0.0/16, nat: perZone}",
		"nodePools.apps.disk.size=51200Mi; nodePools.apps.labels={}; nodePools.apps.taints=[]",
		"tidbClusters.orders.tikv.resources={cpu: 1000m, memory: 4096Mi}; tidbClusters.orders.tikv.config={}",
	} {
		after, err := deploy(before, stacktest.EKS.Edit(stacktest.Site, edit).Config(t))
		require.NoError(t, err)
		assert.Empty(t, after.changedSince(before), edit)
	}
}

func TestTagsReachNoLaunchTemplateOrPod(t *testing.T) {
	before := settled(t, stacktest.EKS)
	after, err := deploy(before, stacktest.EKS.Edit("", "tags={team: db}").Config(t))
	require.NoError(t, err)
	require.ElementsMatch(t, plain.Keys(before.declarations()), plain.Keys(after.declarations()))
	require.NotRegexp(t, "LaunchTemplate|TidbCluster", strings.Join(after.changedSince(before), "\n"))
}

func TestEveryPlatformOfAStackFileIsDeployedAndWalked(t *testing.T) {
	var keys, blocks []string
	for _, facts := range stackfile.Platforms() {
		keys = append(keys, facts.Key)
	}
	for _, one := range walked {
		blocks = append(blocks, one.block)
	}
	assert.ElementsMatch(t, keys, slices.Collect(maps.Keys(platforms)))
	assert.ElementsMatch(t, keys, blocks)
}
