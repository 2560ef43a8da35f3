// Package awsspec holds the plain types, defaults, rules and impact rows of an EKS site.
// It imports no SDK.
package awsspec

import (
	"cmp"
	"slices"

	"github.com/shoal-iac/shoal/internal/plain"
)

// Site is the eks block of a stack file.
type Site struct {
	Account
	Zones []string `json:"zones,omitempty"`
	Vpc   Vpc      `json:"vpc,omitzero"`
	ControlPlane
	// NodeGroupQuota is the account's limit of managed node groups per cluster.
	NodeGroupQuota int `json:"nodeGroupQuota,omitempty"`
}

// Account says where, and as whom, a site is deployed.
type Account struct {
	Region string `json:"region,omitempty"`
	// AccountID refuses credentials of any other account.
	AccountID string `json:"accountId,omitempty"`
	// AssumeRole is taken for every call, those made through the kubeconfig included.
	AssumeRole string `json:"assumeRole,omitempty"`
}

// Vpc is a new network (CIDR, NAT) or an existing one (ID, Subnets).
type Vpc struct {
	CIDR string `json:"cidr,omitempty"`
	// NAT is "perZone" or "single".
	NAT string `json:"nat,omitempty"`
	ID  string `json:"id,omitempty"`
	// Subnets has the ID of a private subnet for each zone.
	Subnets map[string]string `json:"subnets,omitempty"`
}

// ControlPlane is the settings of an EKS cluster.
type ControlPlane struct {
	API    API               `json:"api,omitzero"`
	Access map[string]Access `json:"access,omitempty"`
	// EncryptionKey is a KMS key for Kubernetes Secrets. By default one is made.
	EncryptionKey string `json:"encryptionKey,omitempty"`
	Logs          Logs   `json:"logs,omitzero"`
	IAM           IAM    `json:"iam,omitzero"`
	Addons        Addons `json:"addons,omitzero"`
}

// API says who can reach the Kubernetes API. There is no public endpoint without PublicCIDRs.
type API struct {
	PublicCIDRs  []string `json:"publicCidrs,omitempty"`
	PrivateCIDRs []string `json:"privateCidrs,omitempty"`
}

// Access gives an IAM role or user the role "admin", "edit" or "view" in the whole cluster.
type Access struct {
	Principal string `json:"principal"`
	Role      string `json:"role"`
}

// Logs says what the control plane sends to CloudWatch.
type Logs struct {
	// Types defaults to api, audit and authenticator. An empty list sends nothing.
	Types         []string `json:"types"`
	RetentionDays int      `json:"retentionDays,omitempty"`
}

// IAM names existing roles to use in place of new ones, and a boundary for the new ones.
type IAM struct {
	ClusterRole         string `json:"clusterRole,omitempty"`
	NodeRole            string `json:"nodeRole,omitempty"`
	PermissionsBoundary string `json:"permissionsBoundary,omitempty"`
}

// Addons holds versions. An unset EKS add-on takes EKS's default at creation and at each upgrade
// of the control plane, and stays there in between. The last three are chart versions.
type Addons struct {
	VpcCNI                 string `json:"vpcCni,omitempty"`
	KubeProxy              string `json:"kubeProxy,omitempty"`
	CoreDNS                string `json:"coreDns,omitempty"`
	EbsCSI                 string `json:"ebsCsi,omitempty"`
	LoadBalancerController string `json:"loadBalancerController,omitempty"`
	ClusterAutoscaler      string `json:"clusterAutoscaler,omitempty"`
	LocalProvisioner       string `json:"localProvisioner,omitempty"`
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
