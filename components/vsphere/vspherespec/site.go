package vspherespec

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/internal/base/plain"
)

// The forms of boot data.
const (
	Ignition  = "ignition"
	CloudInit = "cloud-init"
)

// APIPort is where API servers listen behind a load balancer.
const APIPort = 6443

// Block is the vsphere block of a stack file. Prefer this name to Site: a site also has pools and databases.
type Block = Site

// Site is the vsphere block of a stack file.
type Site struct {
	Environment
	Kubernetes
	// LoadBalancers says that something you run, such as MetalLB, serves LoadBalancer Services. Without it, databases
	// are reached only from inside the cluster.
	LoadBalancers *LoadBalancers `json:"loadBalancers,omitempty"`
	// ObjectStore is the S3-compatible store for the databases' backups.
	ObjectStore *ObjectStore `json:"objectStore,omitempty"`
}

// Environment is a site's own folder and resource pool, and where they are.
type Environment struct {
	Placement
	// Folder is the existing VM folder in which the site's is made, such as "Workloads". Default: the datacenter's own.
	Folder string `json:"folder,omitempty"`
	// ResourcePool is the existing pool in which the site's is made, as a path in the cluster. Default: the cluster's own.
	ResourcePool string `json:"resourcePool,omitempty"`
	// Limits bound what all of the site's VMs use together.
	Limits Limits `json:"limits,omitzero"`
}

// Limits are those of a resource pool.
type Limits struct {
	// CPUMHz is the most CPU time, in megahertz.
	CPUMHz int `json:"cpuMHz,omitempty"`
	// Memory must hold every VM, and one more of the largest.
	Memory nodespec.Quantity `json:"memory,omitempty"`
}

// Kubernetes is the settings of a cluster and of all its nodes.
type Kubernetes struct {
	// Bootstrap is the form of boot data that the template reads. One of "ignition" or "cloud-init".
	Bootstrap string `json:"bootstrap,omitempty"`
	// TemplateVersion is the template's Kubernetes, such as "v1.34.3". Default: the one in the template's name.
	TemplateVersion string `json:"templateVersion,omitempty"`
	// SSHAuthorizedKeys can log in as the template's default user. Shoal adds no key of its own.
	SSHAuthorizedKeys []string `json:"sshAuthorizedKeys,omitempty"`
	// Subnet describes the network to VMs with static addresses.
	Subnet *Subnet `json:"subnet,omitempty"`
	// PodCIDR is the range of pods' addresses, of which each node takes a /24.
	PodCIDR string `json:"podCidr,omitempty"`
	// ServiceCIDR is the range of Services' addresses.
	ServiceCIDR string `json:"serviceCidr,omitempty"`
	// StoragePolicy is the VM storage policy of volumes. Without one, they go on any shared datastore that the user may write to.
	StoragePolicy string `json:"storagePolicy,omitempty"`
	// ControlPlane is the VMs that run the Kubernetes API and etcd.
	ControlPlane ControlPlane `json:"controlPlane,omitzero"`
	// Endpoint is the address of the Kubernetes API. Required.
	Endpoint Endpoint `json:"endpoint,omitzero"`
	// Addons are the versions and sources of what every cluster needs.
	Addons Addons `json:"addons,omitzero"`
}

// Subnet is what DHCP would otherwise tell a VM.
type Subnet struct {
	// CIDR is the network's range. Required.
	CIDR string `json:"cidr,omitempty"`
	// Gateway is the default route. Required.
	Gateway string `json:"gateway,omitempty"`
	// Nameservers are one to three DNS servers. Required.
	Nameservers []string `json:"nameservers,omitempty"`
}

// ControlPlane is the VMs of a control plane.
type ControlPlane struct {
	// Size is 1, 3 or 5.
	Size int `json:"size,omitempty"`
	nodespec.Hardware
	// DiskSize is that of each VM's own disk, and no less than the template's.
	DiskSize nodespec.Quantity `json:"diskSize,omitempty"`
	// Addresses are static, one for each VM in order. A lone VM needs two, as its successor starts beside it. Without them, VMs use DHCP.
	Addresses []string `json:"addresses,omitempty"`
	// AntiAffinity keeps the VMs on different hosts with a DRS rule, which VMware Cloud on AWS does not permit.
	AntiAffinity bool `json:"antiAffinity,omitempty"`
}

// Endpoint has either VIP or AWSLoadBalancer.
type Endpoint struct {
	// VIP is a free address on the VMs' network, which kube-vip keeps on a control-plane VM.
	VIP string `json:"vip,omitempty"`
	// AWSLoadBalancer is a network load balancer with an elastic IP, for VMware Cloud on AWS.
	AWSLoadBalancer *awsspec.APIBalancer `json:"awsLoadBalancer,omitempty"`
	// Port is where clients connect. Default: 6443 with vip, and otherwise 443.
	Port int `json:"port,omitempty"`
}

// Addons are what makes VMs a working cluster.
type Addons struct {
	// Cilium is the version of the CNI's chart.
	Cilium string `json:"cilium,omitempty"`
	// CloudProvider is the version of the vsphere-cpi chart. Default: the first one of the site's minor version.
	CloudProvider string `json:"cloudProvider,omitempty"`
	// CSI is the version of the vSphere CSI driver.
	CSI string `json:"csi,omitempty"`
	// CSIManifest is the address of the driver's manifest, where {version} stands for its version. Default: its
	// makers'.
	CSIManifest string `json:"csiManifest,omitempty"`
	// KubeVIPImage is the image that holds endpoint.vip. Default: kube-vip v1.0.1, from its makers.
	KubeVIPImage string `json:"kubeVipImage,omitempty"`
	// Thumbprint is the SHA-1 or SHA-256 of vCenter's certificate. The cloud provider and the CSI driver need it
	// unless a public authority signed that certificate.
	Thumbprint string `json:"thumbprint,omitempty"`
}

// LoadBalancers is what databases need to know of a site's load balancers.
type LoadBalancers struct {
	// DefaultCIDR can reach a database that has no allowedCidrs. Required.
	DefaultCIDR string `json:"defaultCidr,omitempty"`
}

// ObjectStore is a store that speaks S3's protocol. Its keys are secrets of their own.
type ObjectStore struct {
	// Endpoint is the store's URL, as pods reach it. Required.
	Endpoint string `json:"endpoint,omitempty"`
	// Region is what requests are signed for.
	Region string `json:"region,omitempty"`
}

// Defaulted is a copy with the defaults filled in.
func (s Site) Defaulted() Site {
	s = plain.Clone(s)
	s.Environment, s.Kubernetes = s.Environment.Defaulted(), s.Kubernetes.Defaulted()
	if s.ObjectStore != nil {
		s.ObjectStore.Region = cmp.Or(s.ObjectStore.Region, "us-east-1")
	}
	return s
}

// Defaulted is a copy with the defaults filled in.
func (e Environment) Defaulted() Environment {
	e.Limits = Limits{cmp.Or(e.Limits.CPUMHz, 128000), e.Limits.Memory.Or("256Gi")}
	return e
}

// Defaulted is a copy with the defaults filled in.
func (k Kubernetes) Defaulted() Kubernetes {
	k = plain.Clone(k)
	k.Bootstrap = cmp.Or(k.Bootstrap, Ignition)
	slices.Sort(k.SSHAuthorizedKeys)
	k.PodCIDR, k.ServiceCIDR = cmp.Or(k.PodCIDR, "100.96.0.0/11"), cmp.Or(k.ServiceCIDR, "100.64.0.0/13")
	plane := &k.ControlPlane
	plane.Size, plane.DiskSize = cmp.Or(plane.Size, 3), plane.DiskSize.Or("50Gi")
	plane.Hardware = DefaultedHardware(plane.Hardware, 4, "16Gi")
	k.Addons.Cilium, k.Addons.CSI = cmp.Or(k.Addons.Cilium, "1.18.2"), cmp.Or(k.Addons.CSI, "v3.7.3")
	k.Addons.CSIManifest = cmp.Or(k.Addons.CSIManifest, "https://raw.githubusercontent.com/kubernetes-sigs/vsphere-csi-driver/{version}/manifests/vanilla/vsphere-csi-driver.yaml")
	if k.Endpoint.VIP != "" {
		k.Endpoint.Port = cmp.Or(k.Endpoint.Port, APIPort)
		k.Addons.KubeVIPImage = cmp.Or(k.Addons.KubeVIPImage, "ghcr.io/kube-vip/kube-vip:v1.0.1")
	}
	k.Endpoint.Port = cmp.Or(k.Endpoint.Port, 443)
	return k
}

// Machine is each VM of the control plane, as a pool would describe it.
func (c ControlPlane) Machine() nodespec.Machine {
	return nodespec.Machine{Hardware: c.Hardware, Disk: nodespec.Disk{Size: c.DiskSize}, Addresses: c.Addresses}
}

var versionInName = regexp.MustCompile(`(?:^|[^\d.])(1\.[1-9]\d\.\d+)(?:$|[^\d.]|\.\D)`)

// versionIn is the last version in a template's name, after any of its operating system.
func versionIn(template string) string {
	found := versionInName.FindAllStringSubmatch(template, -1)
	if len(found) == 0 {
		return ""
	}
	return "v" + found[len(found)-1][1]
}

// Release is the full version of Kubernetes in the template, such as "v1.34.3", or empty if it is not known.
func (k Kubernetes) Release(template string) string {
	return cmp.Or(k.TemplateVersion, versionIn(template))
}
