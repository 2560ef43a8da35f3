package site

import (
	"regexp"
	"strings"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/problem"
)

var siteOrPoolName = regexp.MustCompile(`^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$`)

// ValidateName checks the name of a site or a pool.
func ValidateName(at problem.Path, name string, problems *problem.List) {
	if !siteOrPoolName.MatchString(name) {
		problems.Add(at, `is not a usable name; use at most 63 lower-case letters, digits and "-", starting with a letter and ending with a letter or digit`)
	}
}

// Rules are a platform's own checks of what a site holds.
type Rules struct {
	Database func(s Site, at problem.Path, database tidbspec.Cluster, problems *problem.List)
	Pool     func(s Site, pool Pool, problems *problem.List)
	// Endpoint checks a database that has a private endpoint. It is nil on a platform that has none.
	Endpoint func(s Site, name string, problems *problem.List)
}

// ValidateContents checks the databases and pools, by the shared rules and by the platform's.
func (s Site) ValidateContents(rules Rules, problems *problem.List) {
	s.refuseVersion(problems)
	s.validateEndpoints(rules, problems)
	s.refuseSharedLoginSecrets(problems)
	for _, name := range plain.Keys(s.NodePools) {
		ValidateName(s.PoolPath(name), name, problems)
	}
	for _, name := range plain.Keys(s.TidbClusters) {
		s.validateSinks(name, problems)
	}
	if s.Platform.Facts().ExistingNodes {
		s.validateOnExistingNodes(rules, problems)
		return
	}
	for _, name := range plain.Keys(s.TidbClusters) {
		s.validateDatabase(name, rules, problems)
	}
	s.validatePools(rules, problems)
	s.ValidatePlacement(problems)
}

func (s Site) validateDatabase(name string, rules Rules, problems *problem.List) {
	at, database := s.DatabasePath(name), s.TidbClusters[name]
	database.Validate(at, name, problems)
	rules.Database(s, at, onExistingClasses(database), problems)
	for _, part := range database.Parts() {
		at := at.Field(string(part.Role))
		if part.Pool != "" {
			if !problems.Has(s.PoolPath(part.Pool)) { // An unreadable pool would seem to have no nodes.
				s.validateSharing(at, part, problems)
			}
			continue
		}
		if database.Adopt != nil {
			continue
		}
		if part.Nodes.Spot {
			problems.Add(at.Field("nodes.spot"), "spot nodes can all be taken at once, with hardly any notice; remove it")
		}
		s.warnIfUnsized(at.Field("resources"), part, problems)
	}
}

func (s Site) validateSharing(at problem.Path, part tidbspec.Part, problems *problem.List) {
	pool, exists := s.NodePools[part.Pool]
	_, most := pool.Bounds()
	switch {
	case !exists:
		problems.Add(at.Field("pool"), "%q is not one of the site's pools; use one of: %s", part.Pool, strings.Join(plain.Keys(s.NodePools), ", "))
	case pool.Spot:
		problems.Add(at.Field("pool"), "%q has spot nodes, which can all be taken at once; use an on-demand pool", part.Pool)
	case hasVolumes(part) && !s.Platform.Capacity(pool).KeepsZones:
		problems.Add(at.Field("pool"), "a node of %q can come back in another zone, away from its volumes; set zonal: true on that pool", part.Pool)
	case part.Replicas() > most:
		problems.Add(at.Field("replicas"), "each of %d pods needs a node of its own, and %q has at most %d; enlarge the pool", part.Replicas(), part.Pool, most)
	case hasVolumes(part) && most < len(pool.Zones):
		problems.Add(at.Field("pool"), "%q cannot keep a node in each of its %d zones, where volumes may be; enlarge it, or list fewer zones", part.Pool, len(pool.Zones))
	}
}

func (s Site) validatePools(rules Rules, problems *problem.List) {
	pools, hasSystemPool := s.Pools(), s.Platform.Facts().Existing != "" // Its owner's nodes run the system pods.
	for _, name := range plain.Keys(pools) {
		pool := pools[name]
		if pool.Dedicated {
			pool.Labels, pool.Taints = nil, nil // These come from the database's name, which has its own check.
		} else {
			hasSystemPool = hasSystemPool || pool.ForSystemPods()
		}
		rules.Pool(s, pool, problems)
		pool.validateFit(problems)
	}
	if at := s.Path.Field("nodePools"); !hasSystemPool && !problems.Has(at) {
		problems.Add(at, "has no pool where system pods can run; add an untainted, on-demand pool of at least one node, such as system: %s", s.Platform.Facts().SystemPool)
	}
}
