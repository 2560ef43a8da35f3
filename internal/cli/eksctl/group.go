package eksctl

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/internal/problem"
)

// pool converts one node group.
func (c *converter) pool(group *value, at problem.Path, on cluster) nodespec.Pool {
	pool := nodespec.Pool{
		Machine: nodespec.Machine{
			Spot:         c.spot(group),
			Zones:        c.groupZones(group, on),
			Disk:         nodespec.Disk{Size: nodespec.Quantity(fmt.Sprint(or(c.number(group.get("volumeSize"), at.Field("disk.size")), eksctlGiB), "Gi"))},
			Tags:         c.tags(group.get("tags"), at.Field("tags")),
			Role:         c.text(group.get("iam.instanceRoleARN"), at.Field("role")),
			ImageVersion: c.image(group, at.Field("imageVersion"), on),
			Upgrade:      nodespec.Upgrade{MaxUnavailable: c.number(group.get("updateConfig.maxUnavailable"), at.Field("upgrade.maxUnavailable"))},
		},
		Labels: c.texts(group.get("labels"), at.Field("labels")),
		Taints: c.taints(group.get("taints"), at.Field("taints")),
	}
	c.types(group, at, &pool.Machine)
	pool.Kubelet = c.kubelet(group, at.Field("kubelet"))
	c.size(group, at, &pool)
	c.leave(group.get("launchTemplate"), "Shoal makes the launch template, so copy its instance type and disk size into the pool")
	c.choice(group.get("volumeType"), map[string]string{"gp3": ""}, "root disks are gp3")
	c.same(group.get("volumeIOPS"), strconv.Itoa(awsspec.BaselineIOPS))
	c.same(group.get("volumeThroughput"), strconv.Itoa(awsspec.BaselineThroughput))
	c.same(group.get("containerRuntime"), "containerd")
	c.always(group.get("volumeEncrypted"), "root disks are encrypted")
	c.always(group.get("privateNetworking"), "nodes are private")
	c.always(group.get("disableIMDSv1"), "nodes have IMDSv2 only")
	c.always(group.get("disablePodIMDS"), "pods cannot reach the instance metadata")
	c.always(group.get("propagateASGTags"), "a pool's tags reach its Auto Scaling groups")
	return pool
}

// tags leaves out those by which another tool finds what is its own.
func (c *converter) tags(listed *value, at problem.Path) map[string]string {
	for _, tag := range listed.entries() {
		switch owner, _, _ := strings.Cut(tag.key, "/"); {
		case strings.HasPrefix(tag.key, "k8s.io/cluster-autoscaler/"):
			c.leave(tag, "Shoal sets the autoscaler's tags itself, on each pool that has autoscale")
		case owner == "karpenter.sh":
			c.leave(tag, "Karpenter is not carried over, and the one that runs would find Shoal's resources by this tag")
		case strings.HasSuffix(owner, "eksctl.io") || owner == "eksctl.cluster.k8s.io":
			c.leave(tag, "eksctl marks its own resources with this tag")
		}
	}
	return c.texts(listed, at)
}

// image gives the release, which means something only for the same image of the same Kubernetes.
func (c *converter) image(group *value, at problem.Path, on cluster) string {
	const image = "nodes run EKS's own Amazon Linux 2023 image"
	family, release := group.get("amiFamily"), group.get("releaseVersion")
	if c.same(family, "AmazonLinux2023"); !c.carried[family] {
		c.leave(family, image)
	}
	c.leave(group.get("ami"), image+", whose release imageVersion can pin")
	if c.left[family] != "" || group.get("ami") != nil {
		c.leave(release, "goes with the group's image, which is replaced")
		c.leave(group.get("bottlerocket"), "goes with the group's image, which is replaced; a pool has kubelet and sysctls")
	}
	if on.versionIsGuess {
		c.leave(release, goesWithVersion)
	}
	return c.text(release, at)
}

func listedTypes(group *value) []*value {
	return slices.Concat([]*value{group.get("instanceType")}, group.get("instanceTypes").items(), group.get("instancesDistribution.instanceTypes").items())
}

// namesType reports whether anything takes the place of eksctl's default type.
func namesType(group *value) bool {
	return slices.ContainsFunc([]string{"instanceType", "instanceTypes", "instancesDistribution.instanceTypes", "instanceSelector", "launchTemplate"},
		func(keys string) bool { return group.get(keys) != nil })
}

func (c *converter) types(group *value, at problem.Path, machine *nodespec.Machine) {
	for _, one := range listedTypes(group) {
		switch kind := one.peek(); {
		case kind == "mixed" || kind == machine.InstanceType || slices.Contains(machine.FallbackTypes, kind):
			c.text(one, "")
		case machine.InstanceType == "":
			machine.InstanceType = c.text(one, at.Field("instanceType"))
		case c.text(one, at.Field("fallbackTypes").Index(len(machine.FallbackTypes))) != "":
			machine.FallbackTypes = append(machine.FallbackTypes, kind)
		}
	}
	if machine.InstanceType == "" && namesType(group) {
		for _, limit := range []string{"maxPodsPerNode", "kubeletExtraConfig.maxPods"} {
			c.leave(group.get(limit), "goes with the group's instance type, which is replaced; set kubelet.maxPods once you have chosen one")
		}
	}
	machine.InstanceType = cmp.Or(machine.InstanceType, eksctlType)
}

// spot takes a mixed group for an on-demand one, which is the safer of the two.
func (c *converter) spot(group *value) bool {
	base, share := group.get("instancesDistribution.onDemandBaseCapacity"), group.get("instancesDistribution.onDemandPercentageAboveBaseCapacity")
	onDemand, percent := or(c.number(base, ""), 0), or(c.number(share, ""), 100)
	allSpot := onDemand == 0 && percent == 0 && c.left[base] == ""
	if percent != 100 && !allSpot {
		c.leave(share, "a pool is all spot or all on-demand, and this one is on-demand; add a second with spot: true")
	}
	return or(c.truth(group.get("spot"), ""), false) || allSpot
}

func (c *converter) size(group *value, at problem.Path, pool *nodespec.Pool) {
	low, high, desired := c.number(group.get("minSize"), at), c.number(group.get("maxSize"), at), c.number(group.get("desiredCapacity"), at)
	fewest := or(cmp.Or(low, desired), min(eksctlSize, or(high, eksctlSize)))
	most := or(high, max(fewest, or(desired, 0)))
	if fewest == most {
		pool.Size = &fewest
	} else {
		pool.Autoscale = &nodespec.Autoscale{Min: fewest, Max: most}
		c.carry(group.get("maxSize"), at.Field("autoscale.max"))
	}
	if or(desired, fewest) != fewest {
		c.leave(group.get("desiredCapacity"), "the pool starts with minSize nodes")
	}
}

// taints reads both of eksctl's forms: a list, or a map of "value:Effect".
func (c *converter) taints(listed *value, at problem.Path) []nodespec.Taint {
	var taints []nodespec.Taint
	for _, one := range slices.Concat(listed.items(), listed.entries()) {
		if c.left[one] != "" {
			continue
		}
		taint := nodespec.Taint{Key: one.key}
		if listed.kind == yaml.SequenceNode {
			taint = nodespec.Taint{Key: c.text(one.get("key"), ""), Value: c.text(one.get("value"), ""), Effect: c.text(one.get("effect"), "")}
		} else if value, effect, both := strings.Cut(one.text, ":"); both {
			taint.Value, taint.Effect = value, effect
		} else {
			taint.Effect = one.text
		}
		c.carry(one, at.Index(len(taints)))
		c.carry(one, at.Index(len(taints)).Field("effect"))
		taints = append(taints, taint)
	}
	return taints
}
