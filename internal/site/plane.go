package site

import (
	"slices"

	"github.com/shoal-iac/shoal/internal/change"
)

// The reasons that a stack file and a ControlPlane both give.
const (
	Upgraded = "the control plane is upgraded, then the add-ons, then the pools that use the site's version"
	Deleted  = "the site is deleted"
)

// Plane is a cloud's control plane as its component stores it. The block has its account and network too.
type Plane[Block any] struct {
	KubernetesVersion string `json:"kubernetesVersion"`
	Block             Block  `json:"block"`
}

// CompareRebuilt completes the verdicts on a block, given whether the cluster's name in the cloud changes.
// That name hashes the plain fields that rebuild a site. It cannot follow an output.
func CompareRebuilt(changes []change.Change, renamed bool) []change.Change {
	rebuilds := func(one change.Change) bool { return one.Impact == change.Replace }
	if renamed && !slices.ContainsFunc(changes, rebuilds) {
		// The last arguments were not stored, so it is not known which of them differs.
		return append(changes, change.Is(change.Replace, "the whole site is rebuilt, and its databases start empty").At(""))
	}
	for i, one := range changes {
		if rebuilds(one) && !renamed {
			changes[i].Verdict = change.Is(change.Refused,
				"a new value needs a new cluster, and Pulumi would delete the running one first; keep the value, or declare a second site under other names")
		}
	}
	return changes
}
