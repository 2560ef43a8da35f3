package eksctl

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/ec2facts"
)

const (
	// placeholderRange is set aside for documentation, so it admits nobody.
	placeholderRange = "203.0.113.0/24"
	eksctlRange      = "192.168.0.0/16"
	goesWithVpc      = "goes with the existing VPC, which is replaced by a new one"
)

func (c *converter) network(config *value, at problem.Path, site *awsspec.Block) {
	vpc := config.get("vpc")
	c.same(config.get("kubernetesNetworkConfig.ipFamily"), "IPv4")
	c.always(vpc.get("controlPlaneOnPrivateSubnets"), "the control plane is in the private subnets")
	if site.Vpc = c.existingVpc(config, at, site.Region); site.Vpc.ID != "" {
		site.Zones = plain.Keys(site.Vpc.Subnets)
		for _, unused := range []*value{vpc.get("cidr"), vpc.get("nat"), config.get("availabilityZones")} {
			c.leave(unused, "an existing VPC and its subnets decide this")
		}
		if private := config.get("privateCluster.enabled"); private.isOn() {
			c.assume(at.Field("vpc.subnets"), "need outbound access, as through a NAT gateway, which the subnets of eksctl's private cluster may lack")
		}
		return
	}
	site.Vpc.CIDR = c.newRange(vpc, at.Field("vpc.cidr"))
	gateways := map[string]string{"HighlyAvailable": "perZone", "Single": "single"}
	site.Vpc.NAT = cmp.Or(c.choice(vpc.get("nat.gateway"), gateways, "private nodes need a NAT gateway, so eks.vpc.nat is single or perZone"), "single")
	if config.get("privateCluster.enabled").isOn() {
		c.assume(at.Field("vpc.nat"), "the VPC has a NAT gateway and public subnets, so nodes can reach the internet, whereas eksctl's private cluster has only VPC endpoints")
	}
	if site.Zones = c.list(config.get("availabilityZones"), at.Field("zones")); len(site.Zones) == 0 {
		site.Zones = guessZones(config, site.Region)
		c.assume(at.Field("zones"), "%s are a guess, as eksctl picks zones at random; list the ones that your account has", strings.Join(site.Zones, ", "))
	}
}

// newRange is the range of a new VPC. Where that is not the input's, neither are the ranges within it.
func (c *converter) newRange(vpc *value, at problem.Path) string {
	written := vpc.get("cidr")
	if vpc.get("id") != nil {
		c.leave(written, goesWithVpc)
	}
	if cidr := c.text(written, at); cidr != "" {
		return cidr
	}
	chosen := eksctlRange
	if old, err := netip.ParsePrefix(written.peek()); err == nil {
		for _, extra := range vpc.get("extraCIDRs").items() {
			if inner, err := netip.ParsePrefix(extra.text); err == nil && inner.Bits() >= old.Bits() && old.Contains(inner.Addr()) {
				c.leave(extra, "goes with vpc.cidr, which holds it and is replaced")
			}
		}
		// Two VPCs that overlap cannot be peered.
		if vpc.get("id") != nil && old.Overlaps(netip.MustParsePrefix(chosen)) {
			chosen = awsspec.Vpc{}.Defaulted().CIDR
		}
	}
	if written != nil || vpc.get("id") != nil {
		c.assume(at, "%s is a guess; it cannot change later, so choose a range that none of your networks has", chosen)
	}
	return chosen
}

// guessZones starts from those that the input names elsewhere. Shoal's rules say which zones a region can have.
func guessZones(config *value, region string) []string {
	var zones []string
	add := func(zone string, evenIfDoubtful bool) {
		if !isZoneOf(region, zone) || zone[len(region)] > ec2facts.LastZone || slices.Contains(zones, zone) {
			return
		}
		before, after := zoneProblems(region, zones), zoneProblems(region, append(slices.Clone(zones), zone))
		if len(after.Errors) <= len(before.Errors) && (evenIfDoubtful || len(after.Warnings) <= len(before.Warnings)) {
			zones = append(zones, zone)
		}
	}
	for _, group := range groups(config) {
		for _, zone := range group.get("availabilityZones").items() {
			add(zone.text, true)
		}
	}
	for _, subnet := range subnets(config.get("vpc")) {
		add(zoneOf(subnet), true)
	}
	for letter := 'a'; len(zones) < 3 && letter <= ec2facts.LastZone; letter++ {
		add(region+string(letter), false)
	}
	slices.Sort(zones)
	return zones
}

func zoneProblems(region string, zones []string) *problem.List {
	problems := &problem.List{}
	awsspec.Vpc{}.Defaulted().Validate("", region, zones, problems)
	return problems
}

func isZoneOf(region, zone string) bool {
	letter, ours := strings.CutPrefix(zone, region)
	return ours && len(letter) == 1 && letter >= "a" && letter <= "z"
}

func subnets(vpc *value) []*value {
	return slices.Concat(vpc.get("subnets.private").entries(), vpc.get("subnets.public").entries())
}

// zoneOf may be only a name, as eksctl looks up the zone of a subnet that has an ID.
func zoneOf(subnet *value) string { return cmp.Or(subnet.get("az").peek(), subnet.key) }

// privateSubnets has the ID of one in each zone.
func (c *converter) privateSubnets(vpc *value, at problem.Path, region string) map[string]string {
	ids := map[string]string{}
	for _, subnet := range vpc.get("subnets.private").entries() {
		switch zone := zoneOf(subnet); {
		case subnet.get("id") == nil || !isZoneOf(region, zone):
			c.leave(subnet, "eks.vpc.subnets needs both its ID and its zone in %s; give it id and az", region)
		case ids[zone] != "":
			c.leave(subnet, "eks.vpc.subnets has one subnet in each zone")
		case c.text(subnet.get("id"), at.Key(zone)) != "":
			ids[zone] = subnet.get("id").text
			c.text(subnet.get("az"), "")
			c.leave(subnet.get("cidr"), "the existing subnet decides this")
		}
	}
	return ids
}

// existingVpc is zero unless the input has all that Shoal needs of one.
func (c *converter) existingVpc(config *value, at problem.Path, region string) awsspec.Vpc {
	vpc := config.get("vpc")
	reason := "an existing VPC needs its id, and private subnets in two zones, each with its id and az, so the stack file makes a new one"
	switch {
	case config.get("outpost") != nil:
		reason = "goes with the Outpost, which is not carried over, so the stack file makes a new VPC"
	case vpc.get("id") == nil && !anyHas(subnets(vpc), "id"):
		reason = "Shoal divides eks.vpc.cidr into subnets itself"
	default:
		existing := awsspec.Vpc{ID: c.text(vpc.get("id"), at.Field("vpc.id")), Subnets: c.privateSubnets(vpc, at.Field("vpc.subnets"), region)}
		if existing.ID != "" && len(existing.Subnets) >= 2 {
			for _, subnet := range vpc.get("subnets.private").entries() {
				if c.carried[subnet.get("id")] {
					c.carry(subnet.get("id"), at.Field("zones"))
				}
			}
			c.leave(vpc.get("subnets.public"), "nodes and load balancers are in the private subnets")
			return existing
		}
	}
	c.leave(vpc.get("id"), "%s", reason)
	c.leave(vpc.get("subnets"), "%s", reason)
	return awsspec.Vpc{}
}

// groupZones reads a group's zones, or else those of its subnets.
func (c *converter) groupZones(group *value, on cluster) []string {
	var zones []string
	add := func(from *value, zone string) {
		if !slices.Contains(on.Zones, zone) {
			c.leave(from, "the pool's zones must be among the site's, which are %s", strings.Join(on.Zones, ", "))
		}
		if c.text(from, "") != "" && !slices.Contains(zones, zone) {
			zones = append(zones, zone)
		}
	}
	if listed := group.get("availabilityZones"); c.usable(listed, yaml.SequenceNode, "a list") {
		for _, zone := range listed.items() {
			add(zone, zone.text)
		}
	}
	if on.Vpc.ID == "" {
		c.leave(group.get("subnets"), "the stack file makes a new VPC, which has other subnets; set the pool's zones")
		return zones
	}
	known := subnets(on.vpc)
	for _, named := range group.get("subnets").items() {
		i := slices.IndexFunc(known, func(subnet *value) bool { return subnet.key == named.text || subnet.get("id").peek() == named.text })
		if i < 0 || !isZoneOf(on.Region, zoneOf(known[i])) {
			c.leave(named, "vpc.subnets does not give this subnet's zone; add that to the pool's zones")
			continue
		}
		zone := zoneOf(known[i])
		if add(named, zone); c.carried[named] && on.Vpc.Subnets[zone] != known[i].get("id").peek() {
			c.remark(named, "only its zone is carried over, as nodes in %s use the site's subnet there, %s", zone, on.Vpc.Subnets[zone])
		}
	}
	return zones
}
