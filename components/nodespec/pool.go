// Package nodespec describes node pools in the words that every platform shares.
package nodespec

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/shoal-iac/shoal/internal/plain"
)

// PoolLabel is on every node, and holds its pool's name.
const PoolLabel = "shoal/pool"

// Machine is what each node of a pool is like.
type Machine struct {
	InstanceType string `json:"instanceType,omitempty"`
	// FallbackTypes are used when InstanceType has no capacity.
	FallbackTypes []string `json:"fallbackTypes,omitempty"`
	Spot          bool     `json:"spot,omitempty"`
	// Zones defaults to all of the site's.
	Zones []string `json:"zones,omitempty"`
	Disk  Disk     `json:"disk,omitzero"`
	// Tags are added to the stack's.
	Tags map[string]string `json:"tags,omitempty"`
	// Role is an existing identity for the nodes, in place of the site's.
	Role string `json:"role,omitempty"`
	// KubernetesVersion holds the nodes back. It defaults to the control plane's.
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	// ImageVersion is a release of the node image. Unset, nodes take the newest when they roll.
	ImageVersion string            `json:"imageVersion,omitempty"`
	Kubelet      Kubelet           `json:"kubelet,omitzero"`
	Sysctls      map[string]string `json:"sysctls,omitempty"`
	// Tuning is "tidb" for the host settings that TiDB needs, or "none".
	Tuning string `json:"tuning,omitempty"`
	// UnlistedSysctls are keys of Sysctls that the platform allows, although Shoal's list lacks them.
	UnlistedSysctls []string `json:"unlistedSysctls,omitempty"`
	// CgroupMode is "v2" or "v1".
	CgroupMode string `json:"cgroupMode,omitempty"`
	// LocalSSDs is the number of local disks behind the node's ephemeral storage.
	LocalSSDs int     `json:"localSsds,omitempty"`
	Upgrade   Upgrade `json:"upgrade,omitzero"`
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
	// Strategy is "surge" or "blueGreen".
	Strategy string `json:"strategy,omitempty"`
	// MaxSurge and MaxUnavailable count nodes in the one zone that a surge works on.
	MaxSurge       *int `json:"maxSurge,omitempty"`
	MaxUnavailable *int `json:"maxUnavailable,omitempty"`
	// Blue-green drains BatchNodes at a time, waits BatchSoak after each batch, and keeps the old nodes for Soak.
	BatchNodes *int   `json:"batchNodes,omitempty"`
	BatchSoak  string `json:"batchSoak,omitempty"`
	Soak       string `json:"soak,omitempty"`
}

// Pool is a set of like nodes. It has either Size or Autoscale, both totals over all zones.
type Pool struct {
	Machine
	Size      *int       `json:"size,omitempty"`
	Autoscale *Autoscale `json:"autoscale,omitempty"`
	// Zonal gives each zone a group of its own, so that a node is replaced where its volumes are.
	Zonal  bool              `json:"zonal,omitempty"`
	Labels map[string]string `json:"labels,omitempty"`
	Taints []Taint           `json:"taints,omitempty"`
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
	Min int `json:"min"`
	Max int `json:"max"`
}

// Disk is a node's root disk.
type Disk struct {
	Size Quantity `json:"size,omitempty"`
	Type string   `json:"type,omitempty"`
}

// Taint keeps away the pods that do not tolerate it.
type Taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

// CloudEffect is the effect as the APIs of EKS and GKE spell it.
func (t Taint) CloudEffect() string {
	return map[string]string{"NoSchedule": "NO_SCHEDULE", "PreferNoSchedule": "PREFER_NO_SCHEDULE", "NoExecute": "NO_EXECUTE"}[t.Effect]
}

// Kubelet holds kubelet settings. Unset ones keep the image's defaults.
type Kubelet struct {
	CPUManagerPolicy     string   `json:"cpuManagerPolicy,omitempty"`
	CPUCFSQuota          *bool    `json:"cpuCfsQuota,omitempty"`
	CPUCFSQuotaPeriod    string   `json:"cpuCfsQuotaPeriod,omitempty"`
	PodPidsLimit         *int     `json:"podPidsLimit,omitempty"`
	MaxPods              *int     `json:"maxPods,omitempty"`
	AllowedUnsafeSysctls []string `json:"allowedUnsafeSysctls,omitempty"`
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
