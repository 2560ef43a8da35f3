package site

import (
	"slices"
	"strings"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/problem"
)

// Pool is a pool that the file lists, or the dedicated nodes of one part of a database.
type Pool struct {
	nodespec.Assigned
	Path    problem.Path
	Tenants []PlacedPart

	on Platform
}

// PlacedPart is a part of a database, on the pool where it runs.
type PlacedPart struct {
	tidbspec.Part
	Path problem.Path
}

// ForSystemPods reports whether any pod can count on finding a node here.
func (p Pool) ForSystemPods() bool {
	fewest, _ := p.Bounds()
	repels := func(taint nodespec.Taint) bool { return taint.Effect != "PreferNoSchedule" }
	return fewest > 0 && !p.Spot && !slices.ContainsFunc(p.Taints, repels)
}

// PoolOf names the pool where a part runs. No listed pool can have a dot in its name.
func PoolOf(database string, part tidbspec.Part) string {
	if part.Pool != "" {
		return part.Pool
	}
	return database + "." + string(part.Role)
}

// Pools has every pool of the site, by name.
func (s Site) Pools() map[string]Pool {
	pools := map[string]Pool{}
	for name, pool := range s.NodePools {
		pools[name] = Pool{Assigned: nodespec.Assigned{Pool: pool}, Path: s.PoolPath(name), on: s.Platform}
	}
	for _, name := range plain.Keys(s.TidbClusters) {
		database := s.TidbClusters[name]
		for _, part := range database.Parts() {
			tenant := PlacedPart{part, s.DatabasePath(name).Field(string(part.Role))}
			pool, exists := pools[PoolOf(name, part)]
			if part.Pool == "" && part.Nodes != nil {
				pool = Pool{Assigned: dedicatedPool(s.Platform, name, part), Path: tenant.Path.Field("nodes"), on: s.Platform}
			} else if !exists {
				continue
			}
			pool.Tenants = append(pool.Tenants, tenant)
			pool.HoldsVolumes = pool.HoldsVolumes || hasVolumes(part)
			pools[PoolOf(name, part)] = pool
		}
	}
	return pools
}

// nodeSources has the platform's NodeSource of each pool.
func (s Site) nodeSources() map[string]string {
	sources := map[string]string{}
	if source := s.Platform.Facts().NodeSource; source != nil {
		for name, pool := range s.Pools() {
			sources[name] = source(pool.Pool)
		}
	}
	return sources
}

func dedicatedPool(on Platform, database string, part tidbspec.Part) nodespec.Assigned {
	owner := database + "-" + string(part.Role)
	pool := nodespec.Assigned{
		Pool: nodespec.Pool{
			Machine: *part.Nodes,
			Size:    new(max(0, part.Replicas())),
			Labels:  map[string]string{"dedicated": owner},
			Taints:  []nodespec.Taint{{Key: "dedicated", Value: owner, Effect: "NoSchedule"}},
		},
		Dedicated:    true,
		HoldsVolumes: hasVolumes(part),
		LocalDisks:   part.Storage.Local,
	}
	if dedicate := on.Facts().Dedicate; dedicate != nil {
		dedicate(&pool, part.Role)
	}
	return pool
}

// EditMachine changes the machines of a listed or dedicated pool, if it exists.
func (s Spec) EditMachine(name string, edit func(*nodespec.Machine)) {
	if pool, listed := s.NodePools[name]; listed {
		edit(&pool.Machine)
		s.NodePools[name] = pool
		return
	}
	owner, role, _ := strings.Cut(name, ".")
	database := s.TidbClusters[owner]
	if part, found := database.Part(tidbspec.Role(role)); found && part.Nodes != nil {
		edit(part.Nodes)
	}
}
