package site

import (
	"slices"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/problem"
)

func comparePools(old, now map[string]Pool, comparePool func(old, now Pool) []change.Change) []change.Change {
	var changes []change.Change
	for _, name := range plain.Keys(old, now) {
		before, existed := old[name]
		after, exists := now[name]
		switch {
		case !exists:
			if !before.Dedicated { // Dedicated nodes come and go with their part, which has its own verdict.
				verdict := change.Is(change.Delete, "the pool is drained, then deleted")
				verdict.LosesNoData = !before.HoldsVolumes
				changes = append(changes, verdict.At(before.Path))
			}
		case !existed && !after.Dedicated:
			changes = append(changes, change.Is(change.Create, "a new pool").At(after.Path))
		case existed:
			changes = append(changes, forTenants(comparePool(before, after), before, after)...)
		}
	}
	return changes
}

// forTenants corrects the verdicts on a pool for the database pods that run on it.
func forTenants(changes []change.Change, old, now Pool) []change.Change {
	// Nodes change before pods do, so the pods as they are must fit the new nodes.
	sized := now
	sized.Size, sized.Autoscale = old.Size, old.Autoscale
	_, misfitAlready := old.FirstUnschedulable(old.Tenants)
	tenant, misfits := sized.FirstUnschedulable(old.Tenants)
	for i, one := range changes {
		retypes := one.Path == now.Path.Field("instanceType") || one.Path == now.Path.Field("fallbackTypes")
		if retypes && misfits && !misfitAlready && one.Impact != change.Refused {
			changes[i].Verdict = change.Is(change.Refused, "nodes are replaced before pods are resized, and the running pods would not fit the new nodes; first lower %s and run `pulumi up`", tenant.Path.Field("resources"))
		}
		if one.Path == now.Path.Field("taints") && one.Impact != change.Refused && len(old.Tenants) > 0 {
			changes[i] = retolerating(old.Tenants, one.Path)
		}
	}
	if now.Dedicated { // The size is the part's replicas, which has its own verdict.
		changes = slices.DeleteFunc(changes, func(one change.Change) bool { return one.Path == now.Path.Field("size") })
	}
	return changes
}

// retolerating is an edit to a shared pool's taints, which its tenants' pods must tolerate.
func retolerating(tenants []PlacedPart, at problem.Path) change.Change {
	pods := 0
	for _, tenant := range tenants {
		pods += tenant.Replicas()
	}
	verdict := change.Is(change.Rolling, "running nodes get the taints, and the databases' pods there restart in turn to tolerate them")
	return change.Counted([]change.Change{verdict.At(at)}, pods, "pod")[0]
}

// refuseStranding overrules a move to another pool that would leave a volume without a node.
func refuseStranding(changes []change.Change, old, now Site) []change.Change {
	homes := map[problem.Path]Pool{}
	for _, pool := range old.Pools() {
		for _, tenant := range pool.Tenants {
			homes[tenant.Path] = pool
		}
	}
	for _, to := range now.Pools() {
		for _, tenant := range to.Tenants {
			from, existed := homes[tenant.Path]
			if !existed || from.Path == to.Path || !tenant.Role.HasVolumes() {
				continue
			}
			i := slices.IndexFunc(changes, func(one change.Change) bool { return one.Path == tenant.Path.Field("pool") })
			switch {
			case !slices.Equal(from.Zones, to.Zones):
				changes[i].Verdict = change.Is(change.Refused, "the volumes are in the zones %v and cannot leave them; move to nodes in exactly those zones", from.Zones)
			case to.Dedicated && len(to.Zones) > 0 && tenant.Replicas()%len(to.Zones) != 0:
				changes[i].Verdict = change.Is(change.Refused, "with %d replicas in %d zones, the new nodes may not be where the volumes are; first make replicas a multiple of %[2]d, or stay on a shared pool", tenant.Replicas(), len(to.Zones))
			}
		}
	}
	return changes
}
