package gke

import (
	"fmt"

	"github.com/shoal-iac/shoal/components/gcp/gcpspec"
	"github.com/shoal-iac/shoal/internal/base/versions"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/site"
)

// These give a component the verdicts that a stack file gets for the same keys.

// Plane is what a ControlPlane stores.
type Plane = site.Plane[gcpspec.Block]

// PlaneRemoval is what removing a ControlPlane does.
func PlaneRemoval() change.Verdict { return change.Is(change.Delete, site.Deleted) }

// ExistingRemoval is what removing the ControlPlane of an existing cluster does.
func ExistingRemoval() change.Verdict { return change.Is(change.Delete, site.LeftRunning) }

// CompareExisting is [site.CompareExisting] for the components, which may not import that package.
func CompareExisting(old, now string, moved bool) change.Verdict {
	return site.CompareExisting(old, now, moved)
}

// ComparePlanes judges a control plane. renamed says that the cluster's name in GKE changes.
// running is the cluster's version, and empty if that is not known.
func ComparePlanes(old, now Plane, renamed bool, running string) []change.Change {
	changes := gcpspec.SiteImpact().Compare("", old.Block, now.Block)
	// The name also hashes the ranges, whose edits are refused.
	if !renamed || len(changes) == 0 {
		changes = site.CompareRebuilt(changes, renamed)
	}
	from := Floor(old.KubernetesVersion, now.KubernetesVersion, running)
	if renamed || from == now.KubernetesVersion {
		return changes
	}
	return append(changes, gcpspec.UpgradeImpact(from, now.KubernetesVersion).At("kubernetesVersion"))
}

// Floor is the version to judge a new one against: the running one, if GKE has gone past the last.
// An unchanged version is a floor that still holds.
func Floor(last, wanted, running string) string {
	if minor := fmt.Sprint("1.", versions.Minor(running)); wanted != last && versions.Older(last, minor) {
		return minor
	}
	return last
}
