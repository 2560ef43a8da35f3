package tidbsql

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/wait"
	"github.com/shoal-iac/shoal/internal/testutil/sqlserver"
)

// bench is a database with the ledger of a stack.
type bench struct {
	*testing.T
	mysql    *sqlserver.Server
	server   Server
	ledger   Ledger
	progress Progress
	root     []string
}

func specOf(t *testing.T, text string) (spec tidbspec.SQL) {
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &spec))
	return spec
}

func (b *bench) goal() Goal {
	goal := Goal{Ledger: b.ledger, At: "sql", Owner: "shoal/prod", Root: b.root}
	if b.progress.Landed {
		goal.Ledger = goal.Settled()
	}
	return goal
}

// edit is what an update stores before it sends anything.
func (b *bench) edit(spec string) {
	b.ledger, b.progress.Landed = b.ledger.Next(specOf(b.T, spec), b.progress), false
}

func (b *bench) send() error {
	err := b.server.Apply(b.Context(), b.goal())
	if err == nil {
		b.progress = landedAs(b.ledger)
	}
	return err
}

func (b *bench) up(spec string) {
	b.Helper()
	b.edit(spec)
	require.NoError(b, b.send())
	require.Empty(b, b.gaps())
}

func (b *bench) gaps() (all []string) {
	b.Helper()
	plan, err := b.server.Look(b.Context(), b.goal())
	require.NoError(b, err)
	require.NoError(b, plan.Refusals.Err())
	for _, gap := range plan.Gaps {
		all = append(all, string(gap.Path)+": "+gap.Found)
	}
	return all
}

// refused requires that a look and an update both refuse the spec, and takes it back.
func (b *bench) refused(spec string, phrases ...string) {
	b.Helper()
	ledger, progress := b.ledger, b.progress
	b.edit(spec)
	plan, err := b.server.Look(b.Context(), b.goal())
	require.NoError(b, err)
	err = b.send()
	assert.True(b, wait.IsPermanent(err), "%v", err)
	for _, phrase := range phrases {
		assert.ErrorContains(b, plan.Refusals.Err(), phrase)
		assert.ErrorContains(b, err, phrase)
	}
	b.ledger, b.progress = ledger, progress
}

type login struct{ account, password string }

func (b *bench) login(user string) login {
	return login{b.ledger.Logins[user].Account, b.ledger.Logins[user].Password()}
}

func (b *bench) try(as login, statement string) error {
	pool := b.mysql.Open(as.account, as.password)
	defer func() { _ = pool.Close() }()
	_, err := pool.ExecContext(b.Context(), statement)
	return err
}

func (b *bench) may(as login, statements ...string) {
	b.Helper()
	for _, statement := range statements {
		assert.NoError(b, b.try(as, statement), "%s: %s", as.account, statement)
	}
}

func (b *bench) mayNot(as login, statements ...string) {
	b.Helper()
	for _, statement := range statements {
		assert.ErrorContains(b, b.try(as, statement), "denied", "%s: %s", as.account, statement)
	}
}

func (b *bench) lacks(logins ...login) {
	b.Helper()
	for _, one := range logins {
		assert.Equal(b, "0", b.ask(fmt.Sprintf("SELECT COUNT(*) FROM mysql.user WHERE HEX(user) = '%X'", one.account)), one.account)
	}
}

func (b *bench) byHand(statements ...string) {
	b.Helper()
	b.may(login{"root", b.root[0]}, statements...)
}

func (b *bench) ask(query string) (answer string) {
	b.Helper()
	pool := b.mysql.Open("root", b.root[0])
	defer func() { _ = pool.Close() }()
	require.NoError(b, pool.QueryRowContext(b.Context(), query).Scan(&answer))
	return answer
}

func (b *bench) hasDatabase(name string) bool {
	return b.ask("SELECT COUNT(*) FROM information_schema.schemata WHERE schema_name = '"+name+"'") == "1"
}
