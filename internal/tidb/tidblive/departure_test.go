package tidblive_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/shoal-iac/shoal/internal/testutil/apiserver"
	"github.com/shoal-iac/shoal/internal/testutil/hookrun"
	"github.com/shoal-iac/shoal/internal/tidb/tidblive"
)

func TestSomeonesDatabaseInPlaceOfAReleasedOneStays(t *testing.T) {
	s := newSite(t)
	s.Create(apiserver.TiDB, "TidbCluster", s.id(""))
	hookrun.Preview(t, nil, func(engine hookrun.Engine) {
		tidblive.WatchDepartures(engine.Run)
		leaving := tidblive.Departure{Name: s.Name, Kubeconfig: s.Kubeconfig, UID: "earlier"}
		assert.ErrorContains(t, engine.DeleteStep("shop"+tidblive.DepartureSuffix, leaving), "someone has put another in place")
	})
}

func TestADatabaseIsCheckedBeforeItIsDeleted(t *testing.T) {
	for name, c := range map[string]struct {
		run                     func(*testing.T, hookrun.Steps, func(hookrun.Engine))
		mark, failing           string
		refusal, warning, noted string
	}{
		"an update notes its version":    {run: hookrun.Update, mark: ours, noted: "v8.5.3"},
		"a preview writes nothing":       {run: hookrun.Preview, mark: ours},
		"someone else's stays":           {run: hookrun.Preview, mark: "{}", refusal: "someone has put another in place"},
		"a failed read blocks no delete": {run: hookrun.Update, mark: ours, failing: "/pods", warning: "could not check"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			namespace := s.Create("v1", "Namespace", s.namespace)
			s.Create(apiserver.TiDB, "TidbCluster", s.id(""), c.mark)
			s.pod("tikv", 0, "v8.5.3")
			leaving := tidblive.Departure{Name: s.Name, Kubeconfig: s.Kubeconfig, UID: "earlier", Owner: ourStack}
			if c.failing != "" {
				leaving.Kubeconfig = s.Failing(http.StatusForbidden, c.failing).Kubeconfig
			}
			c.run(t, nil, func(engine hookrun.Engine) {
				tidblive.WatchDepartures(engine.Run)
				if err := engine.DeleteStep("shop"+tidblive.DepartureSuffix, leaving); c.refusal == "" {
					require.NoError(t, err)
				} else {
					require.ErrorContains(t, err, c.refusal)
				}
				if c.warning == "" {
					assert.Empty(t, engine.Warnings())
				} else if assert.Len(t, engine.Warnings(), 1) {
					assert.Contains(t, engine.Warnings()[0], c.warning)
				}
			})
			assert.Equal(t, c.noted, apiserver.Read[corev1.Namespace](namespace).Annotations["shoal/last-version"])
		})
	}
}
