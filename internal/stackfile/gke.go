package stackfile

import (
	"cmp"

	"github.com/shoal-iac/shoal/components/gcp/gcpspec"
	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/gcefacts"
)

type gke struct{ Site }

func (gke) key() string       { return GKE }
func (g gke) identity() any   { return g.GKE.Identity() }
func (g gke) zones() []string { return g.GKE.Zones }
func (g gke) setDefaults()    { *g.GKE = g.GKE.Defaulted() }

func (gke) setDatabaseDefaults(*tidbspec.Cluster) {}

// keepsZones holds for every pool, as each zone has an instance group of its own.
func (gke) keepsZones(nodespec.Pool) bool { return true }

func (g gke) defaultedMachine(machine nodespec.Machine) nodespec.Machine {
	machine.Role = cmp.Or(machine.Role, g.GKE.NodeServiceAccount)
	return gcpspec.DefaultedMachine(machine, g.GKE.Zones)
}

// sizeFor follows PingCAP's guide for GKE, where that names a type.
func (gke) sizeFor(role tidbspec.Role, nodes *nodespec.Machine) {
	instanceType := "n2-standard-16"
	if role == tidbspec.PD || role == tidbspec.TiProxy || role == tidbspec.Monitor {
		instanceType = "n2-standard-4"
	}
	nodes.InstanceType = cmp.Or(nodes.InstanceType, instanceType)
}

func (gke) systemPool() string { return "{instanceType: n2-standard-4, size: 3}" }
func (gke) secrets() []Secret  { return nil }

// dedicate gives each zone a node pool, since one over all zones has the same count in each.
func (gke) dedicate(pool *nodespec.Assigned, _ tidbspec.Role) { pool.Zonal = true }

func (gke) room(machine nodespec.Machine) (room, bool) {
	milliCPU, mib := gcefacts.DescribeType(machine.InstanceType).Room()
	return room{milliCPU, mib}, gcefacts.TypeName.MatchString(machine.InstanceType)
}

func (g gke) validate(at problem.Path, tags map[string]string, problems *problem.List) {
	gcpspec.ValidateTags("tags", tags, problems)
	gcpspec.ValidateVersion(at.Field("kubernetesVersion"), g.KubernetesVersion, problems)
	g.GKE.Validate(at.Field(GKE), problems)
}

func (g gke) validateDatabase(at problem.Path, database tidbspec.Cluster, problems *problem.List) {
	if database.DNS != nil {
		gcpspec.ValidateManagedZone(at.Field("dns.zoneId"), database.DNS.ZoneID, problems)
	}
	database.Restore.ValidateStore(at.Field("restore"), "gs://", problems)
	if database.Restore != nil && database.Restore.Region != "" {
		problems.Add(at.Field("restore.region"), "has no effect, as Cloud Storage finds a bucket by its name; remove it")
	}
	for _, part := range database.Parts() {
		if part.Role.HasVolumes() {
			g.validateVolume(at.Field(string(part.Role)).Field("storage"), part, problems)
		}
	}
}

func (g gke) validateVolume(at problem.Path, part tidbspec.Part, problems *problem.List) {
	const followsSize = "cannot be set on an SSD persistent disk, whose speed follows its size; remove it and raise size, or name a Hyperdisk class"
	storage := part.Storage
	if storage.IOPS != 0 {
		problems.Add(at.Field("iops"), followsSize)
	}
	if storage.Throughput != 0 {
		problems.Add(at.Field("throughput"), followsSize)
	}
	gcpspec.ValidateKey(at.Field("encryptionKey"), storage.EncryptionKey, g.GKE.Region, problems)
	if storage.Class != "" {
		return
	}
	if storage.Size.MiB() > 64<<20 {
		problems.Add(at.Field("size"), `is more than a persistent disk holds; use at most "64Ti", and more replicas`)
	}
	machine := g.NodePools[part.Pool].Machine
	if part.Nodes != nil {
		machine = *part.Nodes
	}
	if gcefacts.DescribeType(machine.InstanceType).Hyperdisk {
		problems.Add(at.Field("class"), "is missing, and %s cannot attach SSD persistent disks; name a Hyperdisk class, or use a type such as n2-standard-16", machine.InstanceType)
	}
}

func (g gke) validatePool(pool Pool, _ map[string]string, problems *problem.List) {
	gcpspec.Pool(pool.Assigned).Validate(pool.Path, g.GKE.Zones, g.KubernetesVersion, problems)
}

func (g gke) validateLimits(at problem.Path, pools map[string]Pool, problems *problem.List) {
	needed, anywhere, onlyArm := 0, false, true
	for _, pool := range pools {
		spec := gcpspec.Pool(pool.Assigned)
		needed += spec.PodAddresses()
		if pool.ForSystemPods() {
			anywhere, onlyArm = true, onlyArm && len(spec.NodeTaints()) > len(spec.Taints)
		}
	}
	if anywhere && onlyArm {
		problems.Add(at.Field("nodePools"), "has only Arm nodes for system pods, and GKE taints those; add an untainted x86 pool, such as system: {instanceType: e2-standard-4, size: 3}")
	}
	if pods := g.GKE.Vpc.Ranges().Pods; pods.IsValid() && needed > 1<<(32-pods.Bits()) {
		problems.Add(at.Field("gke.vpc.cidr"), "leaves pods %s, and the pools can need %d addresses, so some nodes would never start; use a wider range, fewer nodes or a lower kubelet.maxPods", pods, needed)
	}
}
