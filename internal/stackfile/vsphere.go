package stackfile

import (
	"cmp"
	"net/netip"

	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/components/vsphere/vspherespec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/problem"
)

// The keys of a site's objectStore.
var (
	S3AccessKey = Secret{Suffix: "s3-access-key", Variable: "SHOAL_S3_ACCESS_KEY"}
	S3SecretKey = Secret{Suffix: "s3-secret-key", Variable: "SHOAL_S3_SECRET_KEY"}
)

type vsphere struct{ Site }

func (vsphere) key() string        { return VSphere }
func (vsphere) zones() []string    { return nil }
func (vsphere) systemPool() string { return "{size: 2, cpus: 4, memory: 16Gi}" }
func (v vsphere) setDefaults()     { *v.VSphere = v.VSphere.Defaulted() }

// identity never changes: the edits that would rebuild a site are refused.
func (vsphere) identity() any { return VSphere }

func (vsphere) dedicate(*nodespec.Assigned, tidbspec.Role) {}

// keepsZones holds because a volume can follow its pod to any node.
func (vsphere) keepsZones(nodespec.Pool) bool { return true }

func (v vsphere) secrets() []Secret {
	if v.VSphere.ObjectStore != nil {
		return []Secret{VcenterPassword, S3AccessKey, S3SecretKey}
	}
	return []Secret{VcenterPassword}
}

func (vsphere) defaultedMachine(machine nodespec.Machine) nodespec.Machine {
	return vspherespec.DefaultedMachine(machine)
}

func (v vsphere) setDatabaseDefaults(database *tidbspec.Cluster) {
	if database.Restore != nil && v.VSphere.ObjectStore != nil {
		database.Restore.Region = cmp.Or(database.Restore.Region, v.VSphere.ObjectStore.Region)
	}
}

// sizeFor is smaller than in the clouds, so that a database fits the default limits.
func (vsphere) sizeFor(role tidbspec.Role, nodes *nodespec.Machine) {
	switch role {
	case tidbspec.TiKV, tidbspec.TiFlash:
		nodes.Hardware = vspherespec.DefaultedHardware(nodes.Hardware, 8, "24Gi")
	case tidbspec.TiDB, tidbspec.TiCDC:
		nodes.Hardware = vspherespec.DefaultedHardware(nodes.Hardware, 8, "16Gi")
	default:
		nodes.Hardware = vspherespec.DefaultedHardware(nodes.Hardware, 4, "8Gi")
	}
}

func (vsphere) room(machine nodespec.Machine) (room, bool) {
	milliCPU, mib := vspherespec.Room(machine.Hardware)
	if milliCPU <= 0 || mib <= 0 {
		return room{}, false
	}
	return room{milliCPU, mib}, true
}

func (v vsphere) validate(at problem.Path, tags map[string]string, problems *problem.List) {
	vspherespec.ValidateTags("tags", tags, problems)
	if v.VSphere.Endpoint.AWSLoadBalancer != nil {
		awsspec.ValidateTags("tags", tags, problems)
	}
	vspherespec.ValidateVersion(at.Field("kubernetesVersion"), v.KubernetesVersion, problems)
	v.VSphere.Validate(at.Field(VSphere), v.KubernetesVersion, problems)
}

func (v vsphere) validateDatabase(at problem.Path, database tidbspec.Cluster, problems *problem.List) {
	if database.DNS != nil {
		problems.Add(at.Field("dns"), "needs a cloud's DNS, and vSphere has none; remove it, and point a name of your own at the endpoint")
	}
	if v.VSphere.LoadBalancers == nil {
		database.RefuseExposure(at, "the site has no load balancers; remove it, or run something that provides them and set vsphere.loadBalancers", problems)
	}
	const noStore = "needs somewhere to keep backups; set vsphere.objectStore to an S3-compatible store"
	if database.Backup != nil && v.VSphere.ObjectStore == nil {
		problems.Add(at.Field("backup"), noStore)
	}
	if database.Restore != nil && v.VSphere.ObjectStore == nil {
		problems.Add(at.Field("restore"), noStore)
	}
	if database.Backup != nil && database.Backup.Bucket == "" {
		problems.Add(at.Field("backup.bucket"), "is missing, and Shoal makes no buckets in vsphere.objectStore; name an existing one")
	}
	database.Restore.ValidateStore(at.Field("restore"), "s3://", problems)
	for _, part := range database.Parts() {
		if part.Role.HasVolumes() {
			v.validateVolume(at.Field(string(part.Role)).Field("storage"), part.Storage, problems)
		}
	}
}

func (vsphere) validateVolume(at problem.Path, storage tidbspec.Storage, problems *problem.List) {
	const byPolicy = "is decided by the storage policy on vSphere; remove it, and set vsphere.storagePolicy or name a class"
	if storage.IOPS != 0 {
		problems.Add(at.Field("iops"), byPolicy)
	}
	if storage.Throughput != 0 {
		problems.Add(at.Field("throughput"), byPolicy)
	}
	if storage.EncryptionKey != "" {
		problems.Add(at.Field("encryptionKey"), byPolicy)
	}
	if storage.Local {
		problems.Add(at.Field("local"), "would lose its data whenever a VM is replaced; remove it, to use CSI volumes")
	}
	if storage.Class == "" && storage.Size.MiB() > 62<<20 {
		problems.Add(at.Field("size"), `is more than a virtual disk holds; use at most "62Ti", and more replicas`)
	}
}

func (v vsphere) validatePool(pool Pool, _ map[string]string, problems *problem.List) {
	vspherespec.Pool(pool.Assigned).Validate(pool.Path, v.VSphere.Kubernetes, problems)
}

func (v vsphere) validateLimits(at problem.Path, pools map[string]Pool, problems *problem.List) {
	block := at.Field(VSphere)
	v.MemoryDemand(pools).Validate(block.Field("limits.memory"), v.VSphere.Limits, problems)

	// A lone control plane's successor is one node more.
	nodes, holders := v.VSphere.ControlPlane.Size+1, map[string]problem.Path{}
	for _, one := range v.StaticAddresses(at, pools) {
		if other, taken := holders[one.Address]; taken && other != one.List {
			problems.Add(one.List.Index(one.Index), "%s is also in %s; give each VM its own", one.Address, other)
		}
		holders[one.Address] = one.List
	}
	if v.VSphere.Subnet != nil && len(holders) == 0 {
		problems.Add(block.Field("subnet"), "has no effect, as every VM uses DHCP; remove it, or list addresses")
	}
	for _, pool := range pools {
		_, size := pool.Bounds()
		nodes += size
	}
	if pods, err := netip.ParsePrefix(v.VSphere.PodCIDR); err == nil && pods.Bits() <= 24 && nodes > 1<<(24-pods.Bits()) {
		problems.Add(block.Field("podCidr"), "has a /24 for %d nodes, and the site can have %d; use a wider range", 1<<(24-pods.Bits()), nodes)
	}
}

// MemoryDemand is that of a vSphere site's control plane with the pools.
func (s Site) MemoryDemand(pools map[string]Pool) vspherespec.Demand {
	var demand vspherespec.Demand
	demand.Add(s.VSphere.ControlPlane.Size, s.VSphere.ControlPlane.Hardware)
	for _, pool := range pools {
		_, size := pool.Bounds()
		demand.Add(size, pool.Hardware)
	}
	return demand
}

// StaticAddress is one item of a list of addresses.
type StaticAddress struct {
	Address string
	List    problem.Path
	Index   int
	// Spare addresses belong to no VM.
	Spare bool
}

// StaticAddresses lists those of the vSphere site at the path, and of its pools.
func (s Site) StaticAddresses(at problem.Path, pools map[string]Pool) []StaticAddress {
	var all []StaticAddress
	add := func(owner problem.Path, addresses []string, inUse int) {
		for i, address := range addresses {
			all = append(all, StaticAddress{address, owner.Field("addresses"), i, i >= inUse})
		}
	}
	add(at.Field("vsphere.controlPlane"), s.VSphere.ControlPlane.Addresses, max(2, s.VSphere.ControlPlane.Size))
	for _, name := range plain.Keys(pools) {
		_, size := pools[name].Bounds()
		add(pools[name].Path, pools[name].Addresses, size)
	}
	return all
}
