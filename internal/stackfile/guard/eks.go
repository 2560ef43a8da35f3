package guard

import (
	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/stackfile"
)

type eks struct{}

func onEKS(pool stackfile.Pool) awsspec.Pool { return awsspec.Pool(pool.Assigned) }

func (eks) entries() []change.Entry { return awsspec.SiteImpact().Entries() }

func (eks) compareBlock(at problem.Path, old, now stackfile.Site) []change.Change {
	return awsspec.SiteImpact().Compare(at.Field(stackfile.EKS), *old.EKS, *now.EKS)
}

func (eks) upgrade(old, now stackfile.Site) change.Verdict {
	if verdict := awsspec.UpgradeImpact(old.KubernetesVersion, now.KubernetesVersion); verdict.Impact != "" {
		return verdict
	}
	pools := old.Pools("")
	for _, name := range plain.Keys(pools) {
		if version := pools[name].KubernetesVersion; version != old.KubernetesVersion {
			return change.Is(change.Refused, "EKS upgrades a control plane only when its groups match it, and pool %s runs %s; bring that pool to %s first", name, version, old.KubernetesVersion)
		}
	}
	return change.Verdict{}
}

func (eks) comparePool(site stackfile.Site, old, now stackfile.Pool) []change.Change {
	return onEKS(now).Compare(now.Path, onEKS(old), site.KubernetesVersion)
}

func (eks) limits(at problem.Path, site stackfile.Site, old, now pools) []change.Change {
	retiring := 0
	for name, before := range old {
		retiring += onEKS(before).NewGroups(onEKS(now[name]))
	}
	var changes []change.Change
	if peak := stackfile.CountNodeGroups(now) + retiring; peak > site.EKS.NodeGroupQuota {
		changes = append(changes, change.Is(change.Refused,
			"old groups go only once the new ones are ready, which needs %d node groups at once, and EKS allows %d; make these edits in smaller steps, move components onto shared pools, or have AWS raise the quota and set eks.nodeGroupQuota",
			peak, site.EKS.NodeGroupQuota).At(at))
	}
	return append(changes, refuseOldImages(now, old, site.KubernetesVersion)...)
}

// refuseOldImages stops what EKS would: a new group that is behind the control plane.
func refuseOldImages(now, old pools, controlPlane string) []change.Change {
	var changes []change.Change
	for _, name := range plain.Keys(now) {
		if pool := now[name]; pool.KubernetesVersion != controlPlane && onEKS(pool).NewGroups(onEKS(old[name])) > 0 {
			changes = append(changes, change.Is(change.Refused,
				"this needs a new node group, and EKS makes those only at the control plane's version; use %q, or remove it", controlPlane).At(pool.Path.Field("kubernetesVersion")))
		}
	}
	return changes
}
