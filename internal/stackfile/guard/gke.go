package guard

import (
	"github.com/shoal-iac/shoal/components/gcp/gcpspec"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/stackfile"
)

type gke struct{}

func (gke) entries() []change.Entry { return gcpspec.SiteImpact().Entries() }

func (gke) compareBlock(at problem.Path, old, now stackfile.Site) []change.Change {
	return gcpspec.SiteImpact().Compare(at.Field(stackfile.GKE), *old.GKE, *now.GKE)
}

func (gke) upgrade(old, now stackfile.Site) change.Verdict {
	return gcpspec.UpgradeImpact(old.KubernetesVersion, now.KubernetesVersion)
}

func (gke) comparePool(_ stackfile.Site, old, now stackfile.Pool) []change.Change {
	return gcpspec.Pool(now.Assigned).Compare(now.Path, gcpspec.Pool(old.Assigned))
}

func (gke) limits(problem.Path, stackfile.Site, pools, pools) []change.Change { return nil }
