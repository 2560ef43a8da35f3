package stackfile

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/instance"
	"github.com/shoal-iac/shoal/internal/plain"
	"github.com/shoal-iac/shoal/internal/problem"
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

func (s Site) defaultedMachine(machine nodespec.Machine) nodespec.Machine {
	machine.Role = cmp.Or(machine.Role, s.EKS.IAM.NodeRole)
	return machine.Defaulted(s.EKS.Zones, s.KubernetesVersion)
}

func (s Site) defaultedDatabase(database tidbspec.Cluster) tidbspec.Cluster {
	for _, part := range database.Parts() {
		defaults := eksDefaults[part.Role]
		if storage := &part.Storage; storage.Class == "" && !storage.Local {
			if storage.Size != "" && 500*(storage.Size.MiB()>>10) < defaults.iops {
				defaults.iops, defaults.throughput = awsspec.BaselineIOPS, awsspec.BaselineThroughput // All that so small a volume can have.
			}
			storage.IOPS = cmp.Or(storage.IOPS, defaults.iops)
			storage.Throughput = cmp.Or(storage.Throughput, defaults.throughput)
		}
		if part.Pool == "" {
			s.dedicate(part, defaults.instanceType)
		}
	}
	if database.Restore != nil {
		database.Restore.Region = cmp.Or(database.Restore.Region, s.EKS.Region)
	}
	return database.Defaulted()
}

// dedicate fills in a part's own nodes, and gives its pods the whole of each.
func (s Site) dedicate(part tidbspec.Part, instanceType string) {
	nodes := *cmp.Or(part.Nodes, &nodespec.Machine{})
	nodes.InstanceType = cmp.Or(nodes.InstanceType, instanceType)
	if part.Role != tidbspec.Monitor {
		nodes.Tuning = cmp.Or(nodes.Tuning, "tidb")
	} else if len(nodes.Zones) == 0 && len(s.EKS.Zones) > 0 {
		nodes.Zones = s.EKS.Zones[:1]
	}
	nodes = s.defaultedMachine(nodes)
	part.Nodes = &nodes

	room, known := roomOn(nodes)
	if !known {
		return
	}
	if part.Role == tidbspec.Monitor {
		room = room.minus(monitorExtras)
	}
	if room.milliCPU >= 2000 {
		room.milliCPU -= room.milliCPU % 1000 // The static CPU policy pins whole cores only.
	}
	if room.milliCPU >= 100 && room.mib >= 128 {
		part.Resources.CPU = cmp.Or(part.Resources.CPU, nodespec.Quantity(fmt.Sprintf("%dm", room.milliCPU)))
		part.Resources.Memory = cmp.Or(part.Resources.Memory, nodespec.Quantity(fmt.Sprintf("%dMi", room.mib/128*128)))
	}
}

func (s Site) validateDatabase(site, name string, problems *problem.List) {
	at, database := DatabasePath(site, name), s.TidbClusters[name]
	database.Validate(at, name, problems)
	if database.DNS != nil {
		awsspec.ValidateHostedZone(at.Field("dns.zoneId"), database.DNS.ZoneID, problems)
	}
	for _, part := range database.Parts() {
		at := at.Field(string(part.Role))
		Volume(part).Validate(at.Field("storage"), part.Storage.Size.MiB()>>10, s.EKS.Region, problems)
		if part.Pool != "" {
			if !problems.Has(PoolPath(site, part.Pool)) { // An unreadable pool would seem to have no nodes.
				s.validateSharing(at, part, problems)
			}
			continue
		}
		if part.Nodes.Spot {
			problems.Add(at.Field("nodes.spot"), "spot nodes can all be taken at once, on two minutes' notice; remove it")
		}
		if _, known := roomOn(*part.Nodes); !known && instance.Name.MatchString(part.Nodes.InstanceType) {
			problems.Warn(at.Field("resources"), "Shoal does not know the size of %s, so pods get %s CPU and %s, unchecked; set what they should have",
				part.Nodes.InstanceType, part.Resources.CPU, part.Resources.Memory)
		}
	}
}

func (s Site) validateSharing(at problem.Path, part tidbspec.Part, problems *problem.List) {
	pool, exists := s.NodePools[part.Pool]
	_, most := pool.Bounds()
	switch {
	case !exists:
		problems.Add(at.Field("pool"), "%q is not one of the site's pools; use one of: %s", part.Pool, strings.Join(plain.Keys(s.NodePools), ", "))
	case pool.Spot:
		problems.Add(at.Field("pool"), "%q has spot nodes, which can all be taken at once; use an on-demand pool", part.Pool)
	case part.Role.HasVolumes() && !pool.Zonal && len(pool.Zones) > 1:
		problems.Add(at.Field("pool"), "a node of %q can come back in another zone, away from its volumes; set zonal: true on that pool", part.Pool)
	case part.Replicas() > most:
		problems.Add(at.Field("replicas"), "each of %d pods needs a node of its own, and %q has at most %d; enlarge the pool", part.Replicas(), part.Pool, most)
	case part.Role.HasVolumes() && most < len(pool.Zones):
		problems.Add(at.Field("pool"), "%q cannot keep a node in each of its %d zones, where volumes may be; enlarge it, or list fewer zones", part.Pool, len(pool.Zones))
	}
}

// Volume is the kind of volume that a part asks for.
func Volume(part tidbspec.Part) awsspec.Volume {
	return awsspec.Volume{IOPS: part.Storage.IOPS, Throughput: part.Storage.Throughput, EncryptionKey: part.Storage.EncryptionKey}
}
