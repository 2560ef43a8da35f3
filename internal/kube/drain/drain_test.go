package drain_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/shoal-iac/shoal/internal/kube/drain"
	"github.com/shoal-iac/shoal/internal/testutil/apiserver"
)

// Layers for pods.
const (
	web        = "metadata: {labels: {app: web}}"
	slowToStop = "spec: {terminationGracePeriodSeconds: 30}"
)

func ownedBy(kind string) string {
	return `metadata: {ownerReferences: [{apiVersion: apps/v1, kind: ` + kind + `, name: owner, uid: "1", controller: true}]}`
}

func drainer(server *apiserver.Server) (*drain.Drainer, *[]string) {
	var warnings []string
	return &drain.Drainer{
		Client: server, Custom: server.Custom, Timeout: apiserver.Patience,
		Progress: func(string) {}, Warn: func(line string) { warnings = append(warnings, line) },
	}, &warnings
}

func listed(nodes ...apiserver.Object) []corev1.Node {
	var all []corev1.Node
	for _, node := range nodes {
		all = append(all, apiserver.Read[corev1.Node](node))
	}
	return all
}

func TestWhichPodsADrainEvicts(t *testing.T) {
	server := apiserver.Use(t)
	node := server.Node("a")
	server.Node("b")
	server.Budget("shop/web", "web", 1, 2)
	stays := map[apiserver.Object]bool{
		server.Pod("shop/replica", "a", ownedBy("ReplicaSet")):                                         false,
		server.Pod("shop/within-its-budget", "a", web):                                                 false,
		server.Pod("other/under-no-budget", "a", web):                                                  false,
		server.Pod("shop/pending", "a", "status: {phase: Pending}"):                                    false,
		server.Pod("shop/with-scratch-space", "a", "spec: {volumes: [{name: scratch, emptyDir: {}}]}"): false,
		server.Pod("shop/daemon", "a", ownedBy("DaemonSet")):                                           true,
		server.Pod("shop/static", "a", "metadata: {annotations: {kubernetes.io/config.mirror: hash}}"): true,
		server.Pod("shop/succeeded", "a", "status: {phase: Succeeded}"):                                true,
		server.Pod("shop/failed", "a", "status: {phase: Failed}"):                                      true,
		server.Pod("shop/on-another-node", "b"):                                                        true,
	}
	d, warnings := drainer(server)
	require.NoError(t, d.Drain(t.Context(), listed(node)))
	for pod, want := range stays {
		assert.Equal(t, want, pod.Exists(), pod.Name)
	}
	assert.Equal(t, []string{"a"}, server.Cordoned())
	assert.Empty(t, *warnings)
}

func TestNodesAreAllCordonedFirstAndThenEmptiedInTurn(t *testing.T) {
	server := apiserver.Use(t)
	nodes := listed(server.Node("a"), server.Node("b"))
	first, second := server.Pod("shop/first", "a", slowToStop), server.Pod("shop/second", "b")
	d, _ := drainer(server)
	d.Progress = apiserver.Cues(t, apiserver.Cue{Text: "pod shop/first is stopping", Then: func() {
		assert.Equal(t, []string{"a", "b"}, server.Cordoned())
		assert.Equal(t, new(int64(30)), apiserver.Read[corev1.Pod](first).DeletionGracePeriodSeconds)
		assert.True(t, second.Exists())
		first.Remove()
	}})
	require.NoError(t, d.Drain(t.Context(), nodes))
	assert.False(t, second.Exists())
}

func TestADrainGoesOnOnceTheBudgetAllows(t *testing.T) {
	server := apiserver.Use(t)
	node, pod, budget := server.Node("a"), server.Pod("shop/web-1", "a", web), server.Budget("shop/web", "web", 2, 2)
	d, _ := drainer(server)
	d.Progress = apiserver.Cues(t, apiserver.Cue{Text: "held by the disruption budget shop/web", Then: func() {
		budget.Patch("status: {currentHealthy: 3, disruptionsAllowed: 1}")
	}})
	require.NoError(t, d.Drain(t.Context(), listed(node)))
	assert.False(t, pod.Exists())
}

func TestABlockedDrainNamesTheBlockerAndUncordons(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(server *apiserver.Server, d *drain.Drainer)
		blocker string
	}{
		"a budget with nothing to spare": {
			func(server *apiserver.Server, _ *drain.Drainer) {
				server.Budget("shop/api", "api", 5, 5)
				server.Budget("shop/web", "web", 3, 2)
			},
			"pod shop/web-1 is held by the disruption budget shop/web, which needs 3 healthy pods and has 2",
		},
		"two budgets": {
			func(server *apiserver.Server, _ *drain.Drainer) {
				server.Budget("shop/one", "web", 1, 3)
				server.Budget("shop/two", "web", 1, 3)
			},
			"pod shop/web-1 cannot be evicted: This pod has more than one PodDisruptionBudget",
		},
		"a budget that may not be read": {
			func(server *apiserver.Server, d *drain.Drainer) {
				server.Budget("shop/web", "web", 2, 2)
				d.Client = server.Failing(http.StatusForbidden, "/poddisruptionbudgets")
			},
			"pod shop/web-1 cannot be evicted: Cannot evict pod as it would violate",
		},
		"no right to evict": {
			func(server *apiserver.Server, d *drain.Drainer) {
				d.Client = server.Failing(http.StatusForbidden, "/eviction")
			},
			"pod shop/web-1 cannot be evicted: Forbidden",
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := apiserver.Use(t)
			nodes := listed(server.Node("empty"), server.Node("held"), server.Node("last"))
			held, last := server.Pod("shop/web-1", "held", web), server.Pod("shop/other", "last")
			d, _ := drainer(server)
			c.arrange(server, d)
			ctx, progress := apiserver.GiveUpAt(t, c.blocker)
			d.Progress = progress
			err := d.Drain(ctx, nodes)
			assert.ErrorContains(t, err, "draining held: gave up")
			assert.ErrorContains(t, err, c.blocker)
			assert.ErrorContains(t, err, "The nodes are uncordoned and nothing was deleted")
			assert.Empty(t, server.Cordoned())
			assert.True(t, held.Exists())
			assert.True(t, last.Exists())
		})
	}
}

func TestATimeoutLiftsOnlyShoalsCordons(t *testing.T) {
	server := apiserver.Use(t)
	fresh, killed, byHand := server.Node("fresh"), server.Node("killed"), server.Node("by-hand", "spec: {unschedulable: true}")
	d, _ := drainer(server)
	// An update that was killed after its drain leaves this cordon behind.
	require.NoError(t, d.Drain(t.Context(), listed(killed)))
	require.True(t, drain.Cordoned(listed(killed)[0]))

	server.Pod("shop/stuck", "fresh", slowToStop)
	d.Timeout = time.Millisecond
	assert.ErrorContains(t, d.Drain(t.Context(), listed(fresh, killed, byHand)), "draining fresh: gave up")
	assert.Equal(t, []string{"by-hand"}, server.Cordoned())
	for _, node := range listed(fresh, killed, byHand) {
		assert.False(t, drain.Cordoned(node), node.Name)
	}
}

func TestADrainSaysWhenItCannotUncordon(t *testing.T) {
	server := apiserver.Use(t)
	nodes, pod := listed(server.Node("a"), server.Node("b")), server.Pod("shop/web-1", "a")
	d, _ := drainer(server.Failing(http.StatusForbidden, "/nodes/b"))
	assert.ErrorContains(t, d.Drain(t.Context(), nodes), "nodes are still cordoned")
	assert.True(t, pod.Exists())
	assert.Empty(t, server.Cordoned(), "the node that can be reached is uncordoned")
}

func TestANodeWhosePodsCannotBeListedIsNotTakenForEmpty(t *testing.T) {
	server := apiserver.Use(t)
	nodes := listed(server.Node("a"))
	d, _ := drainer(server.Failing(http.StatusForbidden, "/pods"))
	assert.ErrorContains(t, d.Drain(t.Context(), nodes), "Forbidden")
	assert.ErrorContains(t, d.PreviewDrain(t.Context(), nodes), "Forbidden")
	assert.Empty(t, server.Cordoned())
}

func TestANodeThatIsGoneCountsAsDrained(t *testing.T) {
	server := apiserver.Use(t)
	node := server.Node("a")
	nodes := listed(node)
	node.Remove()
	d, _ := drainer(server)
	assert.NoError(t, d.Drain(t.Context(), nodes))
}

// A StatefulSet starts a pod of the same name on another node.
func TestAPodsSuccessorIsNotEvicted(t *testing.T) {
	server := apiserver.Use(t)
	nodes, pod := listed(server.Node("a")), server.Pod("shop/db-0", "a")
	evicting, replaced := make(chan struct{}), make(chan struct{})
	d, _ := drainer(server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/eviction") {
			select {
			case evicting <- struct{}{}:
				<-replaced
			case <-replaced:
			}
		}
		return false
	}))
	ended := make(chan error, 1)
	go func() { ended <- d.Drain(t.Context(), nodes) }()
	select {
	case <-evicting:
	case err := <-ended:
		t.Fatalf("the drain ended with no eviction: %v", err)
	}
	func() {
		defer close(replaced)
		pod.Remove()
		pod = server.Pod("shop/db-0", "b")
	}()
	require.NoError(t, <-ended)
	assert.True(t, pod.Exists())
}
