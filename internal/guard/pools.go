package guard

import (
	"slices"

	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/plain"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/stackfile"
)

type pools = map[string]stackfile.Pool

func comparePools(site string, oldSite, newSite stackfile.Site) []change.Change {
	old, now := oldSite.Pools(site), newSite.Pools(site)
	var changes []change.Change
	retiring := 0
	for _, name := range plain.Keys(old, now) {
		before, existed := old[name]
		after, exists := now[name]
		switch {
		case !exists:
			retiring += len(before.Groups())
			if !before.Dedicated { // Dedicated nodes come and go with their part, which has its own verdict.
				verdict := change.Is(change.Delete, "the pool is drained, then deleted")
				verdict.Harmless = !before.HoldsVolumes
				changes = append(changes, verdict.At(before.Path))
			}
		case !existed && !after.Dedicated:
			changes = append(changes, change.Is(change.Create, "a new pool").At(after.Path))
		case existed:
			retiring += before.NewGroups(after.Pool)
			changes = append(changes, comparePool(before, after, newSite.KubernetesVersion)...)
		}
	}
	if peak := stackfile.CountGroups(now) + retiring; peak > newSite.EKS.NodeGroupQuota {
		changes = append(changes, change.Is(change.Refused,
			"old groups go only once the new ones are ready, which needs %d node groups at once, and EKS allows %d; make these edits in smaller steps, move components onto shared pools, or have AWS raise the quota and set eks.nodeGroupQuota",
			peak, newSite.EKS.NodeGroupQuota).At(stackfile.SitePath(site)))
	}
	return append(changes, refuseOldImages(now, old, newSite.KubernetesVersion)...)
}

func comparePool(old, now stackfile.Pool, controlPlane string) []change.Change {
	changes := now.Compare(now.Path, old.Pool, controlPlane)
	// Nodes change before pods do, so the pods as they are must fit the new nodes.
	sized := now
	sized.Size, sized.Autoscale = old.Size, old.Autoscale
	_, misfitAlready := old.Misfit(old.Tenants)
	tenant, misfits := sized.Misfit(old.Tenants)
	for i, one := range changes {
		retypes := one.Path == now.Path.Field("instanceType") || one.Path == now.Path.Field("fallbackTypes")
		if retypes && misfits && !misfitAlready && !isRefused(one) {
			changes[i].Verdict = change.Is(change.Refused, "nodes change before pods do, and the running pods would not fit the new nodes; first lower %s and run `pulumi up`", tenant.Path.Field("resources"))
		}
		if one.Path == now.Path.Field("taints") && !isRefused(one) && len(old.Tenants) > 0 {
			changes[i] = retolerating(old.Tenants, one.Path)
		}
	}
	if now.Dedicated { // The size is the part's replicas, which has its own verdict.
		changes = slices.DeleteFunc(changes, func(one change.Change) bool { return one.Path == now.Path.Field("size") })
	}
	return changes
}

// retolerating is an edit to a shared pool's taints, which its tenants' pods must tolerate.
func retolerating(tenants []stackfile.Tenant, at problem.Path) change.Change {
	pods := 0
	for _, tenant := range tenants {
		pods += tenant.Replicas()
	}
	verdict := change.Is(change.Rolling, "running nodes get the taints, and the databases' pods there restart in turn to tolerate them")
	return change.Counted([]change.Change{verdict.At(at)}, pods, "pod")[0]
}

// refuseOldImages stops what EKS would: a new group that is behind the control plane.
func refuseOldImages(now, old pools, controlPlane string) []change.Change {
	var changes []change.Change
	for _, name := range plain.Keys(now) {
		if pool := now[name]; pool.KubernetesVersion != controlPlane && pool.NewGroups(old[name].Pool) > 0 {
			changes = append(changes, change.Is(change.Refused,
				"this needs a new node group, and EKS makes those only at the control plane's version; use %q, or remove it", controlPlane).At(pool.Path.Field("kubernetesVersion")))
		}
	}
	return changes
}

// refuseStranding overrules a move to another pool that would leave a volume without a node.
func refuseStranding(changes []change.Change, site string, old, now stackfile.Site) []change.Change {
	homes := map[problem.Path]stackfile.Pool{}
	for _, pool := range old.Pools(site) {
		for _, tenant := range pool.Tenants {
			homes[tenant.Path] = pool
		}
	}
	for _, to := range now.Pools(site) {
		for _, tenant := range to.Tenants {
			from, existed := homes[tenant.Path]
			if !existed || from.Path == to.Path || !tenant.Role.HasVolumes() {
				continue
			}
			i := slices.IndexFunc(changes, func(one change.Change) bool { return one.Path == tenant.Path.Field("pool") })
			switch {
			case !slices.Equal(from.Zones, to.Zones):
				changes[i].Verdict = change.Is(change.Refused, "the volumes are in %v and cannot leave; move to nodes in exactly those zones", from.Zones)
			case to.Dedicated && tenant.Replicas()%len(to.Zones) != 0:
				changes[i].Verdict = change.Is(change.Refused, "with %d replicas in %d zones, the new nodes may not be where the volumes are; first make replicas a multiple of %[2]d, or stay on a shared pool", tenant.Replicas(), len(to.Zones))
			}
		}
	}
	return changes
}
