package status

import (
	"context"
	"fmt"
	"time"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/privileges"
	"github.com/shoal-iac/shoal/internal/stackfile"
	"github.com/shoal-iac/shoal/internal/tidb/tidbsql"
)

const sqlPatience = 30 * time.Second

// Login is a database's entry in the output tidbCredentials, which is root's, or one of its users'.
type Login struct {
	User, Password string
	Rotation       int
	Users          map[string]Login
}

// CheckSQL logs in to each database that has sql, and only reads. logins is the site's part of tidbCredentials.
func CheckSQL(ctx context.Context, site stackfile.Site, kubeconfig string, logins map[string]Login) []Row {
	return eachDatabase(site.TidbClusters, func(name string, spec tidbspec.Cluster) (rows []Row) {
		subject := "database " + name
		root, deployed := logins[name]
		for _, user := range plain.Keys(root.Users) {
			if spec.SQL == nil || !hasKey(spec.SQL.Users, user) {
				rows = append(rows, compared(subject, string(problem.Path("sql.users").Key(user)), "absent", "present", false))
			}
		}
		if spec.SQL == nil {
			return rows
		}
		if !deployed {
			rows = append(rows, compared(subject, "sql", "in place", "not deployed", false))
			return rows
		}
		rows = append(rows, checkRotations(subject, *spec.SQL, root)...)
		found, err := checkContents(ctx, subject, kubeconfig, homeOf(name, spec), goalOf(*spec.SQL, root))
		if rows = append(rows, found...); err != nil {
			rows = append(rows, unknown(subject, "sql", err))
		}
		return rows
	})
}

func hasKey[V any](all map[string]V, key string) bool {
	_, has := all[key]
	return has
}

func checkRotations(subject string, spec tidbspec.SQL, root Login) (rows []Row) {
	differ := func(at problem.Path, declared, live int) {
		if declared != live {
			rows = append(rows, compared(subject, string(at), fmt.Sprint(declared), fmt.Sprint(live), false))
		}
	}
	differ("sql.rootRotation", spec.RootRotation, root.Rotation)
	for _, name := range plain.Keys(spec.Users) {
		if login, deployed := root.Users[name]; deployed {
			differ(problem.Path("sql.users").Key(name).Field("rotation"), spec.Users[name].Rotation, login.Rotation)
		}
	}
	return rows
}

// goalOf has no owner, since only the state knows the stack's first name.
func goalOf(spec tidbspec.SQL, root Login) tidbsql.Goal {
	logins := map[string]tidbsql.Login{}
	for name := range spec.Users {
		login, deployed := root.Users[name]
		if !deployed {
			login.User = privileges.Accounts(name)[0]
		}
		logins[name] = tidbsql.Login{Account: login.User, Passwords: map[string]string{login.User: login.Password}}
	}
	return tidbsql.Goal{Ledger: tidbsql.Ledger{Spec: spec, Logins: logins}, At: "sql", Root: []string{root.Password}}
}

func checkContents(ctx context.Context, subject, kubeconfig string, at home, goal tidbsql.Goal) ([]Row, error) {
	ctx, cancel := context.WithTimeout(ctx, sqlPatience)
	defer cancel()
	config, err := restConfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	cluster := tidbsql.Cluster{Config: config, Namespace: at.namespace, Name: at.name}
	server, err := cluster.Reach(ctx)
	if err != nil {
		return nil, err
	}
	plan, err := server.Look(ctx, goal)
	if err != nil {
		return nil, err
	}
	secrets, err := cluster.LookAtSecrets(ctx, goal)
	return contentRows(subject, goal.Spec, append(plan.Gaps, secrets...), plan.Refusals.Errors), err
}

// contentRows has a row for each difference, or else one that says what was compared.
func contentRows(subject string, spec tidbspec.SQL, gaps []tidbsql.Gap, refusals []problem.Problem) (rows []Row) {
	for _, gap := range gaps {
		rows = append(rows, compared(subject, string(gap.Path), "as in the file", gap.Found, false))
	}
	for _, refusal := range refusals {
		rows = append(rows, compared(subject, string(refusal.Path), "as in the file", refusal.Message, false))
	}
	if len(rows) == 0 {
		all := fmt.Sprintf("databases: %d, users: %d, variables: %d", len(spec.Databases), len(spec.Users), len(spec.Variables))
		rows = append(rows, compared(subject, "sql", all, all, true))
	}
	return rows
}
