package tests

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/tests/sandbox/awsfake"
)

func TestSiteEdits(t *testing.T) {
	t.Parallel()
	const settings, deployer = "sites.west.eks.", "arn:aws:iam::" + awsfake.Account + ":role/next-deployer"
	s := newStack(t, "sites", "testdata/site.yaml", edits{
		settings + "zones": "[us-west-2b, us-west-2c]", pools + "system.zonal": "true", pools + "system.size": "2",
	})
	s.step("credentials of another account are refused", func(*testing.T) {
		s.refused(edits{settings + "accountId": `"999999999999"`}, awsfake.Account)
	})
	s.step("a zone that does not exist can be corrected", func(*testing.T) {
		s.edit(edits{settings + "zones": "[us-west-2b, us-west-2g]"})
		s.upFails("us-west-2g")
		s.edit(edits{settings + "zones": "[us-west-2b, us-west-2c]"})
	})
	s.up()
	site := s.eksSite("west", "us-west-2")
	principals := func() []string {
		return must(site.eks.ListAccessEntries(site.ctx(), &eks.ListAccessEntriesInput{ClusterName: &site.name})).AccessEntries
	}

	s.step("what would lock the deployer out is refused", func(*testing.T) {
		s.refused(edits{settings + "api": remove}, "lets nobody reach the Kubernetes API")
		s.refused(edits{settings + "assumeRole": deployer}, "first add it to access as an admin")
		s.refused(edits{settings + "access.me": "{principal: '" + awsfake.UserARN + "', role: view}"}, "would lock out "+awsfake.UserARN)
	})
	s.step("zones, NAT, logs, ranges and access change in place, and no subnet moves", func(t *testing.T) {
		before := site.subnets()
		result := site.apply(edits{
			settings + "zones": "[us-west-2c, us-west-2a, us-west-2b]", pools + "system.size": "3", settings + "vpc.nat": "perZone",
			settings + "logs": "{types: [scheduler], retentionDays: 7}", settings + "accountId": `"` + awsfake.Account + `"`,
			settings + "api":         "{publicCidrs: [198.51.100.0/24], privateCidrs: [10.8.0.0/16]}",
			settings + "access.next": "{principal: '" + deployer + "', role: admin}",
		})
		assert.Contains(t, result.said, "make sure that the deployer's address is still among them")
		assert.Len(t, site.subnets(), 6)
		assert.Subset(t, site.subnets(), before)
		assert.Len(t, site.groups()["system"], 3)
		assert.Empty(t, result.of(awsfake.NodeTerminated, ""))
		network := site.describe().ResourcesVpcConfig
		assert.Equal(t, []string{"198.51.100.0/24"}, network.PublicAccessCidrs)
		group := must(site.ec2.DescribeSecurityGroups(t.Context(), &ec2.DescribeSecurityGroupsInput{GroupIds: network.SecurityGroupIds})).SecurityGroups[0]
		assert.Equal(t, "10.8.0.0/16", *group.IpPermissions[0].IpRanges[0].CidrIp)
		assert.Contains(t, plain.JSON(site.describe().Logging), `{"Enabled":true,"Types":["scheduler"]}`)
		assert.Contains(t, principals(), deployer)
	})
	s.step("a new kubeconfig replaces nothing in the cluster", func(t *testing.T) {
		result := site.apply(edits{settings + "assumeRole": deployer})
		assert.Contains(t, s.output("kubeconfigs.west"), deployer)
		assert.Len(t, result.touched("pulumi:providers:kubernetes"), 1)
		assert.Empty(t, result.touched("Release"))
		assert.Empty(t, site.Journal()[result.podsSince:])
		assert.NotContains(t, principals(), awsfake.UserARN)
		s.refused(edits{settings + "assumeRole": remove}, "the deployer would be locked out")
	})
	s.step("a founding zone can be left", func(t *testing.T) {
		s.edit(edits{settings + "zones": "[us-west-2a, us-west-2c]"})
		s.up()
		assert.Len(t, site.groups()["system"], 2)
		assert.Len(t, site.nodes("system"), 3)
		assert.Len(t, site.subnets(), 5, "the control plane keeps its private subnet there")
		s.settled()
	})
	s.step("rebuilding, renaming or removing the site needs permission", func(*testing.T) {
		s.refused(edits{settings + "vpc.cidr": "10.60.0.0/16"}, "{path: sites.west.eks.vpc.cidr, action: replace}")
		s.refused(edits{settings + "region": "us-west-1", settings + "zones": "[us-west-1a, us-west-1c]"}, "{path: sites.west.eks.region, action: replace}")
		s.refused(edits{"sites.pacific": plain.JSON(plain.At(s.file, "config", "shoal:sites", "west")), "sites.west": remove}, "{path: sites.west, action: delete}")
	})
	s.step("with permission the new site is built, and no budget holds up the old one", func(t *testing.T) {
		s.edit(edits{pools + "system.labels": "{app: web}"})
		s.up()
		site.runApp("web", 1, 0)
		s.edit(edits{settings + "vpc.cidr": "10.60.0.0/16", "allow": "[{path: sites.west.eks.vpc.cidr, action: replace}]"})
		s.up()
		rebuilt := s.eksSite("west", "us-west-2")
		require.NotEqual(t, site.name, rebuilt.name)
		assert.True(t, rebuilt.history().of(awsfake.NodeLaunched, "").before(site.history().of(awsfake.ClusterDeleted, "")))
		assert.Len(t, rebuilt.nodes("system"), 3)
		again := s.preview()
		assert.Empty(t, again.steps)
		assert.Contains(t, again.said, "allow[0]: allows nothing")
	})
}
