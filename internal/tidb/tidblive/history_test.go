package tidblive_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/testutil/apiserver"
	"github.com/shoal-iac/shoal/internal/tidb/tidbobject"
)

func (w *world) assertConflict(t *testing.T, want string) {
	t.Helper()
	problems, err := w.through(w.ReadOnly()).Conflicts(t.Context(), w.goal)
	require.NoError(t, err)
	if want == "" {
		assert.Empty(t, problems.Errors)
	} else if assert.Len(t, problems.Errors, 1) {
		assert.Regexp(t, "^"+want, problems.Errors[0].String())
	}
}

func TestANewDatabaseHasNoConflicts(t *testing.T) {
	w := newWorld(t)
	w.goal.Restores = true
	w.assertConflict(t, "")
	w.Create("v1", "Secret", w.id("-credentials"))
	w.assertConflict(t, "")
}

func TestAnUpgradeCanBeTakenBackUntilItHasRun(t *testing.T) {
	const refused = "version: the cluster has run v8.5.10 and TiDB cannot be downgraded"
	for name, c := range map[string]struct{ component, container, state, want string }{
		"it runs":                     {"pd", "pd", "state: {running: {}}", refused},
		"it ran and crashed":          {"tikv", "tikv", "state: {waiting: {}}, lastState: {terminated: {exitCode: 1}}", refused},
		"its image was never pulled":  {"pd", "pd", "state: {waiting: {}}", ""},
		"only a sidecar has that tag": {"tidb", "slowlog", "state: {running: {}}", ""},
		"only TiProxy has that tag":   {"tiproxy", "tiproxy", "state: {running: {}}", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Pod(w.id("-0"), "a", w.labels(c.component), fmt.Sprintf(`
spec: {containers: [{name: %[1]s, image: "registry.example.com:5000/%[1]s:v8.5.10"}]}
status: {containerStatuses: [{name: %[1]s, %[2]s}]}`, c.container, c.state))
			w.assertConflict(t, c.want)
		})
	}
}

func TestADatabaseReturnsOnlyAsItsVolumesWereLeft(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*tidbobject.Goal)
		want string
	}{
		"as it was":                           {func(*tidbobject.Goal) {}, ""},
		"newer and larger":                    {func(g *tidbobject.Goal) { g.Version, g.Sets[0].Replicas, g.Sets[0].Size = "v8.5.3", 3, "1Ti" }, ""},
		"without the parts that hold no data": {func(g *tidbobject.Goal) { g.Sets = g.Sets[:1] }, ""},
		"older":                               {func(g *tidbobject.Goal) { g.Version = "v8.5.1" }, "version: the cluster has run v8.5.2"},
		"with internal TLS":                   {func(g *tidbobject.Goal) { g.InternalTLS = true }, "tls.internal: .* written with it set to false"},
		"with a restore":                      {func(g *tidbobject.Goal) { g.Restores = true }, "restore: .* already hold data"},
		"with fewer stores":                   {func(g *tidbobject.Goal) { g.Sets[0].Replicas = 1 }, "tikv.replicas: .* is on 2 members"},
		"without its stores":                  {func(g *tidbobject.Goal) { g.Sets = g.Sets[1:] }, "tikv.replicas: .* is on 2 members"},
		"with smaller volumes":                {func(g *tidbobject.Goal) { g.Sets[0].Size = "50Gi" }, "tikv.storage: .* kept volumes of 100Gi"},
		"on another class":                    {func(g *tidbobject.Goal) { g.Sets[0].Class = "slow" }, "tikv.storage: .* kept volumes of 100Gi"},
		"with a larger monitor":               {func(g *tidbobject.Goal) { g.Sets[2].Size = "30Gi" }, "monitor.storage: .* kept volumes of 20Gi"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.goal.Sets = append(w.goal.Sets,
				tidbobject.SetGoal{Component: "tidb", Replicas: 2}, tidbobject.SetGoal{Component: "monitor", Replicas: 1, Size: "20Gi", Class: "fast"})
			w.volumeClaim("tikv", 0, "100Gi")
			w.volumeClaim("monitor", 0, "20Gi")
			require.NoError(t, w.Remember(t.Context(), w.goal))
			c.edit(&w.goal)
			w.assertConflict(t, c.want)
		})
	}
}

func TestTheGoalThatTheReleaseNotedIsRead(t *testing.T) {
	w := newWorld(t)
	w.Create("v1", "Namespace", w.namespace, `metadata: {annotations: {shoal/goal: '{"version":"v8.5.3","internalTls":true,"sets":[{"component":"tikv","replicas":3,"size":"100Gi"}]}'}}`)
	problems, err := w.Conflicts(t.Context(), w.goal)
	require.NoError(t, err)
	assert.Regexp(t, "^version: .*\ntls.internal: .*\ntikv.replicas: .*$", problems.Err())
}

func TestARunningDatabaseMayScaleIn(t *testing.T) {
	w := newWorld(t)
	w.run()
	w.goal.Restores = true
	require.NoError(t, w.Remember(t.Context(), w.goal))
	w.goal.Sets[0].Replicas = 1
	// A running part is not judged by its claims, which may have been grown by hand.
	w.volumeClaim("tikv", 0, "128Gi")
	w.assertConflict(t, "")
}

func TestAFailedReadIsNotTakenForNoConflict(t *testing.T) {
	w := newWorld(t)
	w.Create(apiserver.TiDB, "TidbCluster", w.id(""))
	for _, path := range []string{"/namespaces/" + w.namespace, "/pods", "/tidbclusters/" + w.Name, "/statefulsets/" + w.Name + "-tikv", "/persistentvolumeclaims"} {
		_, err := w.through(w.Failing(http.StatusForbidden, path)).Conflicts(t.Context(), w.goal)
		assert.ErrorContains(t, err, "Forbidden", path)
	}
}
