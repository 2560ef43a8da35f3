package drain_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/testutil/apiserver"
)

func TestAPreviewWarnsAndChangesNothing(t *testing.T) {
	type server = *apiserver.Server
	for name, c := range map[string]struct {
		arrange func(server)
		warning string
	}{
		"no budget":                      {func(server) {}, ""},
		"a budget with a spare":          {func(s server) { s.Budget("shop/web", "web", 2, 3) }, ""},
		"a budget for other pods":        {func(s server) { s.Budget("shop/api", "api", 2, 2) }, ""},
		"a budget elsewhere":             {func(s server) { s.Budget("other/web", "web", 2, 2) }, ""},
		"a budget not yet counted":       {func(s server) { s.Budget("shop/web", "web", 0, 0) }, ""},
		"a budget that is short for now": {func(s server) { s.Budget("shop/web", "web", 2, 2).Patch("status: {expectedPods: 3}") }, ""},
		"a budget for a daemon": {func(s server) {
			s.Pod("shop/agent", "a", ownedBy("DaemonSet"), "metadata: {labels: {app: agent}}")
			s.Budget("shop/agent", "agent", 1, 1)
		}, ""},
		"a budget that needs every pod": {
			func(s server) { s.Budget("shop/web", "web", 2, 2) },
			"the disruption budget shop/web can never allow an eviction, so pod shop/web-1 will block",
		},
		"two budgets": {
			func(s server) {
				s.Budget("shop/one", "web", 1, 3)
				s.Budget("shop/two", "web", 1, 3)
			},
			"pod shop/web-1 is under both the disruption budgets one and two",
		},
		"a pod that nothing starts again": {func(s server) { s.Pod("shop/bare", "a") }, "pod shop/bare has no controller"},
	} {
		t.Run(name, func(t *testing.T) {
			s := apiserver.Use(t)
			node := s.Node("a")
			s.Pod("shop/web-1", "a", web, ownedBy("ReplicaSet"))
			c.arrange(s)
			d, warnings := drainer(s.ReadOnly())
			require.NoError(t, d.PreviewDrain(t.Context(), listed(node)))
			if c.warning == "" {
				assert.Empty(t, *warnings)
			} else if assert.Len(t, *warnings, 1) {
				assert.Contains(t, (*warnings)[0], c.warning)
			}
		})
	}
}
