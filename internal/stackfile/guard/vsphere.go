package guard

import (
	"slices"
	"strings"

	"github.com/shoal-iac/shoal/components/vsphere/vspherespec"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/poolimpact"
	"github.com/shoal-iac/shoal/internal/stackfile"
)

type vsphere struct{}

func (vsphere) entries() []change.Entry { return vspherespec.SiteImpact().Entries() }

func (vsphere) compareBlock(at problem.Path, old, now stackfile.Site) []change.Change {
	block, name := at.Field(stackfile.VSphere), strings.TrimPrefix(string(at), "sites.")
	changes := vspherespec.SiteImpact().Compare(block, *old.VSphere, *now.VSphere)
	planeRolls := false
	for i, one := range changes {
		if count, replaces := vmsReplaced(block, one.Path, old); replaces {
			change.Counted(changes[i:i+1], count, "node")
			planeRolls = planeRolls || one.Impact == change.Rolling && (!one.Path.Within(block.Field("subnet")) || len(old.VSphere.ControlPlane.Addresses) > 0)
		}
	}
	grows := slices.IndexFunc(changes, func(one change.Change) bool { return one.Path == block.Field("controlPlane.size") })
	if grows >= 0 && planeRolls && old.VSphere.ControlPlane.Size == 1 {
		changes[grows].Verdict = change.Is(change.Refused, "a lone control plane cannot grow while its VM is replaced; make one of the edits, and run `pulumi up` before the other")
	}
	// Pulumi does not order one VM's creation after another's deletion.
	for _, wanted := range now.StaticAddresses(at, now.Pools(name)) {
		for _, held := range old.StaticAddresses(at, old.Pools(name)) {
			if held.Address == wanted.Address && !held.Spare && !wanted.Spare && held != wanted {
				changes = append(changes, change.Is(change.Refused,
					"%s still belongs to the VM of %s; use a free address, or first give that VM up and run `pulumi up`", held.Address, held.List.Index(held.Index)).At(wanted.List.Index(wanted.Index)))
			}
		}
	}
	return changes
}

// vmsReplaced is the most VMs that a rolling edit of a field of the block replaces.
func vmsReplaced(block, field problem.Path, site stackfile.Site) (count int, replaces bool) {
	plane, onlyStatic := site.VSphere.ControlPlane, field.Within(block.Field("subnet"))
	switch {
	case field.Within(block.Field("controlPlane")), field == block.Field("addons.kubeVipImage"):
		return plane.Size, true
	case field.Within(block.Field("addons")):
		return 0, false
	case !onlyStatic || len(plane.Addresses) > 0:
		count = plane.Size
	}
	for _, pool := range site.Pools("") {
		if _, size := pool.Bounds(); !onlyStatic || len(pool.Addresses) > 0 {
			count += size
		}
	}
	return count, count > 0
}

func (vsphere) upgrade(old, now stackfile.Site) change.Verdict {
	return vspherespec.UpgradeImpact(old.KubernetesVersion, now.KubernetesVersion, *old.VSphere, *now.VSphere)
}

func (vsphere) comparePool(_ stackfile.Site, old, now stackfile.Pool) []change.Change {
	return poolimpact.Compare(vspherespec.PoolImpact(), now.Path, old.Assigned, now.Assigned)
}

// limits counts the VMs that go too, as they go last.
func (vsphere) limits(at problem.Path, site stackfile.Site, old, now pools) []change.Change {
	peak := site.MemoryDemand(now)
	for name, before := range old {
		_, had := before.Bounds()
		_, keeps := now[name].Bounds()
		peak.Add(had-keeps, before.Hardware)
	}
	// An edit that adds no VM makes nothing worse, and may be what gets a site under a lower limit.
	grows := false
	for name, after := range now {
		_, had := old[name].Bounds()
		_, has := after.Bounds()
		grows = grows || has > had || after.Memory.MiB() > old[name].Memory.MiB()
	}
	if !grows || !peak.Exceeds(site.VSphere.Limits) {
		return nil
	}
	return []change.Change{change.Is(change.Refused,
		"old VMs go only once the new ones are ready, which needs %dGi at once; raise it for this update, or remove VMs before you add others", peak.GiB()).At(at.Field("vsphere.limits.memory"))}
}
