package program

import (
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/names"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/stackfile"
	"github.com/shoal-iac/shoal/internal/stackfile/guard"
)

// recordFormat goes up, with a migration, when an older record would no longer mean the same.
const recordFormat = 1

const recordPrefix = "record:"

// record holds the defaulted spec of one site, pool or database. It depends on that thing's
// resources, so after a half-failed update the records show what landed.
type record struct {
	Format int    `json:"format"`
	Owner  string `json:"owner"`
	// Prefix is that of the site's resources, which a rebuilt site does not share with the old one.
	Prefix    string `json:"prefix"`
	Name      string `json:"name,omitempty"`
	Protected bool   `json:"protected,omitempty"`

	Site     *stackfile.Site   `json:"site,omitempty"`
	Pool     *nodespec.Pool    `json:"pool,omitempty"`
	Database *tidbspec.Cluster `json:"database,omitempty"`
}

func (b *siteBuilder) record(at problem.Path, content record, after pulumi.ResourceOption) (pulumi.Resource, error) {
	content.Format, content.Owner, content.Prefix = recordFormat, b.name, b.prefix
	return step.New(b.run, recordPrefix+string(at), step.Work[record]{Input: content}, after)
}

func (b *siteBuilder) recordSite(cluster ...pulumi.Resource) (pulumi.Resource, error) {
	own := b.Site
	own.NodePools, own.TidbClusters = nil, nil
	return b.record(stackfile.SitePath(b.name), record{Site: &own, Protected: b.protected()}, step.After(cluster...))
}

// prefixOf is the site's name, until an edit rebuilds the site. New names then make the engine
// build all of the new site before it deletes the old one.
func prefixOf(state step.State, name string, site stackfile.Site) (string, error) {
	first, err := step.FirstInput[record](state, recordPrefix+string(stackfile.SitePath(name)))
	if err != nil || first == nil || first.Site.Facts().Identity == site.Facts().Identity {
		return name, err
	}
	return name + "~" + names.Hash(site.Facts().Identity), nil
}

// readDeployed puts the records together again, and corrects them by what else the state shows.
func readDeployed(state step.State, now stackfile.File) (guard.Deployed, error) {
	// No top-level key can be refused, so none is recorded.
	deployed := guard.Deployed{File: now, Protected: map[problem.Path]bool{}}
	deployed.Sites = map[string]stackfile.Site{}
	prefixes := map[string]string{}
	// In this order, a site comes before its pools and databases.
	for _, name := range plain.Keys(state[step.Type]) {
		path, isRecord := strings.CutPrefix(name, recordPrefix)
		if !isRecord {
			continue
		}
		one, err := step.LastInput[record](state, name)
		if err != nil {
			return deployed, err
		}
		if one.Format > recordFormat {
			return deployed, fmt.Errorf("%s was deployed by a later Shoal, with records of format %d; upgrade this checkout", path, one.Format)
		}
		switch {
		case one.Site != nil:
			one.Site.NodePools, one.Site.TidbClusters = map[string]nodespec.Pool{}, map[string]tidbspec.Cluster{}
			deployed.Sites[one.Owner], prefixes[one.Owner] = *one.Site, one.Prefix
		case one.Prefix != prefixes[one.Owner]:
			continue
		case one.Pool != nil:
			deployed.Sites[one.Owner].NodePools[one.Name] = *one.Pool
		case one.Database != nil:
			deployed.Sites[one.Owner].TidbClusters[one.Name] = *one.Database
		}
		deployed.Protected[problem.Path(path)] = one.Protected
	}
	for name, prefix := range prefixes {
		if err := (observed{state, name, prefix, now.Sites[name]}).correct(&deployed); err != nil {
			return deployed, err
		}
	}
	return deployed, nil
}
