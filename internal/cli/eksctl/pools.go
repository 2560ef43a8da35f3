package eksctl

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/site"
	"github.com/shoal-iac/shoal/internal/stackfile"
)

// eksctl's defaults, written out because Shoal's differ.
const (
	eksctlType = "m5.large"
	eksctlSize = 2
	eksctlGiB  = 80
)

// groupLabel is on each of eksctl's nodes. Its value is the name of the node's group.
const groupLabel = "alpha.eksctl.io/nodegroup-name"

func groups(config *value) []*value {
	return slices.Concat(config.get("managedNodeGroups").items(), config.get("nodeGroups").items())
}

func (c *converter) pools(config *value, siteName string, on cluster) map[string]nodespec.Pool {
	pools, hasSystemPool := map[string]nodespec.Pool{}, false
	families := c.families(c.linuxGroups(config), on)
	for _, family := range families {
		family.name = c.familyName(family.groups, on.Region, pools)
		at := stackfile.PoolPath(siteName, family.name)
		pool := c.merge(family.groups, at, on)
		pools[family.name] = pool
		hasSystemPool = hasSystemPool || site.Pool{Assigned: nodespec.Assigned{Pool: pool}}.ForSystemPods()
		c.notePool(family.groups, pool, at)
	}
	c.noteNodes(families, stackfile.SitePath(siteName).Field("nodePools"))
	c.noteZones(families, pools, siteName)
	if !hasSystemPool {
		key := nearestName("system", "", pools)
		pools[key] = nodespec.Pool{Machine: nodespec.Machine{InstanceType: eksctlType}, Size: new(eksctlSize)}
		c.assume(stackfile.PoolPath(siteName, key), "is added, as system pods need an untainted, on-demand pool that is never empty")
	}
	return pools
}

func (c *converter) linuxGroups(config *value) []*value {
	c.usable(config.get("managedNodeGroups"), yaml.SequenceNode, "a list")
	c.usable(config.get("nodeGroups"), yaml.SequenceNode, "a list")
	return slices.DeleteFunc(groups(config), func(group *value) bool {
		if isWindows(group) {
			c.leave(group, "Shoal has no Windows nodes")
		}
		return !c.usable(group, yaml.MappingNode, "a map")
	})
}

func isWindows(group *value) bool {
	return strings.HasPrefix(strings.ToLower(group.get("amiFamily").peek()), "windows")
}

// notePool says what a pool has that its groups did not ask for.
func (c *converter) notePool(groups []*value, pool nodespec.Pool, at problem.Path) {
	if !slices.ContainsFunc(listedTypes(groups[0]), func(v *value) bool { return v.peek() == pool.InstanceType }) {
		if namesType(groups[0]) {
			c.assume(at.Field("instanceType"), "%s is a guess, as what chose the group's type is not carried over", eksctlType)
		} else {
			c.assume(at.Field("instanceType"), "%s is eksctl's default", eksctlType)
		}
	}
	if anyHas(groups, "launchTemplate") && anyLacks(groups, "volumeSize") {
		c.assume(at.Field("disk.size"), "%s is a guess, as the launch template is not carried over", pool.Disk.Size)
	}
	if pool.Autoscale != nil {
		c.assume(at.Field("autoscale"), "installs Cluster Autoscaler, which removes idle nodes down to %d; use size for a fixed count", pool.Autoscale.Min)
	}
	if slices.ContainsFunc(groups, func(group *value) bool { return group.path.Within("nodeGroups") }) {
		c.assume(at, "is a managed node group, but eksctl's was self-managed")
	}
	if anyLacks(groups, "privateNetworking") {
		c.assume(at, "has private nodes, but eksctl's nodes had public addresses")
	}
}

// noteNodes says once how all of Shoal's nodes differ from eksctl's defaults.
func (c *converter) noteNodes(families []*family, at problem.Path) {
	var groups []*value
	for _, family := range families {
		groups = append(groups, family.groups...)
	}
	if anyLacks(groups, "disablePodIMDS") {
		c.assume(at, "pods cannot reach the instance metadata, which eksctl allows by default; give a pod that used its node's role a role of its own")
	}
	if anyLacks(groups, "iam.instanceRoleARN") {
		c.assume(at, "the nodes' role lacks AmazonSSMManagedInstanceCore, which eksctl adds by default; for Session Manager, name a role that has it in eks.iam.nodeRole")
	}
	if anyLacks(groups, "volumeEncrypted") {
		c.assume(at, "root disks are encrypted, which eksctl leaves to the account's default")
	}
	if len(groups) > 0 {
		c.assume(at, "nodes have the label %s, and not eksctl's %s; change the pods that select by it", nodespec.PoolLabel, groupLabel)
	}
}

func anyHas(groups []*value, keys string) bool {
	return slices.ContainsFunc(groups, func(group *value) bool { return group.get(keys) != nil })
}

func anyLacks(groups []*value, keys string) bool {
	return slices.ContainsFunc(groups, func(group *value) bool { return group.get(keys) == nil })
}
