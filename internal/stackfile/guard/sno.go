package guard

import (
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/stackfile"
)

// sno has no pools or version, which validation has seen to.
type sno struct{}

// entries has none that rebuilds the site, as the cluster is the user's.
func (sno) entries() []change.Entry { return nil }

func (sno) compareBlock(at problem.Path, old, now stackfile.Site) []change.Change {
	return now.SNO.Compare(at.Field(stackfile.SNO), *old.SNO)
}

func (sno) upgrade(_, _ stackfile.Site) change.Verdict                                 { return change.Verdict{} }
func (sno) comparePool(stackfile.Site, stackfile.Pool, stackfile.Pool) []change.Change { return nil }
func (sno) limits(problem.Path, stackfile.Site, pools, pools) []change.Change          { return nil }
