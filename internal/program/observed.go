package program

import (
	"strings"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/base/versions"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/stackfile"
	"github.com/shoal-iac/shoal/internal/stackfile/guard"
	"github.com/shoal-iac/shoal/internal/tidb/tidbobject"
)

// observed is what the outputs of one site's resources show. They are ahead of a record when an
// update stopped between the two, or when a refresh found a change.
type observed struct {
	state        step.State
	name, prefix string
	// wanted is the site in the new stack file, and zero if it is not there.
	wanted stackfile.Site
}

func (o observed) correct(deployed *guard.Deployed) error {
	site := deployed.Sites[o.name]
	if observe := platforms[site.Facts().Key].observe; observe != nil {
		observe(o, &site)
	}
	deployed.Sites[o.name] = site

	for name, object := range o.state["kubernetes:pingcap.com/v1alpha1:TidbCluster"] {
		if database, own := strings.CutPrefix(strings.TrimSuffix(name, "/cluster"), o.prefix+"."); own {
			if err := o.correctDatabase(deployed, database, object); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o observed) correctDatabase(deployed *guard.Deployed, name string, object map[string]any) error {
	databases, steps := deployed.Sites[o.name].TidbClusters, o.prefix+"."+name
	ready, err := step.LastInput[tidbobject.Goal](o.state, steps+"/ready")
	if err != nil {
		return err
	}
	old, recorded := databases[name]
	now, kept := o.wanted.TidbClusters[name]
	switch {
	case !kept && ready == nil && !deployed.Protected[stackfile.DatabasePath(o.name, name)]:
		// It never ran, so taking it out again is the repair of a failed update.
		delete(databases, name)
		return nil
	case !kept:
		databases[name] = old
		return nil
	case !recorded:
		old = plain.Clone(now)
	}

	// An upgrade that never finished may be taken back. The component checks that none of it has run.
	if ready == nil || !versions.Older(now.Version, ready.Version) {
		if versions.Older(now.Version, old.Version) {
			old.Version = now.Version
		}
	} else {
		old.Version = ready.Version
	}
	_, restored := o.state[step.Type][steps+"/restored"]
	restoring := old.Restore != nil && !restored
	if restoring && now.Restore != nil {
		old.Restore = now.Restore
	}
	if restoring || ready == nil {
		deployed.Unfinished = append(deployed.Unfinished, stackfile.DatabasePath(o.name, name))
	}
	for _, part := range old.Parts() {
		if size := tidbobject.VolumeSize(object, part.Role); size.MiB() > part.Storage.Size.MiB() {
			part.Storage.Size = size
		}
	}
	databases[name] = old
	return nil
}
