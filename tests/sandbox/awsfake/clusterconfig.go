package awsfake

import (
	"cmp"
	"net/http"
	"net/netip"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
)

type vpcConfig struct {
	ID                   string   `json:"vpcId"`
	Subnets              []string `json:"subnetIds"`
	SecurityGroups       []string `json:"securityGroupIds"`
	ClusterSecurityGroup string   `json:"clusterSecurityGroupId"`
	Public               *bool    `json:"endpointPublicAccess"`
	Private              *bool    `json:"endpointPrivateAccess"`
	PublicCIDRs          []string `json:"publicAccessCidrs"`
}

type accessConfig struct {
	Mode           string `json:"authenticationMode"`
	CreatorIsAdmin *bool  `json:"bootstrapClusterCreatorAdminPermissions"`
}

// authenticationModes is in the only order that a cluster may move through them.
var authenticationModes = []string{"CONFIG_MAP", "API_AND_CONFIG_MAP", "API"}

type encryptionConfig struct {
	Resources []string `json:"resources"`
	Provider  struct {
		KeyARN string `json:"keyArn"`
	} `json:"provider"`
}

type upgradePolicy struct {
	SupportType string `json:"supportType"`
}

type logging struct {
	Setups []logSetup `json:"clusterLogging"`
}

type logSetup struct {
	Types   []string `json:"types"`
	Enabled bool     `json:"enabled"`
}

// with applies a change, in which a type that is not named stays as it is.
func (l logging) with(change logging) logging {
	enabled := map[string]bool{}
	for _, setup := range slices.Concat(l.Setups, change.Setups) {
		for _, kind := range setup.Types {
			enabled[kind] = setup.Enabled
		}
	}
	on, off := logSetup{Enabled: true}, logSetup{}
	for _, kind := range []string{"api", "audit", "authenticator", "controllerManager", "scheduler"} {
		if enabled[kind] {
			on.Types = append(on.Types, kind)
		} else {
			off.Types = append(off.Types, kind)
		}
	}
	return logging{slices.DeleteFunc([]logSetup{on, off}, func(s logSetup) bool { return len(s.Types) == 0 })}
}

// subnet is where instances go.
type subnet struct {
	id, vpc, zone string
	cidr          netip.Prefix
}

// findSubnets returns subnets of one VPC, the cluster's if it has one yet, ordered by zone.
func (c *cluster) findSubnets(ids []string) ([]subnet, error) {
	if len(ids) == 0 {
		return nil, invalid("subnets are required")
	}
	out, err := c.eks.moto.ec2(c.region).DescribeSubnets(c.eks.ctx, &ec2.DescribeSubnetsInput{SubnetIds: ids})
	if err != nil {
		return nil, invalid("The subnets %v could not be found: %v", ids, err)
	}
	var subnets []subnet
	for _, s := range out.Subnets {
		if vpc := cmp.Or(c.VPC.ID, *out.Subnets[0].VpcId); *s.VpcId != vpc {
			return nil, invalid("Subnet %s does not belong to VPC %s", *s.SubnetId, vpc)
		}
		cidr, err := netip.ParsePrefix(*s.CidrBlock)
		if err != nil {
			return nil, err
		}
		subnets = append(subnets, subnet{id: *s.SubnetId, vpc: *s.VpcId, zone: *s.AvailabilityZone, cidr: cidr})
	}
	slices.SortFunc(subnets, func(a, b subnet) int { return cmp.Compare(a.zone, b.zone) })
	return subnets, nil
}

func zonesOf(subnets []subnet) []string {
	var zones []string
	for _, s := range subnets {
		zones = append(zones, s.zone)
	}
	return slices.Compact(zones)
}

func (c *cluster) setVPC(config vpcConfig) error {
	subnets, err := c.findSubnets(config.Subnets)
	if err != nil {
		return err
	}
	zones := zonesOf(subnets)
	switch {
	case len(zones) < 2:
		return invalid("Subnets specified must be in at least two different AZs")
	case c.zones != nil && !slices.Equal(zones, c.zones):
		return invalid("Provided subnets belong to the AZs %v. But they should belong to the exact set of AZs %v "+
			"in which subnets were provided during cluster creation.", zones, c.zones)
	case !*config.Public && !*config.Private:
		return invalid("Private and public endpoint access cannot both be false")
	case len(config.PublicCIDRs) > 40 || len(config.SecurityGroups) > 4:
		return invalid("A cluster can have at most 40 public access CIDRs and 4 security groups")
	}
	for _, cidr := range config.PublicCIDRs {
		if prefix, err := netip.ParsePrefix(cidr); err != nil || prefix.Addr().IsPrivate() {
			return invalid("The following CIDRs are not allowed in publicAccessCidrs: [%s]", cidr)
		}
	}
	config.ID = subnets[0].vpc
	c.VPC, c.zones = config, zones
	return nil
}

func (c *cluster) updateConfig(r *http.Request) (any, error) {
	var in struct {
		ResourcesVpcConfig *vpcConfig
		Logging            *logging
		AccessConfig       *accessConfig
		UpgradePolicy      *upgradePolicy
	}
	if err := decode(r, &in); err != nil {
		return nil, err
	}
	var kind string
	switch {
	case in.ResourcesVpcConfig != nil:
		kind = "VpcConfigUpdate"
		if err := c.setVPC(c.VPC.with(*in.ResourcesVpcConfig)); err != nil {
			return nil, err
		}
	case in.Logging != nil:
		kind, c.Logging = "LoggingUpdate", c.Logging.with(*in.Logging)
	case in.UpgradePolicy != nil:
		kind, c.UpgradePolicy = "UpgradePolicyUpdate", *in.UpgradePolicy
	case in.AccessConfig != nil:
		if slices.Index(authenticationModes, in.AccessConfig.Mode) != slices.Index(authenticationModes, c.Access.Mode)+1 {
			return nil, invalid("Unsupported authentication mode update from %s to %s", c.Access.Mode, in.AccessConfig.Mode)
		}
		kind, c.Access.Mode = "AccessConfigUpdate", in.AccessConfig.Mode
	default:
		return nil, invalid("The request changes nothing that the sandbox's EKS knows")
	}
	c.record(Event{Action: ClusterConfigUpdated, Detail: kind})
	return c.updated(kind), nil
}

func (v vpcConfig) with(change vpcConfig) vpcConfig {
	v.Public, v.Private = cmp.Or(change.Public, v.Public), cmp.Or(change.Private, v.Private)
	if len(change.PublicCIDRs) > 0 {
		v.PublicCIDRs = change.PublicCIDRs
	}
	if change.Subnets != nil {
		v.Subnets = change.Subnets
	}
	if change.SecurityGroups != nil {
		v.SecurityGroups = change.SecurityGroups
	}
	return v
}

func (c *cluster) associateEncryption(r *http.Request) (any, error) {
	var in struct{ EncryptionConfig []encryptionConfig }
	if err := decode(r, &in); err != nil {
		return nil, err
	}
	if len(c.Encryption) > 0 {
		return nil, invalid("Encryption is already enabled, and its key cannot be changed")
	}
	c.Encryption = in.EncryptionConfig
	return c.updated("AssociateEncryptionConfig"), nil
}
