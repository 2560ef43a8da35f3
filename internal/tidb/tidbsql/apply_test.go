package tidbsql

import (
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/wait"
	"github.com/shoal-iac/shoal/internal/testutil/golden"
	"github.com/shoal-iac/shoal/internal/testutil/sqlserver"
)

var generated = regexp.MustCompile(`[A-Z2-7]{26}-aZ9`)

// The cases share one server, each with names of its own. tests/sqlsyntax gives what they send to TiDB's parser.
func TestAgainstAServer(t *testing.T) {
	mysql, root := sqlserver.Use(t), []string{NewPassword()}
	require.NoError(t, mysql.InitializeRoot(t.Context(), root[0]))
	var sent []string
	server := Server{Dial: mysql.Dial, trace: func(statement string) {
		sent = append(sent, generated.ReplaceAllString(statement, "password")+"\n")
	}}
	cases, ran := []struct {
		name string
		run  func(*bench)
	}{
		{"grants", testGrants}, {"every privilege", testEveryPrivilege}, {"drift", testDrift}, {"strangers", testStrangers},
		{"removal", testRemoval}, {"rotation", testRotation}, {"a rotation that is cut off", testCutRotation}, {"quoting", testQuoting},
		{"variables", testVariables}, {"root", testRoot}, {"restore", testRestore},
	}, 0
	for _, one := range cases {
		t.Run(one.name, func(t *testing.T) {
			b := &bench{T: t, mysql: mysql, server: server, root: root}
			defer func() { root, ran = b.root[:1], ran+1 }()
			one.run(b)
		})
	}
	if slices.Sort(sent); ran == len(cases) && !t.Failed() {
		golden.Equal(t, "testdata/statements.sql", strings.Join(slices.Compact(sent), ""), "other statements are sent than TiDB's parser is given")
	}
}

func testGrants(b *bench) {
	b.up(`{databases: [shop_eu], users: {app: {grants: {shop_eu.*: [select, INSERT]}}, idle: {}}}`)
	b.byHand("CREATE TABLE shop_eu.a (id INT)", "CREATE TABLE shop_eu.b (id INT)", "CREATE DATABASE shopxeu", "CREATE TABLE shopxeu.a (id INT)")
	app := b.login("app")
	b.may(app, "INSERT INTO shop_eu.a VALUES (1)", "SELECT * FROM shop_eu.b")
	b.mayNot(app, "DELETE FROM shop_eu.a", "DROP TABLE shop_eu.a", "SELECT * FROM mysql.user", "SELECT * FROM shopxeu.a")
	b.may(b.login("idle"), "SELECT 1")
	b.mayNot(b.login("idle"), "SELECT * FROM shop_eu.a")

	b.up(`{databases: [shop_eu], users: {app: {grants: {shop_eu.a: [SELECT, DELETE], shop_eu.later: [CREATE, INSERT]}}}}`)
	assert.Equal(b, app, b.login("app"))
	b.may(app, "DELETE FROM shop_eu.a", "CREATE TABLE shop_eu.later (id INT)")
	b.mayNot(app, "INSERT INTO shop_eu.a VALUES (1)", "SELECT * FROM shop_eu.b")
	b.refused(`{databases: [shop_eu], users: {app: {grants: {shop_eu.missing: [SELECT]}}}}`, `sql.users.app.grants["shop_eu.missing"]: the table does not exist`)
}

func testEveryPrivilege(b *bench) {
	b.up(`{databases: [wide], users: {wide: {grants: {wide.*: [ALL], wide.t: [ALL PRIVILEGES, GRANT OPTION], "*.*": [
  PROCESS, SHOW DATABASES, SUPER, CREATE USER, CREATE TABLESPACE, CREATE ROLE, DROP ROLE, SHUTDOWN, RELOAD, FILE,
  REPLICATION CLIENT, REPLICATION SLAVE, BACKUP_ADMIN, SYSTEM_VARIABLES_ADMIN]}}}}`)
	wide := b.login("wide")
	b.may(wide, "CREATE TABLE wide.u (id INT)", "DROP TABLE wide.u", "FLUSH PRIVILEGES")
	b.mayNot(wide, "GRANT SELECT ON wide.* TO root")
	b.up(`{databases: [wide], users: {wide: {}}}`)
	assert.Equal(b, "GRANT USAGE ON *.* TO `wide`@`%`", b.ask("SHOW GRANTS FOR wide"))
	b.mayNot(wide, "CREATE TABLE wide.u (id INT)", "FLUSH PRIVILEGES")
}

func testDrift(b *bench) {
	b.up(`{databases: [drift, lost], variables: {tidb_mem_oom_action: log}, users: {
  one: {grants: {drift.*: [SELECT, INSERT], "*.*": [BACKUP_ADMIN]}}, two: {}, three: {}, four: {}}}`)
	b.byHand("DROP DATABASE lost", "SET GLOBAL tidb_mem_oom_action = 'CANCEL'", "CREATE TABLE drift.t (id INT)", "CREATE ROLE boss", "GRANT boss TO one",
		"REVOKE INSERT ON drift.* FROM one", "GRANT DROP, UPDATE (id) ON drift.t TO one", "GRANT PROCESS ON *.* TO one", "GRANT BACKUP_ADMIN ON *.* TO one WITH GRANT OPTION",
		"ALTER USER two IDENTIFIED BY 'another'", "DROP USER three", "ALTER USER four ACCOUNT LOCK")
	assert.Equal(b, []string{
		"sql.databases.lost: the database does not exist",
		"sql.users.four: the account four cannot log in with its password",
		`sql.users.one.grants["*.*"]: the account one lacks BACKUP_ADMIN`,
		`sql.users.one.grants["drift.*"]: the account one lacks INSERT`,
		"sql.users.one.grants: the account one also has the role 'boss'@'%'",
		"sql.users.one.grants: the account one also has PROCESS, BACKUP_ADMIN on *.*",
		"sql.users.one.grants: the account one also has UPDATE (`id`), DROP on `drift`.`t`",
		"sql.users.three: the account three does not exist",
		"sql.users.two: the account two cannot log in with its password",
		`sql.variables.tidb_mem_oom_action: its value is "CANCEL"`,
	}, b.gaps())
	assert.False(b, b.hasDatabase("lost"), "looking has changed something")

	require.NoError(b, b.send())
	assert.Empty(b, b.gaps())
	b.may(b.login("one"), "INSERT INTO drift.t VALUES (1)")
	b.mayNot(b.login("one"), "DROP TABLE drift.t", "UPDATE drift.t SET id = 2")
	for _, user := range []string{"two", "three", "four"} {
		b.may(b.login(user), "SELECT 1")
	}
}

func testStrangers(b *bench) {
	b.byHand("CREATE USER theirs IDENTIFIED BY 'kept', ours_b IDENTIFIED BY 'kept', near@'10.%'", "GRANT PROCESS ON *.* TO theirs, ours_b",
		`CREATE USER other ATTRIBUTE '{"shoal": "shoal/staging"}'`)
	b.refused(`{databases: [never], users: {theirs: {}, near: {}, other: {}}}`,
		"sql.users.theirs: the account 'theirs'@'%' exists already, and Shoal did not make it",
		"'near'@'10.%' exists already, and would be used in place of Shoal's", "belongs to the stack shoal/staging")
	assert.False(b, b.hasDatabase("never"))

	b.up(`{users: {ours: {}}}`)
	b.refused(`{users: {ours: {rotation: 1}}}`, "the account 'ours_b'@'%' exists already")
	// An update that skipped its preview has the name in its ledger, and the next one retires that.
	b.edit(`{users: {ours: {}, theirs: {}}}`)
	require.Error(b, b.send())
	b.up(`{}`)
	for _, name := range []string{"theirs", "ours_b"} {
		b.may(login{name, "kept"}, "SELECT * FROM information_schema.innodb_trx")
	}

	b.byHand(`ALTER USER theirs ATTRIBUTE '{"shoal":"shoal/prod"}'`)
	b.up(`{users: {theirs: {}}}`)
	b.mayNot(login{"theirs", "kept"}, "SELECT 1")
	b.mayNot(b.login("theirs"), "SELECT * FROM information_schema.innodb_trx")
}

func testRemoval(b *bench) {
	b.up(`{databases: [stays, goes], users: {leaver: {}}}`)
	first := b.login("leaver")
	b.up(`{databases: [stays, goes], users: {leaver: {rotation: 1}}}`)
	second := b.login("leaver")
	// This edit is stored and never sent, so the next one has to finish it.
	b.edit(`{databases: [stays]}`)
	b.up(`{databases: [stays, new]}`)
	assert.Equal(b, []bool{true, false}, []bool{b.hasDatabase("stays"), b.hasDatabase("goes")})
	b.lacks(first, second)

	// The name is free now, so a database that someone makes under it stays.
	b.byHand("CREATE DATABASE goes")
	require.NoError(b, b.send())
	b.up(`{databases: [stays, new, newer]}`)
	assert.True(b, b.hasDatabase("goes"))

	// Listing it can be taken back until that has landed.
	b.edit(`{databases: [stays, new, newer, goes]}`)
	b.up(`{databases: [stays, new, newer]}`)
	assert.True(b, b.hasDatabase("goes"))

	// A database that comes back to the stack has a new ledger.
	b.up(`{users: {forgotten: {}, listed: {}}}`)
	b.ledger, b.progress = Ledger{}, Progress{}
	b.up(`{users: {listed: {}}}`)
	plan, err := b.server.Look(b.Context(), b.goal())
	require.NoError(b, err)
	assert.Contains(b, fmt.Sprint(plan.Refusals.Warnings), "the account forgotten is from an earlier time")
	assert.NotContains(b, fmt.Sprint(plan.Refusals.Warnings), "listed")
}

func testRotation(b *bench) {
	b.up(`{databases: [turn], users: {turn: {grants: {turn.*: [SELECT, INSERT]}}}}`)
	b.byHand("CREATE TABLE turn.t (id INT)")
	first := b.login("turn")
	b.up(`{databases: [turn], users: {turn: {grants: {turn.*: [SELECT, DELETE]}, rotation: 2}}}`)
	second := b.login("turn")
	assert.Equal(b, []string{"turn", "turn_b"}, []string{first.account, second.account})
	for _, one := range []login{first, second} {
		b.may(one, "DELETE FROM turn.t")
		b.mayNot(one, "INSERT INTO turn.t VALUES (1)")
	}
	b.up(`{databases: [turn], users: {turn: {grants: {turn.*: [SELECT, DELETE]}, rotation: 3}}}`)
	b.mayNot(first, "SELECT 1")
	b.may(second, "DELETE FROM turn.t")
	b.may(b.login("turn"), "DELETE FROM turn.t")
}

// testCutRotation ends an update before each of its changes in turn, and after the last. The next one rotates again.
func testCutRotation(b *bench) {
	const spec = `{databases: [cut], users: {cut: {grants: {cut.*: [SELECT]}, rotation: %}}}`
	whole := b.server
	for allowed, finished := 0, false; !finished; allowed++ {
		b.byHand("DROP USER IF EXISTS cut, cut_b")
		b.ledger, b.progress = Ledger{}, Progress{}
		b.up(strings.Replace(spec, "%", "1", 1))
		b.byHand("CREATE TABLE IF NOT EXISTS cut.t (id INT)")
		published, oldRoot := b.login("cut"), b.root[0]

		b.edit(strings.Replace(spec, "%", "2", 1))
		b.root = []string{NewPassword(), oldRoot}
		ctx, kill := context.WithCancel(b.Context())
		changes := 0
		cut := Server{Dial: whole.Dial, trace: func(statement string) {
			if !regexp.MustCompile(`^(SELECT|SHOW|SET SESSION) `).MatchString(statement) {
				if changes++; changes > allowed {
					kill()
				}
			}
		}}
		finished = cut.Apply(ctx, b.goal()) == nil
		kill()
		assert.Equal(b, allowed >= 3, finished, "a rotation changes root, makes an account and grants to it")
		b.may(published, "SELECT * FROM cut.t")

		b.root = append([]string{NewPassword()}, b.root...)
		b.up(strings.Replace(spec, "%", "3", 1))
		b.may(published, "SELECT * FROM cut.t")
		b.may(b.login("cut"), "SELECT * FROM cut.t")
		b.mayNot(login{"root", oldRoot}, "SELECT 1")
		require.Less(b, allowed, 5)
	}
}

func testQuoting(b *bench) {
	const database, user, value = "o'd`d \\ é.x;--", `o'b\ "rien`, `it's \ a 'value'`
	spec := tidbspec.SQL{
		Databases: []string{database}, Variables: map[string]string{"init_slave": value},
		Users: map[string]tidbspec.User{user: {Grants: map[string][]string{database + ".*": {"CREATE"}, database + ".t`'": {"CREATE", "SELECT"}}}},
	}
	text, err := yaml.Marshal(spec)
	require.NoError(b, err)
	for i, mode := range []string{"DEFAULT", "'NO_BACKSLASH_ESCAPES,ANSI_QUOTES'"} {
		if i > 0 { // TiDB's parser is given the usual mode.
			b.server.trace = nil
		}
		b.byHand("SET GLOBAL sql_mode = " + mode)
		b.up(string(text))
		b.may(b.login(user), "CREATE TABLE `o'd``d \\ é.x;--`.`t``'` (id INT)", "SELECT * FROM `o'd``d \\ é.x;--`.`t``'`")
		assert.Equal(b, value, b.ask("SELECT @@GLOBAL.init_slave"))
		gone := b.login(user)
		b.up(`{}`)
		b.lacks(gone)
	}
	b.byHand("SET GLOBAL sql_mode = DEFAULT")
}

func testVariables(b *bench) {
	b.up(`{variables: {tidb_mem_quota_query: "2147483648", tidb_enable_auto_analyze: "false", tidb_gc_life_time: 24h, tidb_auto_analyze_ratio: "0.30", tidb_mem_quota_analyze: "-1"}}`)
	for name, value := range map[string]string{"tidb_mem_quota_query": "2147483648", "tidb_enable_auto_analyze": "0", "tidb_gc_life_time": "24h0m0s"} {
		assert.Equal(b, value, b.ask("SELECT @@GLOBAL."+name))
	}
	b.refused(`{variables: {tidb_mem_quota_querry: "1", tidb_table_cache_lease: "11", tidb_mem_oom_action: explode}}`,
		"the nearest is tidb_mem_quota_query", "11 is out of range; use 1 to 10", `"explode" is not a choice; use CANCEL or LOG`)

	// Nothing says beforehand that this is too short.
	b.edit(`{variables: {tidb_gc_life_time: 1m}}`)
	err := b.send()
	assert.ErrorContains(b, err, `sql.variables.tidb_gc_life_time: was sent, but its value is "10m0s"`)
	assert.True(b, wait.IsPermanent(err))
	b.up(`{}`)
	assert.Equal(b, "1073741824", b.ask("SELECT @@GLOBAL.tidb_mem_quota_query"))
}

func testRoot(b *bench) {
	b.edit(`{databases: [unreached]}`)
	goal := b.goal()
	goal.Root = []string{"neither", "nor"}
	err := b.server.Apply(b.Context(), goal)
	assert.ErrorIs(b, err, ErrRootDenied)
	assert.True(b, wait.IsPermanent(err))

	away := Server{Dial: func(context.Context) (net.Conn, error) { return nil, errors.New("no pod is ready") }}
	err = away.Apply(b.Context(), b.goal())
	assert.ErrorContains(b, err, "no pod is ready")
	assert.False(b, wait.IsPermanent(err))
}

// testRestore has BR leave the accounts behind, as Shoal tells it to. The ledger is that of a database which was made again.
func testRestore(b *bench) {
	b.up(`{databases: [saved], users: {saver: {grants: {saved.*: [SELECT]}}}}`)
	b.byHand("CREATE TABLE saved.t (id INT)", "INSERT INTO saved.t VALUES (7)")
	snapshot, err := b.mysql.Snapshot(b.Context())
	require.NoError(b, err)
	b.mysql = sqlserver.Use(b)
	b.server.Dial = b.mysql.Dial
	require.NoError(b, b.mysql.InitializeRoot(b.Context(), b.root[0]))
	require.NoError(b, b.mysql.Restore(b.Context(), snapshot, false))
	b.lacks(b.login("saver"))
	require.NoError(b, b.send())
	b.may(b.login("saver"), "SELECT * FROM saved.t")
	assert.Equal(b, "7", b.ask("SELECT id FROM saved.t"))
}

func TestAFailedStatementShowsNoPassword(t *testing.T) {
	gap := Gap{Path: "sql.users.app", Found: "the account app does not exist", Fix: "creates it", password: "hidden"}
	assert.EqualError(t, gap.failure(errors.New("syntax error near 'hidden'")),
		"sql.users.app: the account app does not exist, and the statement that creates it failed: syntax error near '[secret]'")
}

func TestVariablesThatWouldNotTakeEffectAreRefused(t *testing.T) {
	assert.Contains(t, obstacleTo("ON", row{"variable_scope": "INSTANCE"}), "would hold for one TiDB pod")
	assert.Contains(t, obstacleTo("ON", row{"variable_scope": "SESSION"}), "cannot be set for the whole database")
	assert.Contains(t, obstacleTo("ON", row{"variable_scope": "NONE"}), "cannot be set for the whole database")
	assert.Contains(t, obstacleTo("ON", row{"variable_scope": "SESSION,GLOBAL", "is_noop": "YES"}), "ignores")
	assert.Empty(t, obstacleTo("5", row{"variable_scope": "GLOBAL", "min_value": "0", "max_value": "0"}), "TiDB shows no range as 0 to 0")
}
