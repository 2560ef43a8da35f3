package stackfile

import (
	"cmp"
	"slices"

	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/ec2facts"
)

// eksDefaults follows PingCAP's guide for EKS. Monitoring is on x86, as not all of its images are
// built for Arm.
var eksDefaults = map[tidbspec.Role]struct {
	instanceType     string
	iops, throughput int
}{
	tidbspec.PD:      {instanceType: "c7g.xlarge"},
	tidbspec.TiKV:    {"m7g.4xlarge", 4000, 400},
	tidbspec.TiDB:    {instanceType: "c7g.4xlarge"},
	tidbspec.TiFlash: {"m7g.4xlarge", 6000, 625},
	tidbspec.TiCDC:   {instanceType: "m7g.2xlarge"},
	tidbspec.TiProxy: {instanceType: "c7g.xlarge"},
	tidbspec.Monitor: {instanceType: "m7i.xlarge"},
}

type eks struct{ Site }

func (eks) key() string       { return EKS }
func (e eks) identity() any   { return e.EKS.Identity() }
func (e eks) zones() []string { return e.EKS.Zones }
func (e eks) setDefaults()    { *e.EKS = e.EKS.Defaulted() }

func (eks) sizeFor(role tidbspec.Role, nodes *nodespec.Machine) {
	nodes.InstanceType = cmp.Or(nodes.InstanceType, eksDefaults[role].instanceType)
}

func (eks) systemPool() string                 { return "{instanceType: m7i.xlarge, size: 3}" }
func (eks) secrets() []Secret                  { return nil }
func (eks) keepsZones(pool nodespec.Pool) bool { return pool.Zonal || len(pool.Zones) <= 1 }

func (e eks) defaultedMachine(machine nodespec.Machine) nodespec.Machine {
	machine.Role = cmp.Or(machine.Role, e.EKS.IAM.NodeRole)
	return machine.Defaulted(e.EKS.Zones, e.KubernetesVersion)
}

func (e eks) setDatabaseDefaults(database *tidbspec.Cluster) {
	for _, part := range database.Parts() {
		defaults := eksDefaults[part.Role]
		if storage := &part.Storage; storage.Class == "" && !storage.Local {
			if storage.Size != "" && 500*(storage.Size.MiB()>>10) < defaults.iops {
				defaults.iops, defaults.throughput = awsspec.BaselineIOPS, awsspec.BaselineThroughput // All that so small a volume can have.
			}
			storage.IOPS = cmp.Or(storage.IOPS, defaults.iops)
			storage.Throughput = cmp.Or(storage.Throughput, defaults.throughput)
		}
	}
	if database.Restore != nil {
		database.Restore.Region = cmp.Or(database.Restore.Region, e.EKS.Region)
	}
}

func (eks) dedicate(pool *nodespec.Assigned, role tidbspec.Role) {
	pool.Zonal = role.HasVolumes()
	// The host's value does not reach pods, so TiDB's set their own.
	if allowed := pool.Kubelet.AllowedUnsafeSysctls; role == tidbspec.TiDB && !slices.Contains(allowed, tidbspec.ListenQueueSysctl) {
		pool.Kubelet.AllowedUnsafeSysctls = append(slices.Clone(allowed), tidbspec.ListenQueueSysctl)
	}
}

func (eks) room(machine nodespec.Machine) (room, bool) {
	milliCPU, mib := ec2facts.DescribeType(machine.InstanceType).Room()
	return room{milliCPU, mib}, ec2facts.TypeName.MatchString(machine.InstanceType)
}

func (e eks) validate(at problem.Path, tags map[string]string, problems *problem.List) {
	awsspec.ValidateTags("tags", tags, problems)
	e.EKS.ValidateVersion(at.Field("kubernetesVersion"), at.Field("eks.addons.kubeProxy"), e.KubernetesVersion, problems)
	e.EKS.Validate(at.Field(EKS), problems)
}

func (e eks) validateDatabase(at problem.Path, database tidbspec.Cluster, problems *problem.List) {
	if database.DNS != nil {
		awsspec.ValidateHostedZone(at.Field("dns.zoneId"), database.DNS.ZoneID, problems)
	}
	database.Restore.ValidateStore(at.Field("restore"), "s3://", problems)
	for _, part := range database.Parts() {
		EBSVolume(part).Validate(at.Field(string(part.Role)).Field("storage"), part.Storage.Size.MiB()>>10, e.EKS.Region, problems)
	}
}

func (e eks) validatePool(pool Pool, tags map[string]string, problems *problem.List) {
	awsspec.Pool(pool.Assigned).Validate(pool.Path, e.EKS.Zones, e.KubernetesVersion, tags, problems)
}

func (e eks) validateLimits(at problem.Path, pools map[string]Pool, problems *problem.List) {
	if needed := CountNodeGroups(pools) + 1; needed > e.EKS.NodeGroupQuota {
		problems.Add(at, "needs %d node groups, a spare for replacement counted, and EKS allows %d; move components onto shared pools with `pool`, or have AWS raise the quota and set eks.nodeGroupQuota",
			needed, e.EKS.NodeGroupQuota)
	}
}

// CountNodeGroups is the number of managed node groups that the pools need on EKS.
func CountNodeGroups(pools map[string]Pool) int {
	count := 0
	for _, pool := range pools {
		count += len(awsspec.Pool(pool.Assigned).Groups())
	}
	return count
}

// EBSVolume is the kind of volume that a part asks for on EKS.
func EBSVolume(part tidbspec.Part) awsspec.Volume {
	return awsspec.Volume{IOPS: part.Storage.IOPS, Throughput: part.Storage.Throughput, EncryptionKey: part.Storage.EncryptionKey}
}
