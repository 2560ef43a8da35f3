// Package nodespec describes node pools in the words that every platform shares.
package nodespec

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/shoal-iac/shoal/internal/base/plain"
)

// PoolLabel is on every node, and holds its pool's name.
const PoolLabel = "shoal/pool"

// Machine is what each node of a pool is like.
type Machine struct {
	// InstanceType is required for a pool in a cloud. On EKS it decides the AL2023 image: x86 or Arm, standard or
	// accelerated.
	InstanceType string `json:"instanceType,omitempty"`
	// FallbackTypes are of the same architecture, and used when the instance type has no capacity.
	FallbackTypes []string `json:"fallbackTypes,omitempty"`
	// Spot uses spare capacity, which is refused for databases.
	Spot bool `json:"spot,omitempty"`
	// Zones are where the nodes are. Default: the site's.
	Zones []string `json:"zones,omitempty"`
	// Disk is the root disk.
	Disk Disk `json:"disk,omitzero"`
	// Tags are added to the stack's.
	Tags map[string]string `json:"tags,omitempty"`
	// Role is an existing identity for the nodes: the ARN of a role, or a service account's address. Default: the
	// site's.
	Role string `json:"role,omitempty"`
	// KubernetesVersion holds the nodes back during an upgrade. Default: the site's.
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	// ImageVersion is an AMI release, such as "1.35.0-20261201". Default: the newest when nodes roll.
	ImageVersion string `json:"imageVersion,omitempty"`
	// Kubelet has settings in place of the image's.
	Kubelet Kubelet `json:"kubelet,omitzero"`
	// Sysctls are set on the host before the kubelet starts, and win over the tuning.
	Sysctls map[string]string `json:"sysctls,omitempty"`
	// Tuning gives hosts PingCAP's settings: sysctls, and where the platform permits an open-file limit of 1048576 and
	// no transparent huge pages. One of "tidb" or "none". Default: tidb for a component's nodes, else none.
	Tuning string `json:"tuning,omitempty"`
	// UnlistedSysctls are keys of sysctls that the platform allows, although Shoal's list lacks them.
	UnlistedSysctls []string `json:"unlistedSysctls,omitempty"`
	// CgroupMode is the version of control groups. One of "v2" or "v1".
	CgroupMode string `json:"cgroupMode,omitempty"`
	// LocalSSDs is the number of local disks of 375 GiB behind emptyDir and other ephemeral storage.
	LocalSSDs int `json:"localSsds,omitempty"`
	// Upgrade says how nodes are replaced.
	Upgrade Upgrade `json:"upgrade,omitzero"`
	Hardware
	// Addresses are static IPv4 addresses in vsphere.subnet, one for each VM in order. Without them, VMs use DHCP.
	Addresses []string `json:"addresses,omitempty"`
}

// Hardware is the size of a VM, on a platform that has no instance types.
type Hardware struct {
	// CPUs is the number of virtual CPUs.
	CPUs int `json:"cpus,omitempty"`
	// CoresPerSocket must divide cpus. Default: the largest such number up to 8.
	CoresPerSocket int `json:"coresPerSocket,omitempty"`
	// Memory is the VM's memory, such as "64Gi".
	Memory Quantity `json:"memory,omitempty"`
}

// Upgrade says how nodes are replaced.
type Upgrade struct {
	// Strategy is how new nodes take over. One of "surge" or "blueGreen".
	Strategy string `json:"strategy,omitempty"`
	// MaxSurge is how many nodes a surge adds, in the one zone that it works on.
	MaxSurge *int `json:"maxSurge,omitempty"`
	// MaxUnavailable is how many nodes a surge takes away at once, in that zone.
	MaxUnavailable *int `json:"maxUnavailable,omitempty"`
	// BatchNodes is how many nodes blue-green drains at a time.
	BatchNodes *int `json:"batchNodes,omitempty"`
	// BatchSoak is how long blue-green waits after each batch.
	BatchSoak string `json:"batchSoak,omitempty"`
	// Soak is how long blue-green keeps the old nodes.
	Soak string `json:"soak,omitempty"`
}

// Pool is a set of like nodes. It has either Size or Autoscale, both totals over all zones.
type Pool struct {
	Machine
	// Size is the number of nodes over all zones. A pool has this or autoscale.
	Size *int `json:"size,omitempty"`
	// Autoscale has the pool follow demand.
	Autoscale *Autoscale `json:"autoscale,omitempty"`
	// Zonal gives each zone a group of its own. Pods with volumes need it on EKS, and on GKE a size that the zones
	// cannot share equally.
	Zonal bool `json:"zonal,omitempty"`
	// Labels are set on each node, beside shoal/pool.
	Labels map[string]string `json:"labels,omitempty"`
	// Taints are set on each node, each as a key, a value and an effect.
	Taints []Taint `json:"taints,omitempty"`
}

// Assigned is a pool, with what its use implies.
type Assigned struct {
	Pool
	// Dedicated nodes each run one database pod, and are removed only once it has gone.
	Dedicated bool `json:"-"`
	// HoldsVolumes says that pods here have volumes, which cannot leave their zones.
	HoldsVolumes bool `json:"-"`
	// LocalDisks offers the instances' own disks as volumes.
	LocalDisks bool `json:"-"`
}

// Autoscale bounds a pool that follows demand.
type Autoscale struct {
	// Min is the fewest nodes over all zones.
	Min int `json:"min"`
	// Max is the most nodes over all zones.
	Max int `json:"max"`
}

// Disk is a node's root disk.
type Disk struct {
	// Size is that of the root disk, which in a cloud is encrypted.
	Size Quantity `json:"size,omitempty"`
	// Type is pd-balanced, pd-ssd or pd-standard, or hyperdisk-balanced for the series that need it.
	Type string `json:"type,omitempty"`
}

// Taint keeps away the pods that do not tolerate it.
type Taint struct {
	// Key is like a label's. Required.
	Key string `json:"key"`
	// Value may be empty.
	Value string `json:"value,omitempty"`
	// Effect is what it does to pods that do not tolerate it. One of "NoSchedule", "PreferNoSchedule" or "NoExecute".
	// Required.
	Effect string `json:"effect"`
}

// CloudEffect is the effect as the APIs of EKS and GKE spell it.
func (t Taint) CloudEffect() string {
	return map[string]string{"NoSchedule": "NO_SCHEDULE", "PreferNoSchedule": "PREFER_NO_SCHEDULE", "NoExecute": "NO_EXECUTE"}[t.Effect]
}

// Quantity is a Kubernetes quantity, such as "500m" or "100Gi".
type Quantity string

// Milli is the amount in thousandths, or zero if it is malformed.
func (q Quantity) Milli() int {
	amount, _ := resource.ParseQuantity(string(q))
	return int(amount.MilliValue())
}

// MiB is the amount in whole mebibytes, or zero if it is malformed.
func (q Quantity) MiB() int {
	amount, _ := resource.ParseQuantity(string(q))
	return int(amount.Value() >> 20)
}

// Or is the quantity as Kubernetes spells it, or the fallback if it is unset.
func (q Quantity) Or(fallback Quantity) Quantity {
	q = cmp.Or(q, fallback)
	if amount, err := resource.ParseQuantity(string(q)); err == nil {
		return Quantity(amount.String())
	}
	return q
}

// Bounds are the fewest and the most nodes that the pool can have.
func (p Pool) Bounds() (fewest, most int) {
	switch {
	case p.Size != nil:
		return *p.Size, *p.Size
	case p.Autoscale != nil:
		return p.Autoscale.Min, p.Autoscale.Max
	}
	return 0, 0
}

// Defaulted is a copy with the defaults filled in, given the site's zones and version.
func (m Machine) Defaulted(zones []string, kubernetesVersion string) Machine {
	m = plain.Clone(m)
	if len(m.Zones) == 0 {
		m.Zones = slices.Clone(zones)
	}
	slices.Sort(m.Zones)
	m.KubernetesVersion = cmp.Or(m.KubernetesVersion, kubernetesVersion)
	m.Disk.Size = m.Disk.Size.Or("50Gi")
	m.Tuning = cmp.Or(m.Tuning, "none")
	return m
}
