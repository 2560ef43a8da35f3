package stackfile

import (
	"slices"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/base/spelling"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/databaseimpact"
	"github.com/shoal-iac/shoal/internal/site/backups"
)

// SourceOf gives the site and the database that a database restores from. Both are empty without restore.from.
func SourceOf(database tidbspec.Cluster) (site, name string) {
	if database.Restore == nil {
		return "", ""
	}
	return backups.SplitFrom(database.Restore.From)
}

// SiteOrder lists the sites by name, except that each comes after those that it restores from.
func (f File) SiteOrder() []string {
	order, _ := sourcesFirst(plain.Keys(f.Sites), f.sourceSites)
	return order
}

// DatabaseOrder does the same for the databases of one site.
func (f File) DatabaseOrder(site string) []string {
	order, _ := f.databaseOrder(site)
	return order
}

func (f File) sourceSites(site string) []string {
	var sources []string
	databases := f.Sites[site].TidbClusters
	for _, name := range plain.Keys(databases) {
		if source, _ := SourceOf(databases[name]); source != site {
			sources = append(sources, source)
		}
	}
	return sources
}

func (f File) databaseOrder(site string) (order, circular []string) {
	databases := f.Sites[site].TidbClusters
	return sourcesFirst(plain.Keys(databases), func(name string) []string {
		if on, source := SourceOf(databases[name]); on == site {
			return []string{source}
		}
		return nil
	})
}

// sourcesFirst also gives one name of each circle, which no order can satisfy.
func sourcesFirst(names []string, sourcesOf func(string) []string) (order, circular []string) {
	begun := map[string]bool{}
	var visit func(string)
	visit = func(name string) {
		switch {
		case !slices.Contains(names, name), slices.Contains(order, name):
		case begun[name]:
			circular = append(circular, name)
		default:
			begun[name] = true
			for _, source := range sourcesOf(name) {
				visit(source)
			}
			order = append(order, name)
		}
	}
	for _, name := range names {
		visit(name)
	}
	return order, slices.Compact(circular)
}

func (f File) validateRestores(problems *problem.List) {
	for _, site := range plain.Keys(f.Sites) {
		databases := f.Sites[site].TidbClusters
		_, circular := f.databaseOrder(site)
		for _, name := range plain.Keys(databases) {
			switch at, restore := DatabasePath(site, name).Field("restore"), databases[name].Restore; {
			case restore == nil || restore.From == "" || problems.Has(at):
			case slices.Contains(circular, name):
				problems.Add(at.Field("from"), "leads back to this database, which has no backups before it is restored; restore into a database with another name")
			default:
				f.validateSource(at, f.Sites[site], *restore, problems)
			}
		}
	}
	_, circular := sourcesFirst(plain.Keys(f.Sites), f.sourceSites)
	for _, site := range circular {
		problems.Add(SitePath(site), "restores from a site that in turn restores from this one; do one restore at a time, and remove each restore when it has finished")
	}
}

func (f File) validateSource(at problem.Path, target Site, restore tidbspec.Restore, problems *problem.List) {
	const byAddress = "give the backup's address as restore.snapshot"
	site, name := backups.SplitFrom(restore.From)
	on, hasSite := f.Sites[site]
	if !hasSite {
		problems.Add(at.Field("from"), "the file has no site %q; %s. If the site was removed, %s, or remove a restore that has finished",
			site, spelling.Suggest(site, plain.Keys(f.Sites)), byAddress)
		return
	}
	if theirs, own := on.objectStore(), target.objectStore(); theirs != nil && own != nil {
		if err := own.Reaches(*theirs); err != nil {
			problems.Add(at.Field("from"), "%v", err)
			return
		}
	}
	switch source, declared := on.TidbClusters[name]; {
	case !declared && on.objectStore() == nil:
		problems.Add(at.Field("from"), "the site %s has neither a database %q nor an object store; correct it, or %s", site, name, byAddress)
	case !declared:
		problems.Warn(at.Field("from"), "the site %s has no database %q, so Shoal looks for the backups of a removed one; `shoal backups` lists them", site, name)
	case source.Backup == nil:
		problems.Add(at.Field("from"), "%s has no backup; add that there, or %s, or remove a restore that has finished", restore.From, byAddress)
	case restore.Name != "" && !databaseimpact.IsUpgradeSnapshot(restore.Name) && !slices.Contains(plain.Deref(source.Backup.Snapshots), restore.Name):
		problems.Add(at.Field("name"), "%q is not in the backup.snapshots of %s; add it there, or remove a restore that has finished", restore.Name, restore.From)
	}
}

// objectStore is nil for a site that has none.
func (s Site) objectStore() *backups.Service {
	switch {
	case s.EKS != nil || s.GKE != nil:
		return &backups.Service{Google: s.GKE != nil}
	case s.VSphere != nil && s.VSphere.ObjectStore != nil:
		return &backups.Service{Endpoint: s.VSphere.ObjectStore.Endpoint}
	case s.SNO != nil && s.SNO.ObjectStore != nil:
		return &backups.Service{Endpoint: s.SNO.ObjectStore.Endpoint}
	case s.Kubernetes != nil && s.Kubernetes.ObjectStore != nil:
		return &backups.Service{Endpoint: s.Kubernetes.ObjectStore.Endpoint}
	}
	return nil
}
