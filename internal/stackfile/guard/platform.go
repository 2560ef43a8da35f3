package guard

import (
	"sync"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/stackfile"
)

// platform is all that differs between platforms when an edit is judged.
type platform interface {
	// entries are the rows of the platform's block.
	entries() []change.Entry
	compareBlock(at problem.Path, old, now stackfile.Site) []change.Change
	// upgrade is the verdict on a new kubernetesVersion, or zero for that of the table.
	upgrade(old, now stackfile.Site) change.Verdict
	comparePool(site stackfile.Site, old, now stackfile.Pool) []change.Change
	// limits refuses pools that the platform could not make. old is empty for a new site.
	limits(at problem.Path, site stackfile.Site, old, now pools) []change.Change
}

var platforms = map[string]platform{stackfile.EKS: eks{}, stackfile.GKE: gke{}, stackfile.VSphere: vsphere{}, stackfile.SNO: sno{}}

// rebuilders are the fields of a site whose change rebuilds it.
var rebuilders = sync.OnceValue(func() []problem.Path {
	var fields []problem.Path
	for _, key := range plain.Keys(platforms) {
		for _, entry := range platforms[key].entries() {
			if entry.Impact == change.Replace {
				fields = append(fields, problem.Path(key).Field(string(entry.Field)))
			}
		}
	}
	return fields
})
