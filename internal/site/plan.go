package site

import (
	"slices"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/problem"
)

// PlanDatabase defaults and checks one database for a program that has no stack file. The site has
// the platform, the version and the shared pools, which their components have checked already.
// The result is that site with the database in it, and the database's own problems.
func PlanDatabase(s Site, name string, database tidbspec.Cluster) (Site, *problem.List) {
	s.TidbClusters = map[string]tidbspec.Cluster{name: s.defaultedDatabase(plain.Clone(database))}
	problems := &problem.List{}
	s.Platform.Validate(s, problems)
	foreign := func(one problem.Problem) bool { return !one.Path.Within(s.DatabasePath(name)) }
	problems.Errors, problems.Warnings = slices.DeleteFunc(problems.Errors, foreign), slices.DeleteFunc(problems.Warnings, foreign)
	return s, problems
}
