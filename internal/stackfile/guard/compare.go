package guard

import (
	"slices"
	"strings"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/stackfile"
)

// FileImpact says what editing each top-level key does.
func FileImpact() change.Table[stackfile.File] {
	return change.Table[stackfile.File]{
		"tags":             {Impact: change.InPlace, Reason: "resources and running instances are tagged; nothing restarts"},
		"protect":          {Impact: change.InPlace, Reason: "Pulumi's protect flag is set on, or taken off, whatever holds data"},
		"allow":            {Impact: change.InPlace, Reason: "other deletions and replacements are permitted"},
		"sources.charts":   {Impact: change.InPlace, Reason: "charts come from the other repository"},
		"sources.tidbCrds": {Impact: change.InPlace, Reason: "the operator's CRDs are applied from the other address"},
		"sites":            {Delegated: true},
	}
}

// SiteImpact says what editing each field of a site does.
func SiteImpact() change.Table[stackfile.Site] {
	delegated := change.Row[stackfile.Site]{Delegated: true}
	return change.Table[stackfile.Site]{
		"kubernetesVersion": {Impact: change.Rolling, Reason: "the control plane is upgraded, then the add-ons, then the pools that follow it",
			Override: upgrades, Cases: "refused if down, up by more than one minor, or while a pool lags; on GKE the nodes follow in the maintenance windows; on vSphere it needs a new template"},
		"drainTimeout": {Impact: change.InPlace, Reason: "drains wait for the new time"},

		stackfile.EKS: delegated, stackfile.GKE: delegated, stackfile.VSphere: delegated, stackfile.SNO: delegated,
		"nodePools": delegated, "tidbOperator": delegated, "tidbClusters": delegated,
	}
}

func upgrades(old, now stackfile.Site) change.Verdict {
	return platforms[now.Platform()].upgrade(old, now)
}

func compare(old, now stackfile.File) []change.Change {
	var changes []change.Change
	if len(old.Sites) > 0 {
		changes = FileImpact().Compare("", old, now)
	}
	for _, name := range plain.Keys(old.Sites, now.Sites) {
		before, existed := old.Sites[name]
		after, exists := now.Sites[name]
		at := stackfile.SitePath(name)
		switch {
		case !exists && !before.OwnsCluster():
			changes = append(changes, change.Is(change.Delete, "the workers are drained and removed; the cluster stays").At(at))
		case !exists:
			changes = append(changes, change.Is(change.Delete, "the site is deleted%s", withDatabases(before)).At(at))
		case !existed:
			changes = append(changes, change.Is(change.Create, "a new site%s", withDatabases(after)).At(at))
			changes = append(changes, platforms[after.Platform()].limits(at, after, nil, after.Pools(name))...)
		case before.Platform() != after.Platform():
			changes = append(changes, change.Is(change.Refused, "a site cannot move from %s to %s; add a new site there, and remove this one afterwards", before.Platform(), after.Platform()).At(at))
		case before.Identity() != after.Identity():
			changes = append(changes, platforms[after.Platform()].compareBlock(at, before, after)...)
			changes = append(changes, platforms[after.Platform()].limits(at, after, nil, after.Pools(name))...)
		default:
			changes = append(changes, compareSite(name, before, after)...)
		}
	}
	return append(changes, refuseMovedNames(old, now)...)
}

func withDatabases(site stackfile.Site) string {
	if len(site.TidbClusters) == 0 {
		return ""
	}
	return ", with the databases " + strings.Join(plain.Keys(site.TidbClusters), ", ")
}

func compareSite(name string, old, now stackfile.Site) []change.Change {
	at := stackfile.SitePath(name)
	changes := slices.Concat(
		SiteImpact().Compare(at, old, now),
		platforms[now.Platform()].compareBlock(at, old, now),
	)
	if len(old.TidbClusters) > 0 {
		changes = append(changes, tidbspec.OperatorImpact().Compare(at.Field("tidbOperator"), old.TidbOperator, now.TidbOperator)...)
	}
	// Pools that follow a refused version would only repeat the refusal.
	if i := slices.IndexFunc(changes, isRefused); i >= 0 && changes[i].Path == at.Field("kubernetesVersion") {
		now = following(now, old.KubernetesVersion)
	}
	changes = append(changes, comparePools(name, old, now)...)
	for _, database := range plain.Keys(old.TidbClusters, now.TidbClusters) {
		before, existed := old.TidbClusters[database]
		after, exists := now.TidbClusters[database]
		at := stackfile.DatabasePath(name, database)
		switch {
		case !exists:
			changes = append(changes, removal(before).At(at))
		case !existed:
			changes = append(changes, change.Is(change.Create, "a new database").At(at))
		default:
			changes = append(changes, after.Compare(at, before)...)
		}
	}
	return refuseStranding(changes, name, old, now)
}

func removal(database tidbspec.Cluster) change.Verdict {
	if database.TiKV.Storage.Local {
		return change.Is(change.Delete, "the database is removed, and its data on local disks is lost; its backups are kept")
	}
	return change.Is(change.Delete, "the database is removed (a renamed one starts empty); its volumes and backups are kept")
}

func isRefused(one change.Change) bool { return one.Impact == change.Refused }

// following is a copy of the site at another version, with the pools that follow it.
func following(site stackfile.Site, version string) stackfile.Site {
	site = plain.Clone(site)
	for name, pool := range site.Pools("") {
		if pool.KubernetesVersion == site.KubernetesVersion {
			site.EditMachine(name, func(machine *nodespec.Machine) { machine.KubernetesVersion = version })
		}
	}
	site.KubernetesVersion = version
	return site
}
