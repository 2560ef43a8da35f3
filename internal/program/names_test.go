package program

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
	"github.com/shoal-iac/shoal/internal/vsphere/vspheresdk"
)

// nameLimits are each platform's, by the type of resource.
var nameLimits = map[string]struct {
	input resource.PropertyKey
	most  int
}{
	"aws:eks/cluster:Cluster": {"name", 100}, "aws:eks/nodeGroup:NodeGroup": {"nodeGroupName", 63}, "aws:iam/role:Role": {"name", 64},
	"aws:ec2/launchTemplate:LaunchTemplate": {"name", 128}, "aws:s3/bucketV2:BucketV2": {"bucketPrefix", 37},
	"aws:lb/loadBalancer:LoadBalancer": {"name", 32}, "aws:lb/targetGroup:TargetGroup": {"name", 32},
	"gcp:container/cluster:Cluster": {"name", 40}, "gcp:container/nodePool:NodePool": {"name", 40}, "gcp:compute/network:Network": {"name", 63},
	"gcp:serviceaccount/account:Account": {"accountId", 30}, "gcp:storage/bucket:Bucket": {"name", 63},
	vspheresdk.VirtualMachineType: {"name", 63}, vspheresdk.ResourcePoolType: {"name", 80},
}

func TestNamesAreUniqueAndWithinEachPlatformsLimit(t *testing.T) {
	random, label := rand.New(rand.NewPCG(3, 4)), regexp.MustCompile(`^[a-z]([a-z0-9-]*[a-z0-9])?-?$`)
	// Names that differ only at the end are the ones that shortening would confuse.
	twins := func(most int) (string, string) {
		stem := []byte{'n'}
		for range random.IntN(most - 1) {
			stem = append(stem, "ab1-"[random.IntN(4)])
		}
		return string(stem) + "x", string(stem) + "y"
	}
	checked := map[string]bool{}
	for range 8 {
		for _, base := range []stacktest.File{stacktest.EKS, stacktest.GKE, stacktest.VSphere.Edit("", balanced)} {
			pool, otherPool := twins(63)
			database, otherDatabase := twins(44)
			site, _ := twins(63)
			stack, _ := twins(100)
			own := pick(strings.Contains(string(base), "vsphere"), "{version: v8.5.7}", "{version: v8.5.7, backup: {}}")
			text := strings.NewReplacer("west:", site+":", "apps:", pool+":", "data:", otherPool+":", "pool: data", "pool: "+otherPool).
				Replace(string(base.Edit(stacktest.Site, "tidbClusters."+database+"="+own+"; tidbClusters."+otherDatabase+"="+own)))
			// Only an update names a bucket in Cloud Storage.
			resources, err := runOnMocks(stack, nil, func(ctx *pulumi.Context) error { return Deploy(ctx, stacktest.File(text).Config(t)) }, base != stacktest.GKE)
			require.NoError(t, err)
			taken := map[string]bool{}
			for id, one := range resources {
				if limit, limited := nameLimits[id.kind]; limited {
					name := step.Text(one.inputs, limit.input)
					require.LessOrEqual(t, len(name), limit.most, "%s is named %s", id, name)
					require.Regexp(t, label, name, id)
					require.False(t, taken[id.kind+name], "%s is taken twice", name)
					taken[id.kind+name], checked[id.kind] = true, true
				}
			}
		}
	}
	require.ElementsMatch(t, plain.Keys(nameLimits), plain.Keys(checked))
}
