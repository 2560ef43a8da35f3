package tests

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/stackfile"
	"github.com/shoal-iac/shoal/internal/stackfile/guard"
	"github.com/shoal-iac/shoal/tests/sandbox/awsfake"
)

// eksSite reads a site back through AWS's APIs.
type eksSite struct {
	cluster
	key, name string

	eks     *eks.Client
	ec2     *ec2.Client
	iam     *iam.Client
	elb     *elb.Client
	scaling *autoscaling.Client
}

// eksSite finds a site of a stack that is up.
func (s *stack) eksSite(key, region string) eksSite {
	name, config := s.output("clusterNames."+key), box.AWSConfig(region, "")
	running, found := box.Cluster(name)
	require.True(s.t, found, "EKS has no cluster %s", name)
	s.owner.Cleanup(running.Stop) // Its processes would slow the tests that follow.
	return eksSite{
		cluster{running, s}, key, name,
		eks.NewFromConfig(config), ec2.NewFromConfig(config), iam.NewFromConfig(config), elb.NewFromConfig(config), autoscaling.NewFromConfig(config),
	}
}

func (e eksSite) ctx() context.Context { return e.stack.t.Context() }

func (e eksSite) describe() *ekstypes.Cluster {
	return must(e.eks.DescribeCluster(e.ctx(), &eks.DescribeClusterInput{Name: &e.name})).Cluster
}

func (e eksSite) addon(name string) *ekstypes.Addon {
	return must(e.eks.DescribeAddon(e.ctx(), &eks.DescribeAddonInput{ClusterName: &e.name, AddonName: &name})).Addon
}

// groups lists the node groups by pool.
func (e eksSite) groups() map[string][]*ekstypes.Nodegroup {
	groups := map[string][]*ekstypes.Nodegroup{}
	for _, name := range must(e.eks.ListNodegroups(e.ctx(), &eks.ListNodegroupsInput{ClusterName: &e.name})).Nodegroups {
		group := must(e.eks.DescribeNodegroup(e.ctx(), &eks.DescribeNodegroupInput{ClusterName: &e.name, NodegroupName: &name})).Nodegroup
		groups[group.Labels["shoal/pool"]] = append(groups[group.Labels["shoal/pool"]], group)
	}
	return groups
}

func (e eksSite) scalingGroup(group *ekstypes.Nodegroup) scalingtypes.AutoScalingGroup {
	names := []string{*group.Resources.AutoScalingGroups[0].Name}
	return must(e.scaling.DescribeAutoScalingGroups(e.ctx(), &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: names})).AutoScalingGroups[0]
}

func (e eksSite) scalingTags(group *ekstypes.Nodegroup) map[string]string {
	tags := map[string]string{}
	for _, tag := range e.scalingGroup(group).Tags {
		tags[*tag.Key] = aws.ToString(tag.Value)
	}
	return tags
}

func (e eksSite) instances() []ec2types.Instance {
	var all []ec2types.Instance
	for _, reservation := range must(e.ec2.DescribeInstances(e.ctx(), &ec2.DescribeInstancesInput{Filters: filter("tag:eks:cluster-name", e.name)})).Reservations {
		all = append(all, reservation.Instances...)
	}
	return all
}

func (e eksSite) template(group *ekstypes.Nodegroup) *ec2types.ResponseLaunchTemplateData {
	return must(e.ec2.DescribeLaunchTemplateVersions(e.ctx(), &ec2.DescribeLaunchTemplateVersionsInput{
		LaunchTemplateId: group.LaunchTemplate.Id, Versions: []string{*group.LaunchTemplate.Version},
	})).LaunchTemplateVersions[0].LaunchTemplateData
}

// volumes lists the EBS volumes of a database's claims whose names begin with prefix.
func (e eksSite) volumes(database, prefix string) []ec2types.Volume {
	all := must(e.ec2.DescribeVolumes(e.ctx(), &ec2.DescribeVolumesInput{
		Filters: slices.Concat(filter("tag-key", "kubernetes.io/cluster/"+e.name), filter("tag:kubernetes.io/created-for/pvc/namespace", "tidb-"+database)),
	})).Volumes
	return slices.DeleteFunc(all, func(volume ec2types.Volume) bool {
		return !strings.HasPrefix(tagsOf(volume.Tags)["kubernetes.io/created-for/pvc/name"], prefix)
	})
}

// loadBalancers lists the region's by host name.
func (e eksSite) loadBalancers() map[string]elbtypes.LoadBalancer {
	all := map[string]elbtypes.LoadBalancer{}
	for _, balancer := range must(e.elb.DescribeLoadBalancers(e.ctx(), &elb.DescribeLoadBalancersInput{})).LoadBalancers {
		all[*balancer.DNSName] = balancer
	}
	return all
}

// subnets lists the ranges of the site's network by subnet.
func (e eksSite) subnets() map[string]string {
	ranges := map[string]string{}
	for _, subnet := range must(e.ec2.DescribeSubnets(e.ctx(), &ec2.DescribeSubnetsInput{Filters: filter("vpc-id", *e.describe().ResourcesVpcConfig.VpcId)})).Subnets {
		ranges[*subnet.SubnetId] = *subnet.CidrBlock
	}
	return ranges
}

func filter(name string, values ...string) []ec2types.Filter {
	return []ec2types.Filter{{Name: &name, Values: values}}
}

func tagsOf(tags []ec2types.Tag) map[string]string {
	byKey := map[string]string{}
	for _, tag := range tags {
		byKey[*tag.Key] = aws.ToString(tag.Value)
	}
	return byKey
}

type journal []awsfake.Event

func (e eksSite) history() journal {
	return slices.DeleteFunc(box.EKS().Journal(), func(event awsfake.Event) bool { return event.Cluster != e.name })
}

// of keeps the events of one action whose group or add-on has part in its name.
func (j journal) of(action awsfake.Action, part string) journal {
	return slices.DeleteFunc(slices.Clone(j), func(event awsfake.Event) bool {
		return event.Action != action || !strings.Contains(event.Group+event.Addon, part)
	})
}

// before reports whether there are events on both sides, and all of these precede all of those.
func (j journal) before(later journal) bool {
	return len(j) > 0 && len(later) > 0 && !j[len(j)-1].Time.After(later[0].Time)
}

// landed is an update, with what EKS did during it.
type landed struct {
	outcome
	journal
	// podsSince is where the cluster's own journal stood before.
	podsSince int
}

// apply lands the edits on a settled site. It requires that no node dies with pods on it, and that
// what was replaced, rolled or left alone is what the impact table said.
func (e eksSite) apply(changes edits) landed {
	s := e.stack
	s.t.Helper()
	old, groupsBefore, since := s.loaded(), e.groups(), len(e.history())
	result := landed{podsSince: len(e.Journal())}
	s.edit(changes)
	now := s.loaded()
	verdicts, _ := guard.Review(guard.AsDeployed(old), now)
	result.outcome = s.up()
	result.journal = e.history()[since:]

	for _, event := range result.of(awsfake.NodeTerminated, "") {
		assert.Empty(s.t, event.Pods, "%s was terminated with pods on it", event.Node)
	}
	said := func(within problem.Path, impact change.Impact) bool {
		return slices.ContainsFunc(verdicts, func(one change.Change) bool { return one.Path.Within(within) && one.Impact == impact })
	}
	e.compareGroups(result, groupsBefore, now, said)
	e.comparePods(result, now, verdicts, said)
	for name, operations := range result.steps {
		// A record cannot change its name in place, nor a schedule, and neither holds anything.
		if !strings.Contains(name, "route53") && !strings.Contains(name, "BackupSchedule") {
			assert.NotContains(s.t, operations, apitype.OpReplace, name)
		}
	}
	return result
}

func (e eksSite) compareGroups(result landed, before map[string][]*ekstypes.Nodegroup, now stackfile.File, said func(problem.Path, change.Impact) bool) {
	for name, pool := range now.Sites[e.key].Named(e.key).Pools() {
		for _, group := range before[name] {
			replaced, rolled := len(result.of(awsfake.GroupDeleted, *group.NodegroupName)) > 0, len(result.of(awsfake.RollStarted, *group.NodegroupName)) > 0
			assert.Equal(e.stack.t, said(pool.Path, change.Replace), replaced, "whether %s was replaced", name)
			assert.Equal(e.stack.t, said(pool.Path, change.Rolling) && !replaced, rolled, "whether %s rolled", name)
		}
	}
}

func (e eksSite) comparePods(result landed, now stackfile.File, verdicts []change.Change, said func(problem.Path, change.Impact) bool) {
	poolsMove := slices.ContainsFunc(verdicts, func(one change.Change) bool {
		return one.Path.Within(stackfile.SitePath(e.key).Field("nodePools")) && one.Impact != change.Create
	})
	for name := range now.Sites[e.key].TidbClusters {
		at, stopped := stackfile.DatabasePath(e.key, name), e.stopped("tidb-"+name, result.podsSince)
		resized := slices.ContainsFunc(verdicts, func(one change.Change) bool {
			return one.Path.Within(at) && strings.HasSuffix(string(one.Path), ".replicas")
		})
		if said(at, change.Rolling) || said(at, change.Replace) {
			assert.NotEmpty(e.stack.t, stopped, "no pod of %s restarted", name)
		} else if !poolsMove && !resized && !said(at, change.Delete) {
			assert.Empty(e.stack.t, stopped, "pods of %s restarted", name)
		}
	}
}

func (s *stack) loaded() stackfile.File {
	file, problems := stackfile.Load(must(stackfile.Parse(s.text())))
	require.NoError(s.t, problems.Err())
	return file
}
