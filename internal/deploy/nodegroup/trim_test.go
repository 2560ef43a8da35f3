package nodegroup_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/shoal-iac/shoal/internal/base/wait"
	"github.com/shoal-iac/shoal/internal/deploy/nodegroup"
	"github.com/shoal-iac/shoal/internal/kube/drain"
	"github.com/shoal-iac/shoal/internal/testutil/apiserver"
)

// Layers for pods.
const (
	web        = "metadata: {labels: {app: web}}"
	ofDatabase = "metadata: {labels: {app.kubernetes.io/managed-by: tidb-operator}}"
	withVolume = "spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}"
)

// oneGroup is a cloud with the group "kept". Its nodes are real.
type oneGroup struct {
	*apiserver.Server
	pool      nodegroup.Pool
	instances []string
	failure   error
	// removed has how many pods each instance still ran when it was removed.
	removed map[string]int
}

// newGroup makes a node for each instance, under the instance's ID.
func newGroup(t *testing.T, instances ...string) *oneGroup {
	g := &oneGroup{Server: apiserver.Use(t), instances: instances, removed: map[string]int{}}
	g.pool = nodegroup.Pool{Cloud: g, Drainer: drain.Drainer{
		Client: g.Client, Custom: g.Custom, Timeout: apiserver.Patience, Progress: func(string) {}, Warn: func(line string) { t.Error(line) },
	}}
	for _, id := range instances {
		g.node(id, "kept")
	}
	return g
}

func (g *oneGroup) node(id, group string, layers ...string) apiserver.Object {
	return g.Node(id, append(layers, fmt.Sprintf(`{metadata: {labels: {group: %s}}, spec: {providerID: "cloud:///zone/%s"}}`, group, id))...)
}

func (*oneGroup) GroupLabel() string { return "group" }

func (g *oneGroup) Inspect(context.Context, nodegroup.Plan) (nodegroup.LiveGroups, error) {
	return nodegroup.LiveGroups{Counts: []int{len(g.instances)}, Instances: [][]string{g.instances}, Remove: g.remove}, g.failure
}

func (g *oneGroup) remove(ctx context.Context, surplus []nodegroup.Machine, _ wait.Report) error {
	for _, machine := range surplus {
		var node corev1.Node
		node.Name = machine.ID
		pods, err := g.pool.Pods(ctx, node)
		if err != nil {
			return err
		}
		g.removed[machine.ID] = len(pods)
	}
	return nil
}

// drained gives a node that an earlier drain has cordoned.
func (g *oneGroup) drained(t *testing.T, name string) []corev1.Node {
	nodes, err := g.Named(t.Context(), name)
	require.NoError(t, err)
	require.NoError(t, g.pool.Drain(t.Context(), nodes))
	return nodes
}

func sized(size int) nodegroup.Plan {
	return nodegroup.Plan{Groups: []string{"kept"}, Shape: nodegroup.Shape{Min: size, Max: size}}
}

func TestTrimDrainsTheCheapestMachineBeforeRemovingIt(t *testing.T) {
	g := newGroup(t, "a", "b", "c", "d")
	staying := []apiserver.Object{
		g.Pod("shop/store", "a", withVolume), g.Pod("shop/sql", "b", ofDatabase),
		g.Pod("shop/web-1", "c"), g.Pod("shop/web-2", "c"), g.Pod("shop/web-3", "c"),
	}
	g.Pod("shop/web-4", "d")
	g.Pod("shop/web-5", "d")
	require.NoError(t, g.pool.Trim(t.Context(), sized(3), nil))
	assert.Equal(t, map[string]int{"d": 0}, g.removed)
	assert.Equal(t, []string{"d"}, g.Cordoned())
	for _, pod := range staying {
		assert.True(t, pod.Exists(), pod.Name)
	}
}

func TestTrimPrefersAMachineThatNeverJoined(t *testing.T) {
	// One ID is the end of the other, and still does not pass for that node's.
	g := newGroup(t, "a-z")
	g.instances = append(g.instances, "z")
	require.NoError(t, g.pool.Trim(t.Context(), sized(1), nil))
	assert.Equal(t, map[string]int{"z": 0}, g.removed)
	assert.Empty(t, g.Cordoned())
}

func TestAFailedTrimRemovesNothingAndUncordonsTheRetiredNodesToo(t *testing.T) {
	g := newGroup(t, "a", "b")
	g.node("old", "retired")
	retired := g.drained(t, "old")
	g.Pod("shop/web-1", "b", web)
	g.Budget("shop/web", "web", 1, 1)
	ctx, progress := apiserver.GiveUpAt(t, "held by the disruption budget shop/web")
	g.pool.Progress = progress
	assert.ErrorContains(t, g.pool.Trim(ctx, sized(0), retired), "draining b")
	assert.Empty(t, g.removed)
	assert.Empty(t, g.Cordoned())
}

func TestTrimUncordonsWhatAKilledUpdateMeantToRemove(t *testing.T) {
	g := newGroup(t, "a")
	g.instances = append(g.instances, "by-hand")
	g.node("by-hand", "kept", "spec: {unschedulable: true}")
	g.drained(t, "a")
	require.NoError(t, g.pool.Trim(t.Context(), sized(2), nil))
	assert.Empty(t, g.removed)
	assert.Equal(t, []string{"by-hand"}, g.Cordoned())
}

func TestADedicatedPoolLosesOnlyTheNodeThatTheOperatorEmptied(t *testing.T) {
	g := newGroup(t, "a", "b", "c")
	g.Pod("db/tikv-0", "a", ofDatabase)
	second, third := g.Pod("db/tikv-1", "c", ofDatabase), g.Pod("db/tikv-2", "b", ofDatabase)
	plan := sized(2)
	plan.Dedicated = true
	g.pool.Progress = apiserver.Cues(t,
		apiserver.Cue{Text: "3 of the pool's 3 nodes run a database pod", Then: func() {
			third.Remove()
			second.Remove()
		}},
		// A pod that restarts needs its node again.
		apiserver.Cue{Text: "1 of the pool's 3 nodes run a database pod", Then: func() { g.Pod("db/tikv-1", "c", ofDatabase) }},
	)
	require.NoError(t, g.pool.Trim(t.Context(), plan, nil))
	assert.Equal(t, map[string]int{"b": 0}, g.removed)
}

func TestACloudThatCannotBeAskedStopsATrimAtOnce(t *testing.T) {
	g := newGroup(t, "a", "b")
	g.failure = errors.New("access denied")
	assert.EqualError(t, g.pool.Trim(t.Context(), sized(1), nil), "access denied")
	assert.Empty(t, g.removed)
	assert.NoError(t, g.pool.Trim(t.Context(), nodegroup.Plan{}, nil), "a pool that is gone has nothing to ask about")
}

func TestLeavingNamesTheNodesAndChangesNothing(t *testing.T) {
	g := newGroup(t, "a", "b")
	g.node("old", "retired")
	g.node("other", "of-another-pool")
	g.Pod("shop/web-1", "a")
	g.pool.Client = g.ReadOnly()
	dedicated := sized(1)
	dedicated.Dedicated = true
	for name, c := range map[string]struct {
		plan    nodegroup.Plan
		retired []string
		failure error
		want    []string
	}{
		"no edit":                   {sized(2), nil, nil, nil},
		"smaller":                   {sized(1), nil, nil, []string{"b"}},
		"smaller, and replaced":     {sized(1), []string{"retired"}, nil, []string{"old", "b"}},
		"replaced by a group to be": {sized(1), []string{"retired"}, fmt.Errorf("kept %w", nodegroup.ErrMissing), []string{"old"}},
		"removed":                   {nodegroup.Plan{}, []string{"kept"}, nil, []string{"a", "b"}},
		"dedicated":                 {dedicated, nil, nil, nil},
	} {
		g.failure = c.failure
		nodes, err := g.pool.Leaving(t.Context(), c.plan, c.retired)
		require.NoError(t, err, name)
		var names []string
		for _, node := range nodes {
			names = append(names, node.Name)
		}
		assert.Equal(t, c.want, names, name)
	}
	assert.Empty(t, g.removed)
}

func TestAwaitReadyCountsOnlyThePoolsReadyNodes(t *testing.T) {
	g := newGroup(t, "a")
	g.node("old", "retired")
	late := g.node("b", "kept", `status: {conditions: [{type: Ready, status: "False"}]}`)
	g.pool.Progress = apiserver.Cues(t, apiserver.Cue{Text: "1 of 2 nodes are ready; if that lasts, see the console", Then: func() {
		late.Patch(`status: {conditions: [{type: Ready, status: "True"}]}`)
	}})
	assert.NoError(t, g.pool.AwaitReady(t.Context(), sized(2), "the console"))
}
