package stackfile

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/problem"
)

func (s Site) defaultedDatabase(database tidbspec.Cluster) tidbspec.Cluster {
	s.builder().setDatabaseDefaults(&database)
	for _, part := range database.Parts() {
		if part.Pool == "" {
			dedicate(s.builder(), part)
		}
	}
	return database.Defaulted()
}

// dedicate fills in a part's own nodes, and gives its pods the whole of each.
func dedicate(on builder, part tidbspec.Part) {
	nodes := *cmp.Or(part.Nodes, &nodespec.Machine{})
	on.sizeFor(part.Role, &nodes)
	if part.Role != tidbspec.Monitor {
		nodes.Tuning = cmp.Or(nodes.Tuning, "tidb")
	} else if len(nodes.Zones) == 0 && len(on.zones()) > 0 {
		nodes.Zones = on.zones()[:1]
	}
	nodes = on.defaultedMachine(nodes)
	part.Nodes = &nodes

	room, known := roomOn(on, nodes)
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
	s.builder().validateDatabase(at, database, problems)
	for _, part := range database.Parts() {
		at := at.Field(string(part.Role))
		if part.Pool != "" {
			if !problems.Has(PoolPath(site, part.Pool)) { // An unreadable pool would seem to have no nodes.
				s.validateSharing(at, part, problems)
			}
			continue
		}
		if part.Nodes.Spot {
			problems.Add(at.Field("nodes.spot"), "spot nodes can all be taken at once, with hardly any notice; remove it")
		}
		_, known := roomOn(s.builder(), *part.Nodes)
		if _, valid := s.builder().room(*part.Nodes); valid && !known {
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
	case part.Role.HasVolumes() && !s.builder().keepsZones(pool):
		problems.Add(at.Field("pool"), "a node of %q can come back in another zone, away from its volumes; set zonal: true on that pool", part.Pool)
	case part.Replicas() > most:
		problems.Add(at.Field("replicas"), "each of %d pods needs a node of its own, and %q has at most %d; enlarge the pool", part.Replicas(), part.Pool, most)
	case part.Role.HasVolumes() && most < len(pool.Zones):
		problems.Add(at.Field("pool"), "%q cannot keep a node in each of its %d zones, where volumes may be; enlarge it, or list fewer zones", part.Pool, len(pool.Zones))
	}
}
