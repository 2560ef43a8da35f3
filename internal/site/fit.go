package site

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/problem"
)

// room is an amount of CPU and memory.
type room struct{ milliCPU, mib int }

// monitorExtras covers Grafana and the dashboard, beside Prometheus.
var monitorExtras = room{500, 1024}

func (r room) minus(other room) room { return room{r.milliCPU - other.milliCPU, r.mib - other.mib} }
func (r room) holds(other room) bool { return r.milliCPU >= other.milliCPU && r.mib >= other.mib }
func (r room) String() string        { return fmt.Sprintf("%dm CPU and %dMi", r.milliCPU, r.mib) }

// roomOn is what pods can count on, whichever of the machine's types they get.
func roomOn(on Platform, machine nodespec.Machine) (room, bool) {
	least := roomOf(on, machine)
	for _, name := range machine.FallbackTypes {
		other := roomOf(on, nodespec.Machine{InstanceType: name})
		least = room{min(least.milliCPU, other.milliCPU), min(least.mib, other.mib)}
	}
	return least, least.milliCPU > 0
}

func roomOf(on Platform, machine nodespec.Machine) room {
	capacity := on.Capacity(nodespec.Pool{Machine: machine})
	return room{capacity.MilliCPU, capacity.MiB}
}

func (t PlacedPart) needs() room {
	needs := room{t.Resources.CPU.Milli(), t.Resources.Memory.MiB()}
	if t.Role == tidbspec.Monitor {
		needs = room{needs.milliCPU + monitorExtras.milliCPU, needs.mib + monitorExtras.mib}
	}
	return needs
}

// FirstUnschedulable finds a tenant whose pods the pool cannot hold beside the others. It places the largest
// first, each replica on the emptiest node that has none of its kind.
func (p Pool) FirstUnschedulable(tenants []PlacedPart) (PlacedPart, bool) {
	each, known := roomOn(p.on, p.Machine)
	_, most := p.Bounds()
	if !known || most <= 0 {
		return PlacedPart{}, false
	}
	pods := 0
	for _, tenant := range tenants {
		pods += max(0, min(tenant.Replicas(), most))
	}
	nodes := slices.Repeat([]room{each}, min(most, pods, 10000))
	bySize := func(a, b room) int { return cmp.Or(b.milliCPU-a.milliCPU, b.mib-a.mib) }
	order, sizes := make([]int, len(tenants)), make([]room, len(tenants))
	for i, tenant := range tenants {
		order[i], sizes[i] = i, tenant.needs()
	}
	slices.SortStableFunc(order, func(a, b int) int { return bySize(sizes[a], sizes[b]) })
	for _, next := range order {
		slices.SortFunc(nodes, bySize)
		tenant := tenants[next]
		needs, unplaced := sizes[next], min(tenant.Replicas(), len(nodes))
		for i := 0; i < len(nodes) && unplaced > 0; i++ {
			if nodes[i].holds(needs) {
				nodes[i] = nodes[i].minus(needs)
				unplaced--
			}
		}
		if unplaced > 0 {
			return tenant, true
		}
	}
	return PlacedPart{}, false
}

func (p Pool) validateFit(problems *problem.List) {
	tenant, found := p.FirstUnschedulable(p.Tenants)
	if !found {
		return
	}
	if each, _ := roomOn(p.on, p.Machine); !each.holds(tenant.needs()) {
		p.refuseMisfit(p.Tenants, tenant, problems, "each pod needs %s, and a node of %s has room for %s; ask for less, or use larger nodes", tenant.needs(), p.Path, each)
		return
	}
	p.refuseMisfit(p.Tenants, tenant, problems, "%d pods of %s each do not fit on %s beside the others there; ask for less, or enlarge the pool", tenant.Replicas(), tenant.needs(), p.Path)
}
