package site

import (
	"slices"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/problem"
)

func comparePools(was, wanted Site, sources map[string]string) []change.Change {
	if wanted.Platform.Facts().ExistingNodes {
		return compareSelections(was, wanted)
	}
	var changes []change.Change
	old, now, newSources := was.Pools(), wanted.Pools(), wanted.nodeSources()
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
			edits := wanted.Platform.ComparePool(wanted, before, after)
			changes = append(changes, forTenants(edits, before, after, sources[name] != newSources[name])...)
		}
	}
	return changes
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
			if !existed || from.Path == to.Path || !hasVolumes(tenant.Part) {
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
