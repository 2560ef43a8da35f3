package eksctl

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/site/eks"
	"github.com/shoal-iac/shoal/internal/stackfile"
)

const (
	assumedVersion = "1.35"
	// placeholderRange is set aside for documentation, so it admits nobody.
	placeholderRange = "203.0.113.0/24"
	eksctlRange      = "192.168.0.0/16"
)

func (c *converter) file(config *value) stackfile.File {
	c.text(config.get("apiVersion"), "")
	c.text(config.get("kind"), "")
	key := c.name(config.get("metadata.name"), "cluster", nil)
	at := stackfile.SitePath(key)
	site := stackfile.Site{
		KubernetesVersion: c.text(config.get("metadata.version"), at.Field("kubernetesVersion")),
		EKS:               c.eks(config, at.Field(eks.Key)),
	}
	if site.KubernetesVersion == "" {
		site.KubernetesVersion = assumedVersion
		c.assume(at.Field("kubernetesVersion"), "%q is a guess; set the version that you want", assumedVersion)
	}
	site.NodePools = c.pools(config, key)
	if groups := len(site.NodePools); groups >= site.EKS.Defaulted().NodeGroupQuota {
		site.EKS.NodeGroupQuota = groups + 1
		c.assume(at.Field("eks.nodeGroupQuota"), "%d pools and one spare group need more managed node groups than EKS allows by default; have AWS raise the quota", groups)
	}
	return stackfile.File{Tags: c.texts(config.get("metadata.tags"), "tags"), Sites: map[string]stackfile.Site{key: site}}
}

func (c *converter) eks(config *value, at problem.Path) *awsspec.Block {
	site := &awsspec.Block{}
	site.Region = c.text(config.get("metadata.region"), "")
	site.AccountID = c.text(config.get("metadata.accountID"), at.Field("accountId"))
	c.network(config, at, site)
	site.API = c.api(config.get("vpc"), at.Field("api"))
	site.Access = c.access(config.get("accessConfig"), at.Field("access"))
	site.EncryptionKey = c.text(config.get("secretsEncryption.keyARN"), at.Field("encryptionKey"))
	site.IAM.ClusterRole = c.text(config.get("iam.serviceRoleARN"), at.Field("iam.clusterRole"))
	site.IAM.PermissionsBoundary = c.text(config.get("iam.serviceRolePermissionsBoundary"), at.Field("iam.permissionsBoundary"))
	c.always(config.get("iam.withOIDC"), "every site has an OIDC provider")
	site.Logs = c.logs(config.get("cloudWatch.clusterLogging"), at.Field("logs"))
	site.Addons = c.addons(config.get("addons"), at.Field("addons"))
	return site
}

func (c *converter) network(config *value, at problem.Path, site *awsspec.Block) {
	vpc := config.get("vpc")
	if site.Vpc = c.existingVpc(vpc, at); site.Vpc.ID != "" {
		site.Zones = plain.Keys(site.Vpc.Subnets)
		for _, unused := range []*value{vpc.get("cidr"), vpc.get("nat"), config.get("availabilityZones")} {
			c.leave(unused, "an existing VPC and its subnets decide this")
		}
		return
	}
	site.Vpc.CIDR = cmp.Or(c.text(vpc.get("cidr"), at.Field("vpc.cidr")), eksctlRange)
	gateways := map[string]string{"HighlyAvailable": "perZone", "Single": "single"}
	site.Vpc.NAT = cmp.Or(c.choice(vpc.get("nat.gateway"), gateways, "private nodes need a NAT gateway"), "single")
	if site.Zones = c.list(config.get("availabilityZones"), at.Field("zones")); len(site.Zones) > 0 {
		return
	}
	zones := map[string]bool{}
	for _, group := range groups(config) {
		for _, zone := range group.get("availabilityZones").items() {
			if letter, ours := strings.CutPrefix(zone.text, site.Region); ours && len(letter) == 1 && letter >= "a" && letter <= "g" {
				zones[zone.text] = true
			}
		}
	}
	for letter := 'a'; len(zones) < 3; letter++ {
		zones[site.Region+string(letter)] = true
	}
	site.Zones = plain.Keys(zones)
	c.assume(at.Field("zones"), "%s are a guess, as eksctl picks zones at random; list the ones that your account has", strings.Join(site.Zones, ", "))
}

// existingVpc is zero unless the input has all that Shoal needs of one.
func (c *converter) existingVpc(vpc *value, at problem.Path) awsspec.Vpc {
	existing := awsspec.Vpc{ID: c.text(vpc.get("id"), at.Field("vpc.id")), Subnets: map[string]string{}}
	for _, subnet := range vpc.get("subnets.private").entries() {
		zone := cmp.Or(c.text(subnet.get("az"), ""), subnet.key)
		if existing.Subnets[zone] != "" {
			c.leave(subnet, "a site has one subnet in each zone")
		} else if id := c.text(subnet.get("id"), at.Field("vpc.subnets").Key(zone)); id != "" {
			existing.Subnets[zone] = id
			c.carry(subnet.get("id"), at.Field("zones"))
		}
	}
	if existing.ID != "" && len(existing.Subnets) >= 2 {
		c.leave(vpc.get("subnets.public"), "nodes and load balancers are in the private subnets")
		return existing
	}
	const needs = "an existing VPC needs its ID, and the IDs of private subnets in two zones, so the stack file makes a new one"
	c.leave(vpc.get("id"), needs)
	c.leave(vpc.get("subnets"), needs)
	return awsspec.Vpc{}
}

func (c *converter) api(vpc *value, at problem.Path) awsspec.API {
	api := awsspec.API{PrivateCIDRs: c.list(vpc.get("extraCIDRs"), at.Field("privateCidrs"))}
	c.always(vpc.get("clusterEndpoints.privateAccess"), "nodes always use the private endpoint")
	ranges, field := &api.PublicCIDRs, "publicCidrs"
	if or(c.truth(vpc.get("clusterEndpoints.publicAccess"), ""), true) {
		api.PublicCIDRs = c.list(vpc.get("publicAccessCIDRs"), at.Field(field))
	} else {
		c.leave(vpc.get("publicAccessCIDRs"), "there is no public endpoint")
		ranges, field = &api.PrivateCIDRs, "privateCidrs"
	}
	if len(*ranges) == 0 {
		*ranges = []string{placeholderRange}
		c.assume(at.Field(field), "%s is a placeholder, as Shoal opens the API to nobody by default; list the addresses that you deploy from", placeholderRange)
	}
	return api
}

var accessRoles = map[string]string{"AmazonEKSClusterAdminPolicy": "admin", "AmazonEKSEditPolicy": "edit", "AmazonEKSViewPolicy": "view"}

func (c *converter) access(config *value, at problem.Path) map[string]awsspec.Access {
	c.choice(config.get("authenticationMode"), map[string]string{"API": ""}, "a site has access entries only, and no aws-auth ConfigMap")
	c.always(config.get("bootstrapClusterCreatorAdminPermissions"), "the deployer is always an admin")
	entries := map[string]awsspec.Access{}
	for _, entry := range config.get("accessEntries").items() {
		policies, principal := entry.get("accessPolicies").items(), entry.get("principalARN")
		if len(policies) != 1 || accessRoles[path.Base(policies[0].get("policyARN").peek())] == "" ||
			policies[0].get("accessScope.type").peek() != "cluster" || principal.peek() == "" {
			c.leave(entry, "Shoal can give a principal only one policy, for the whole cluster, and it must be cluster admin, edit or view")
		}
		if c.left[entry] != "" {
			continue
		}
		key := nearestName(path.Base(principal.text), "principal", entries)
		c.carry(entry, at.Key(key).Field("principal"))
		c.choice(entry.get("type"), map[string]string{"STANDARD": ""}, "Shoal makes only STANDARD access entries")
		c.text(policies[0].get("accessScope.type"), "")
		entries[key] = awsspec.Access{Principal: c.text(principal, ""), Role: accessRoles[path.Base(c.text(policies[0].get("policyARN"), ""))]}
	}
	return entries
}

func (c *converter) logs(logging *value, at problem.Path) awsspec.Logs {
	logs := awsspec.Logs{
		Types:         c.list(logging.get("enableTypes"), at.Field("types")),
		RetentionDays: or(c.number(logging.get("logRetentionInDays"), at.Field("retentionDays")), 0),
	}
	if slices.Contains(logs.Types, "*") || slices.Contains(logs.Types, "all") {
		logs.Types = []string{"api", "audit", "authenticator", "controllerManager", "scheduler"}
	}
	if types := logging.get("enableTypes"); types != nil && c.left[types] == "" && len(types.children) == 0 {
		logs.Types = []string{}
	}
	return logs
}

func (c *converter) addons(listed *value, at problem.Path) awsspec.Addons {
	var addons awsspec.Addons
	known := map[string]struct {
		key     string
		version *string
	}{
		"vpc-cni": {"vpcCni", &addons.VpcCNI}, "kube-proxy": {"kubeProxy", &addons.KubeProxy},
		"coredns": {"coreDns", &addons.CoreDNS}, "aws-ebs-csi-driver": {"ebsCsi", &addons.EbsCSI},
	}
	for _, addon := range listed.items() {
		own, installed := known[addon.get("name").peek()]
		if !installed {
			c.leave(addon, "Shoal installs only vpc-cni, kube-proxy, coredns and aws-ebs-csi-driver, once each")
			continue
		}
		delete(known, c.text(addon.get("name"), ""))
		*own.version = c.text(addon.get("version"), at.Field(own.key))
	}
	return addons
}
