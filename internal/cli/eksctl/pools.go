package eksctl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/kubeletconfig"
	"github.com/shoal-iac/shoal/internal/site"
	"github.com/shoal-iac/shoal/internal/stackfile"
)

// eksctl's defaults, written out because Shoal's differ.
const (
	eksctlType = "m5.large"
	eksctlSize = 2
	eksctlGiB  = 80
)

func groups(config *value) []*value {
	return slices.Concat(config.get("managedNodeGroups").items(), config.get("nodeGroups").items())
}

func (c *converter) pools(config *value, siteName string) map[string]nodespec.Pool {
	c.usable(config.get("managedNodeGroups"), yaml.SequenceNode, "a list")
	c.usable(config.get("nodeGroups"), yaml.SequenceNode, "a list")
	pools, hasSystemPool := map[string]nodespec.Pool{}, false
	for _, group := range groups(config) {
		if strings.HasPrefix(group.get("amiFamily").peek(), "Windows") {
			c.leave(group, "Shoal has no Windows nodes")
		}
		if !c.usable(group, yaml.MappingNode, "a map") {
			continue
		}
		key := c.name(group.get("name"), "pool", pools)
		at := stackfile.PoolPath(siteName, key)
		pools[key] = c.pool(group, at)
		hasSystemPool = hasSystemPool || site.Pool{Assigned: nodespec.Assigned{Pool: pools[key]}}.ForSystemPods()
		if group.path.Within("nodeGroups") {
			c.assume(at, "is a managed node group, but eksctl's was self-managed")
		}
		if group.get("privateNetworking") == nil {
			c.assume(at, "has private nodes, but eksctl's nodes had public addresses")
		}
	}
	if !hasSystemPool {
		key := nearestName("system", "", pools)
		pools[key] = nodespec.Pool{Machine: nodespec.Machine{InstanceType: eksctlType}, Size: new(eksctlSize)}
		c.assume(stackfile.PoolPath(siteName, key), "is added, as system pods need an untainted, on-demand pool that is never empty")
	}
	return pools
}

func (c *converter) pool(group *value, at problem.Path) nodespec.Pool {
	pool := nodespec.Pool{
		Machine: nodespec.Machine{
			Spot:         c.spot(group),
			Zones:        c.list(group.get("availabilityZones"), at.Field("zones")),
			Disk:         nodespec.Disk{Size: nodespec.Quantity(fmt.Sprint(or(c.number(group.get("volumeSize"), at.Field("disk.size")), eksctlGiB), "Gi"))},
			Tags:         c.texts(group.get("tags"), at.Field("tags")),
			Role:         c.text(group.get("iam.instanceRoleARN"), at.Field("role")),
			ImageVersion: c.text(group.get("releaseVersion"), at.Field("imageVersion")),
			Kubelet:      c.kubelet(group, at.Field("kubelet")),
		},
		Labels: c.texts(group.get("labels"), at.Field("labels")),
		Taints: c.taints(group.get("taints"), at.Field("taints")),
	}
	c.types(group, at, &pool.Machine)
	c.size(group, at, &pool)
	const image = "nodes run EKS's own Amazon Linux 2023 image"
	c.choice(group.get("amiFamily"), map[string]string{"AmazonLinux2023": ""}, image)
	c.leave(group.get("ami"), image)
	c.leave(group.get("launchTemplate"), "Shoal makes the launch template, so copy its instance type and disk size into the pool")
	c.choice(group.get("volumeType"), map[string]string{"gp3": ""}, "root disks are gp3")
	c.always(group.get("volumeEncrypted"), "root disks are encrypted")
	c.always(group.get("privateNetworking"), "nodes are private")
	c.always(group.get("disableIMDSv1"), "nodes have IMDSv2 only")
	return pool
}

func (c *converter) types(group *value, at problem.Path, machine *nodespec.Machine) {
	listed := slices.Concat([]*value{group.get("instanceType")}, group.get("instanceTypes").items(), group.get("instancesDistribution.instanceTypes").items())
	for _, one := range listed {
		switch kind := one.peek(); {
		case kind == "mixed" || kind == machine.InstanceType || slices.Contains(machine.FallbackTypes, kind):
			c.text(one, "")
		case machine.InstanceType == "":
			machine.InstanceType = c.text(one, at.Field("instanceType"))
		case c.text(one, at.Field("fallbackTypes").Index(len(machine.FallbackTypes))) != "":
			machine.FallbackTypes = append(machine.FallbackTypes, kind)
		}
	}
	if machine.InstanceType == "" {
		machine.InstanceType = eksctlType
		c.assume(at.Field("instanceType"), "%s is eksctl's default", eksctlType)
	}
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
		c.assume(at.Field("autoscale"), "installs Cluster Autoscaler, which removes idle nodes down to %d; use size for a fixed count", fewest)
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

// kubelet reads the keys that Shoal writes, as kubeletExtraConfig is a KubeletConfiguration too.
func (c *converter) kubelet(group *value, at problem.Path) nodespec.Kubelet {
	extra := group.get("kubeletExtraConfig")
	perNode := c.number(group.get("maxPodsPerNode"), at.Field("maxPods"))
	if perNode != nil {
		c.leave(extra.get("maxPods"), "maxPodsPerNode sets the same limit")
	}
	var kubelet nodespec.Kubelet
	for _, key := range kubeletconfig.Keys[kubeletconfig.File]() {
		from, to := extra.get(key.Written), at.Field(key.Name)
		switch field := key.In(&kubelet).(type) {
		case *string:
			*field = c.text(from, to)
		case **bool:
			*field = c.truth(from, to)
		case **int:
			*field = c.number(from, to)
		case *[]string:
			*field = c.list(from, to)
		default:
			c.leave(from, "the import cannot read it; copy it to %s", to)
		}
	}
	kubelet.MaxPods = cmp.Or(perNode, kubelet.MaxPods)
	return kubelet
}
