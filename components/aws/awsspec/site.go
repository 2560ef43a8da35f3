// Package awsspec holds the plain types, defaults, rules and impact rows of an EKS site.
// It imports no SDK.
package awsspec

import (
	"cmp"
	"slices"

	"github.com/shoal-iac/shoal/internal/base/plain"
)

// Block is the eks block of a stack file. Prefer this name to Site: a site also has pools and databases.
type Block = Site

// Site is the eks block of a stack file.
type Site struct {
	Account
	// Zones are at least two, and better three. Required.
	Zones []string `json:"zones,omitempty"`
	// Vpc is the network.
	Vpc Vpc `json:"vpc,omitzero"`
	ControlPlane
	// NodeGroupQuota is the account's limit of node groups per cluster, if AWS has raised it.
	NodeGroupQuota int `json:"nodeGroupQuota,omitempty"`
}

// Account says where, and as whom, a site is deployed.
type Account struct {
	// Region is that of everything in the site. Required.
	Region string `json:"region,omitempty"`
	// AccountID refuses credentials of any other account.
	AccountID string `json:"accountId,omitempty"`
	// AssumeRole is taken for every call, those made through the kubeconfig included.
	AssumeRole string `json:"assumeRole,omitempty"`
}

// Vpc is a new network (CIDR, NAT) or an existing one (ID, Subnets).
type Vpc struct {
	// CIDR is the range of a new VPC, /16 to /22. Zones a to g each own an eighth for the private subnet and a 64th
	// for the public one.
	CIDR string `json:"cidr,omitempty"`
	// NAT is how many NAT gateways a new VPC has. One of "perZone" or "single".
	NAT string `json:"nat,omitempty"`
	// ID is that of an existing VPC, in place of a new one.
	ID string `json:"id,omitempty"`
	// Subnets has, for each zone, the ID of an existing private subnet with a way out.
	Subnets map[string]string `json:"subnets,omitempty"`
}

// ControlPlane is the settings of an EKS cluster.
type ControlPlane struct {
	// API says who can reach the Kubernetes API, and needs at least one of its lists.
	API API `json:"api,omitzero"`
	// Access admits IAM principals besides the deployer, each as a principal and a role under a name of your choice.
	Access map[string]Access `json:"access,omitempty"`
	// EncryptionKey is the ARN of a KMS key for Kubernetes Secrets. Default: a new key.
	EncryptionKey string `json:"encryptionKey,omitempty"`
	// Logs are the control plane's, in CloudWatch.
	Logs Logs `json:"logs,omitzero"`
	// IAM names roles and policies that exist.
	IAM IAM `json:"iam,omitzero"`
	// Addons are the versions of what every cluster needs.
	Addons Addons `json:"addons,omitzero"`
}

// API says who can reach the Kubernetes API. There is no public endpoint without PublicCIDRs.
type API struct {
	// PublicCIDRs can reach the public endpoint. Without them there is none.
	PublicCIDRs []string `json:"publicCidrs,omitempty"`
	// PrivateCIDRs can reach the private endpoint, besides the nodes.
	PrivateCIDRs []string `json:"privateCidrs,omitempty"`
}

// Access gives an IAM role or user the role "admin", "edit" or "view" in the whole cluster.
type Access struct {
	// Principal is the ARN of an IAM role or user. Required.
	Principal string `json:"principal"`
	// Role is what it may do in the whole cluster. One of "admin", "edit" or "view". Required.
	Role string `json:"role"`
}

// Logs says what the control plane sends to CloudWatch.
type Logs struct {
	// Types are from api, audit, authenticator, controllerManager and scheduler. An empty list sends nothing.
	Types []string `json:"types"`
	// RetentionDays is one of CloudWatch's periods.
	RetentionDays int `json:"retentionDays,omitempty"`
}

// IAM names existing roles to use in place of new ones, and a boundary for the new ones.
type IAM struct {
	// ClusterRole is the ARN of the control plane's role. Default: a new role.
	ClusterRole string `json:"clusterRole,omitempty"`
	// NodeRole is the ARN of the nodes' role. Default: a new role.
	NodeRole string `json:"nodeRole,omitempty"`
	// PermissionsBoundary is set on every role that Shoal makes.
	PermissionsBoundary string `json:"permissionsBoundary,omitempty"`
}

// Addons holds versions. An unset EKS add-on takes EKS's default at creation and at each upgrade
// of the control plane, and stays there in between. The last three are chart versions.
type Addons struct {
	// VpcCNI is the add-on's version. Default: EKS's, looked up once per Kubernetes version.
	VpcCNI string `json:"vpcCni,omitempty"`
	// KubeProxy is the add-on's version. Default: EKS's, likewise.
	KubeProxy string `json:"kubeProxy,omitempty"`
	// CoreDNS is the add-on's version. Default: EKS's, likewise.
	CoreDNS string `json:"coreDns,omitempty"`
	// EbsCSI is the add-on's version. Default: EKS's, likewise.
	EbsCSI string `json:"ebsCsi,omitempty"`
	// LoadBalancerController is the chart's version.
	LoadBalancerController string `json:"loadBalancerController,omitempty"`
	// ClusterAutoscaler is the chart's version. It is installed when a pool autoscales, and its image follows the
	// cluster's minor.
	ClusterAutoscaler string `json:"clusterAutoscaler,omitempty"`
	// LocalProvisioner is the chart's version. It is installed when a database uses local disks.
	LocalProvisioner string `json:"localProvisioner,omitempty"`
}

// Defaulted is a copy with the defaults filled in.
func (s Site) Defaulted() Site {
	s.Zones = slices.Sorted(slices.Values(s.Zones))
	s.Vpc = s.Vpc.Defaulted()
	s.ControlPlane = s.ControlPlane.Defaulted()
	s.NodeGroupQuota = cmp.Or(s.NodeGroupQuota, 30)
	return s
}

// Defaulted is a copy with the defaults filled in.
func (v Vpc) Defaulted() Vpc {
	if v.ID == "" {
		v.CIDR = cmp.Or(v.CIDR, "10.0.0.0/16")
		v.NAT = cmp.Or(v.NAT, "perZone")
	}
	return v
}

// Defaulted is a copy with the defaults filled in.
func (c ControlPlane) Defaulted() ControlPlane {
	c = plain.Clone(c)
	if c.Logs.Types == nil {
		c.Logs.Types = []string{"api", "audit", "authenticator"}
	}
	slices.Sort(c.Logs.Types)
	c.Logs.RetentionDays = cmp.Or(c.Logs.RetentionDays, 90)
	c.Addons.LoadBalancerController = cmp.Or(c.Addons.LoadBalancerController, "1.13.4")
	c.Addons.ClusterAutoscaler = cmp.Or(c.Addons.ClusterAutoscaler, "9.50.1")
	c.Addons.LocalProvisioner = cmp.Or(c.Addons.LocalProvisioner, "2.8.0")
	return c
}
