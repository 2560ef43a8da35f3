//go:build soak

package tests

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/tests/sandbox/awsfake"
)

func TestSoakTheOwnerOfAnEKSClusterCarriesOn(t *testing.T) {
	t.Parallel()
	const pool = "sites.west.nodePools.apps"
	s := newStack(t, "lodger", "../examples/stacks/existing-clouds.yaml", edits{"sites": `{
		west: {eks: {region: us-west-2, cluster: busy}, nodePools: {apps: {instanceType: m7g.large, size: 2, labels: {app: theirs}}}}}`})
	west, ctx := s.existingEKS("west"), t.Context()

	s.step("an identity that is no admin is named", func(*testing.T) {
		s.refused(edits{"sites.west.eks.assumeRole": "arn:aws:iam::" + awsfake.Account + ":role/outsider"}, "outsider", "is not an admin of busy")
	})
	s.up()
	s.step("what the cluster lacks is named", func(*testing.T) {
		s.refused(edits{pool + ".size": remove, pool + ".autoscale": "{min: 2, max: 4}"}, "busy has no running Cluster Autoscaler")
	})

	s.step("an upgrade by the owner rolls nothing", func(t *testing.T) {
		must(west.eks.UpdateClusterVersion(ctx, &eks.UpdateClusterVersionInput{Name: &west.name, Version: new("1.37")}))
		result := s.up()
		assert.Contains(t, result.said, "the pool runs Kubernetes 1.36 and busy runs 1.37")
		assert.Empty(t, result.touched("aws:"))
		assert.Equal(t, "1.36", *west.groups()["apps"][0].Version)
	})
	s.step("a roll takes the cluster's version, unless the pool names another", func(t *testing.T) {
		s.refused(edits{pool + ".kubernetesVersion": `"1.36"`, pool + ".disk.size": "60Gi"}, "EKS would give the new nodes the 1.37 of busy")
		s.edit(edits{pool + ".disk.size": "60Gi"})
		assert.Contains(t, s.up().said, "also takes the nodes from Kubernetes 1.36 to 1.37")
		assert.Equal(t, "1.37", *west.groups()["apps"][0].Version)
	})
	s.step("a failed lookup changes nothing", func(t *testing.T) {
		box.EKS().FailNextIn(west.name, "DescribeCluster")
		result := s.preview()
		assert.Contains(t, result.said, "goes by what the last one found")
		assert.Empty(t, result.steps)
	})

	s.step("removing the site drains the owner's pods from its nodes", func(t *testing.T) {
		west.runApp("theirs", 2, 2)
		since := len(west.history())
		s.edit(edits{"sites": "{east: {eks: {region: us-east-2, cluster: quiet}}}", "allow": "[{path: sites.west, action: delete}]"})
		s.existingEKS("east")
		s.up()
		terminated := west.history()[since:].of(awsfake.NodeTerminated, "")
		require.Len(t, terminated, 2)
		for _, event := range terminated {
			assert.Empty(t, event.Pods, "%s was terminated with pods on it", event.Node)
		}
		assert.Len(t, west.groups(), 1)
	})

	s.step("all that a database lacks is named at once", func(t *testing.T) {
		east := s.existingEKS("east")
		issuer := *east.describe().Identity.Oidc.Issuer
		must(east.eks.DeleteAddon(ctx, &eks.DeleteAddonInput{ClusterName: &east.name, AddonName: new("aws-ebs-csi-driver")}))
		must(east.iam.DeleteOpenIDConnectProvider(ctx, &iam.DeleteOpenIDConnectProviderInput{
			OpenIDConnectProviderArn: new("arn:aws:iam::" + awsfake.Account + ":oidc-provider/" + strings.TrimPrefix(issuer, "https://")),
		}))
		require.NoError(t, east.Uninstall(ctx, "aws-load-balancer-controller"))
		s.refused(edits{"sites.east.tidbClusters.orders": "{version: v8.5.7, backup: {}}"},
			"has no EBS CSI driver", "has no running AWS Load Balancer Controller", "has no OIDC provider")
	})
}
