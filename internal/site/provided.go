package site

import (
	"maps"
	"slices"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/problem"
)

// Provided is one database with the nodes that it runs on. A program that has no stack file stores it.
type Provided struct {
	Database tidbspec.Cluster `json:"database"`
	// Pools has the shared pools that the database uses.
	Pools map[string]nodespec.Pool `json:"pools,omitempty"`
	// Sources has their platform's NodeSource.
	Sources map[string]string `json:"sources,omitempty"`
}

// Provided describes one of the site's databases.
func (s Site) Provided(name string) Provided {
	one := Provided{Database: s.TidbClusters[name], Pools: map[string]nodespec.Pool{}, Sources: map[string]string{}}
	sources := s.nodeSources()
	for _, part := range one.Database.Parts() {
		if pool, shared := s.NodePools[part.Pool]; shared {
			one.Pools[part.Pool] = pool
		}
		if source, has := sources[part.Pool]; has {
			one.Sources[part.Pool] = source
		}
	}
	return one
}

// CompareProvided gives the verdicts on one database that neither its TidbCluster nor a NodePool can
// give alone. old and now have that database, and those others of the site that are known.
func (s Site) CompareProvided(name string, old, now map[string]Provided) []change.Change {
	// A pool that the database joins or leaves is there both before and after.
	was, wanted := s.holding(name, old, now), s.holding(name, now, old)
	sources := wanted.nodeSources()
	maps.Copy(sources, old[name].Sources)

	alone := now[name].Database.Portable().Compare(wanted.DatabasePath(name), old[name].Database.Portable())
	before := was.Pools()
	for label, after := range wanted.Pools() {
		if pool, existed := before[label]; existed {
			alone = append(alone, s.Platform.ComparePool(wanted, pool.asDeclared(), after.asDeclared())...)
		}
	}
	own := []problem.Path{wanted.DatabasePath(name)}
	for _, label := range plain.Keys(old[name].Pools, now[name].Pools) {
		own = append(own, s.PoolPath(label))
	}
	return slices.DeleteFunc(compareContents(was, wanted, sources, nil), func(one change.Change) bool {
		return !slices.ContainsFunc(own, one.Path.Within) || slices.ContainsFunc(alone, func(other change.Change) bool { return sameVerdict(one, other) })
	})
}

// Crowding checks that the pods of all the databases fit the pools that the named one shares with them.
func (s Site) Crowding(name string, databases map[string]Provided) *problem.List {
	problems, pools := &problem.List{}, s.holding(name, databases, nil).Pools()
	for _, label := range plain.Keys(databases[name].Pools) {
		pools[label].validateFit(problems)
	}
	return problems
}

// holding is the site with these databases. Where they disagree about a pool, the subject is right.
// others gives only the pools that none of them uses.
func (s Site) holding(subject string, databases, others map[string]Provided) Site {
	s.subject, s.Spec = subject, Spec{NodePools: map[string]nodespec.Pool{}, TidbClusters: map[string]tidbspec.Cluster{}}
	for _, from := range []map[string]Provided{others, databases} {
		for _, name := range append(plain.Keys(from), subject) {
			maps.Copy(s.NodePools, from[name].Pools)
		}
	}
	for name, one := range databases {
		s.TidbClusters[name] = one.Database
	}
	return s
}

// asDeclared is the pool as its NodePool knows it. A shared one is not told what runs on it.
func (p Pool) asDeclared() Pool {
	p.HoldsVolumes = p.HoldsVolumes && p.Dedicated
	return p
}

// sameVerdict reports whether two changes have the same words, and need the same permission.
func sameVerdict(a, b change.Change) bool {
	return a.String() == b.String() && (!a.Impact.Destructive() || a.LosesNoData == b.LosesNoData)
}
