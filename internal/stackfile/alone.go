package stackfile

import (
	"strings"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/problem"
)

// Alone defaults and checks a database as if it were the only one of a defaulted site, for a program
// that has no stack file. It gives the site's pools too. The paths of its problems begin at "Spec".
func (s Site) Alone(name string, database tidbspec.Cluster) (tidbspec.Cluster, map[string]Pool, *problem.List) {
	const site = "own"
	database = s.defaultedDatabase(plain.Clone(database))
	s.TidbClusters = map[string]tidbspec.Cluster{name: database}
	problems, pools := &problem.List{}, s.Pools(site)
	s.validateDatabase(site, name, problems)
	for _, key := range plain.Keys(pools) {
		pool := pools[key]
		if pool.Dedicated {
			pool.Labels, pool.Taints = nil, nil // These come from the database's name, which has its own check.
			s.builder().validatePool(pool, nil, problems)
		}
		pool.validateFit(problems)
	}

	reword := strings.NewReplacer(string(DatabasePath(site, name)), "Spec", string(SitePath(site).Field("nodePools")), "Pools").Replace
	for _, found := range [][]problem.Problem{problems.Errors, problems.Warnings} {
		for i, one := range found {
			found[i] = problem.Problem{Path: problem.Path(reword(string(one.Path))), Message: reword(one.Message)}
		}
	}
	return database, pools, problems
}
