package retire

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shoal-iac/shoal/internal/kube/drain"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/testutil/apiserver"
	"github.com/shoal-iac/shoal/internal/testutil/hookrun"
)

// removal is that of one node. Its clean-up deletes nothing, and notes the node in cleaned.
func removal(server *apiserver.Server, node string, cleaned *[]string) Removal {
	return Removal{
		Kube: func() (*kubeapi.Client, error) { return server.Client, nil }, Timeout: time.Minute,
		Nodes: func(ctx context.Context, _ drain.Drainer) ([]corev1.Node, error) { return server.Named(ctx, node) },
		CleanUp: func(ctx context.Context, drainer drain.Drainer, drained []corev1.Node) error {
			if pods, err := drainer.Pods(ctx, drained...); err != nil || len(pods) > 0 {
				return errors.Join(err, errors.New("the clean-up ran before the node was empty"))
			}
			*cleaned = append(*cleaned, drained[0].Name)
			return nil
		},
	}
}

func cordoned(node apiserver.Object) bool {
	return apiserver.Read[corev1.Node](node).Spec.Unschedulable
}

// hold puts every pod of the namespace shop under a budget that allows no eviction.
func hold(server *apiserver.Server) {
	server.Create("policy/v1", "PodDisruptionBudget", "shop/all", `
spec: {minAvailable: 1, selector: {}}
status: {observedGeneration: 1, expectedPods: 1, desiredHealthy: 1, currentHealthy: 1, disruptionsAllowed: 0}`)
}

func TestARemovalDrainsItsNodesAndThenCleansUp(t *testing.T) {
	server := apiserver.Use(t)
	leaving, staying := server.Node("a"), server.Node("b")
	moved, kept := server.Pod("shop/web-0", "a"), server.Pod("shop/web-1", "b")
	hookrun.Update(t, nil, func(engine hookrun.Engine) {
		var cleaned []string
		require.NoError(t, (&Queue{Run: engine.Run}).Remove(removal(server, "a", &cleaned)))
		assert.Equal(t, []string{"a"}, cleaned)
	})
	assert.True(t, cordoned(leaving))
	assert.False(t, moved.Exists())
	assert.False(t, cordoned(staying))
	assert.True(t, kept.Exists())
}

func TestABlockedDrainCleansNothingUp(t *testing.T) {
	server := apiserver.Use(t)
	node, pod := server.Node("a"), server.Pod("shop/web", "a")
	hold(server)
	hookrun.Update(t, nil, func(engine hookrun.Engine) {
		var cleaned []string
		blocked := removal(server, "a", &cleaned)
		blocked.Timeout = 300 * time.Millisecond
		require.ErrorContains(t, (&Queue{Run: engine.Run}).Remove(blocked), "draining a: gave up")
		assert.Empty(t, cleaned)
	})
	assert.True(t, pod.Exists())
	assert.False(t, cordoned(node))
}

func TestAFailureStopsItsOwnClusterOnly(t *testing.T) {
	server, failure := apiserver.Use(t), errors.New("it is away")
	server.Node("a")
	for name, spoil := range map[string]func(*Removal){
		"connecting": func(r *Removal) { r.Kube = func() (*kubeapi.Client, error) { return nil, failure } },
		"listing": func(r *Removal) {
			r.Nodes = func(context.Context, drain.Drainer) ([]corev1.Node, error) { return nil, failure }
		},
		"cleaning up": func(r *Removal) {
			r.CleanUp = func(context.Context, drain.Drainer, []corev1.Node) error { return failure }
		},
	} {
		hookrun.Update(t, nil, func(engine hookrun.Engine) {
			var cleaned []string
			west, east := &Queue{Run: engine.Run, Cluster: "west"}, &Queue{Run: engine.Run, Cluster: "east"}
			first := removal(server, "a", &cleaned)
			spoil(&first)
			require.ErrorIs(t, west.Remove(first), failure, name)
			for range 2 {
				require.EqualError(t, west.Remove(removal(server.ReadOnly(), "a", &cleaned)), "not tried, as an earlier drain on west failed", name)
			}
			require.NoError(t, east.Remove(removal(server, "a", &cleaned)), name)
			assert.Equal(t, []string{"a"}, cleaned, name)
		})
	}
}

func TestRemovalsTakeTurns(t *testing.T) {
	server, names := apiserver.Use(t), []string{"a", "b", "c"}
	for _, name := range names {
		server.Node(name)
		server.Pod("shop/on-"+name, name)
	}
	hookrun.Update(t, nil, func(engine hookrun.Engine) {
		var cleaned []string
		var removing sync.WaitGroup
		queue := &Queue{Run: engine.Run}
		for _, name := range names {
			one := removal(server, name, &cleaned)
			cleanUp := one.CleanUp
			one.CleanUp = func(ctx context.Context, drainer drain.Drainer, drained []corev1.Node) error {
				left, err := server.CoreV1().Pods("shop").List(ctx, metav1.ListOptions{})
				if err != nil {
					return err
				}
				assert.Len(t, left.Items, len(names)-len(cleaned)-1, "another node was drained beside %s", name)
				return cleanUp(ctx, drainer, drained)
			}
			removing.Go(func() { assert.NoError(t, queue.Remove(one)) })
		}
		removing.Wait()
		assert.ElementsMatch(t, names, cleaned)
	})
}

func TestADestroyDrainsOnlyAClusterThatStays(t *testing.T) {
	server := apiserver.Use(t)
	server.Node("a")
	pod := server.Pod("shop/web", "a")
	hookrun.Update(t, nil, func(engine hookrun.Engine) {
		var cleaned []string
		require.NoError(t, engine.BeginDestroy())
		skipping := &Queue{Run: engine.Run, Cluster: "west"}
		require.NoError(t, errors.Join(skipping.Remove(removal(server, "a", &cleaned)), skipping.Remove(removal(server, "a", &cleaned))))
		assert.True(t, pod.Exists())
		assert.Empty(t, cleaned)
		require.Len(t, engine.Warnings(), 1)
		assert.Contains(t, engine.Warnings()[0], "deletes the nodes of west without a drain")

		require.NoError(t, (&Queue{Run: engine.Run, DrainsOnDestroy: true}).Remove(removal(server, "a", &cleaned)))
		assert.False(t, pod.Exists())
		assert.Equal(t, []string{"a"}, cleaned)
	})
}

func TestAPreviewOnlyWarns(t *testing.T) {
	server := apiserver.Use(t)
	server.Node("a")
	server.Pod("shop/web", "a")
	hold(server)
	hookrun.Preview(t, nil, func(engine hookrun.Engine) {
		var cleaned []string
		queue := &Queue{Run: engine.Run, Cluster: "west"}
		unborn := Removal{Kube: func() (*kubeapi.Client, error) { return nil, kubeapi.ErrNoCluster }}
		require.NoError(t, queue.Remove(unborn))
		assert.Empty(t, engine.Warnings())

		require.NoError(t, queue.Remove(removal(server.Failing(http.StatusForbidden, "/pods"), "a", &cleaned)))
		require.NoError(t, queue.Remove(removal(server.ReadOnly(), "a", &cleaned)))
		warnings := engine.Warnings()
		require.Len(t, warnings, 2)
		assert.Contains(t, warnings[0], "could not check the disruption budgets on west: ")
		assert.Contains(t, warnings[1], "the disruption budget shop/all can never allow an eviction")
		assert.Empty(t, cleaned)
	})
}
