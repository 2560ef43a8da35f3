package awsspec

import (
	"reflect"
	"slices"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/release"
)

const (
	nodesRoll    = "nodes are replaced in turn, within their disruption budgets"
	groupSwapped = "a new group is made ready, then the old one is drained and deleted"
	resized      = "nodes are added, or drained and then removed"
	rebounded    = "the count moves only if it lies outside the new bounds"
)

// PoolImpact says what editing each field of a Pool does.
func PoolImpact() change.Table[Pool] {
	rolls := change.Row[Pool]{Impact: change.Rolling, Reason: nodesRoll}
	return change.Table[Pool]{
		"instanceType": {Impact: change.Rolling, Reason: nodesRoll,
			Unless: changesGroups, Cases: "`replace` with another architecture, or with fallback types"},
		"fallbackTypes": {Impact: change.Replace, Reason: groupSwapped},
		"spot":          {Impact: change.Replace, Reason: groupSwapped},
		"zones": {Impact: change.Replace, Reason: groupSwapped,
			Unless: changesZones, Cases: "`in-place` when a zonal pool only gains zones; refused where volumes would be stranded"},
		"disk.size": rolls,
		"tags":      {Impact: change.InPlace, Reason: "groups, Auto Scaling groups and instances are tagged"},
		"role":      {Impact: change.Replace, Reason: groupSwapped},
		"kubernetesVersion": {Impact: change.Rolling, Reason: nodesRoll,
			Unless: lowersVersion, Cases: "an older one is refused, and so is any other roll while the pool is held back"},
		"imageVersion": {Impact: change.Rolling, Reason: nodesRoll,
			Unless: changesImage, Cases: "an older one is refused, and so is any other roll while it stays the same; removing it is `in-place`"},

		"kubelet.cpuManagerPolicy":     rolls,
		"kubelet.cpuCfsQuota":          rolls,
		"kubelet.podPidsLimit":         rolls,
		"kubelet.maxPods":              rolls,
		"kubelet.allowedUnsafeSysctls": rolls,

		"sysctls":       rolls,
		"tuning":        rolls,
		"size":          {Impact: change.InPlace, Reason: resized},
		"autoscale":     {Impact: change.InPlace, Reason: "the autoscaler takes the pool over, or lets it go"},
		"autoscale.min": {Impact: change.InPlace, Reason: rebounded},
		"autoscale.max": {Impact: change.InPlace, Reason: rebounded},
		"zonal":         {Impact: change.Replace, Reason: groupSwapped, Unless: keepsGroups, Cases: "`in-place` for a pool in one zone"},
		"labels":        {Impact: change.InPlace, Reason: "running nodes are relabelled"},
		"taints": {Impact: change.InPlace, Reason: "running nodes get the taints",
			Unless: addsEviction, Cases: "`rolling` for the pods of databases on the pool; a new `NoExecute` taint is refused"},
	}
}

// Compare gives the verdicts on an edited pool, under a control plane of the given version.
func (p Pool) Compare(at problem.Path, old Pool, controlPlane string) []change.Change {
	changes := PoolImpact().Compare(at, old, p)
	for i, one := range changes {
		restarts := one.Impact == change.Rolling || one.Impact == change.Replace
		if unpinned := p.losesPin(old, controlPlane); one.Impact == change.Rolling && unpinned.Impact != "" {
			changes[i].Verdict = unpinned
		}
		if restarts && old.LocalDisks {
			changes[i].Verdict = change.Is(change.Refused, "new nodes would start with empty local disks; hold these nodes as they are, or restore a backup into a new cluster")
		}
		changes[i].Harmless = !old.HoldsVolumes
	}
	_, most := old.Bounds()
	return change.Counted(changes, most, "node")
}

// losesPin refuses a roll that would ignore a pin. The provider sends a version or an image only
// when it changes, and with neither, EKS takes the control plane's version and its newest image.
func (p Pool) losesPin(old Pool, controlPlane string) change.Verdict {
	switch {
	case p.NewGroups(old) > 0, p.ImageVersion != "" && p.ImageVersion != old.ImageVersion:
	case p.ImageVersion != "":
		return change.Is(change.Refused, "EKS would give the new nodes its newest image, not %s; raise or remove imageVersion in the same edit", p.ImageVersion)
	case p.KubernetesVersion != controlPlane && p.KubernetesVersion == old.KubernetesVersion:
		return change.Is(change.Refused, "EKS would give the new nodes the control plane's %s, not %s; make this edit when you upgrade the pool", controlPlane, p.KubernetesVersion)
	}
	return change.Verdict{}
}

// NewGroups counts the groups that an edit creates.
func (p Pool) NewGroups(old Pool) int {
	count := 0
	for _, group := range p.Groups() {
		if !slices.ContainsFunc(old.Groups(), func(g Group) bool { return reflect.DeepEqual(g, group) }) {
			count++
		}
	}
	return count
}

func changesGroups(old, now Pool) change.Verdict {
	retyped := old
	retyped.InstanceType = now.InstanceType
	if retyped.NewGroups(old) > 0 {
		return change.Is(change.Replace, groupSwapped)
	}
	return change.Verdict{}
}

func keepsGroups(old, now Pool) change.Verdict {
	if now.NewGroups(old) == 0 {
		return change.Is(change.InPlace, "a pool in one zone has one group either way")
	}
	return change.Verdict{}
}

func changesZones(old, now Pool) change.Verdict {
	switch {
	case old.HoldsVolumes && now.HoldsVolumes:
		return change.Is(change.Refused, "volumes cannot leave their zones, so their nodes must stay; set zones to %v here, and add a pool for other zones", old.Zones)
	case old.Zonal && now.Zonal && old.NewGroups(now) == 0:
		return change.Is(change.InPlace, "the new zones get groups, and nodes are shared out again")
	}
	return change.Verdict{}
}

func lowersVersion(old, now Pool) change.Verdict {
	if release.Older(now.KubernetesVersion, old.KubernetesVersion) {
		return change.Is(change.Refused, "the nodes run %s and EKS cannot take a group back; keep %[1]q", old.KubernetesVersion)
	}
	return change.Verdict{}
}

func changesImage(old, now Pool) change.Verdict {
	switch {
	case now.ImageVersion == "":
		return change.Is(change.InPlace, "nodes keep their image until they next roll, and then take the newest")
	case release.Older(now.ImageVersion, old.ImageVersion):
		return change.Is(change.Refused, "the nodes run %s and EKS cannot take a group back; rename the pool to get new nodes on the older image", old.ImageVersion)
	}
	return change.Verdict{}
}

func addsEviction(old, now Pool) change.Verdict {
	evicts := func(t nodespec.Taint) bool { return t.Effect == "NoExecute" && !slices.Contains(old.Taints, t) }
	if slices.ContainsFunc(now.Taints, evicts) {
		return change.Is(change.Refused, "a new NoExecute taint kills running pods at once, past their budgets; use NoSchedule, or rename the pool so that it is drained")
	}
	return change.Verdict{}
}
