package kubeapi_test

import (
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/testutil/apiserver"
)

type labels = map[string]string

func marksOf(node apiserver.Object) (labels, []string) {
	live := apiserver.Read[corev1.Node](node)
	var taints []string
	for _, taint := range live.Spec.Taints {
		taints = append(taints, taint.ToString())
	}
	return live.Labels, taints
}

func TestMarksFollowEditsAndLeaveThoseOfOthers(t *testing.T) {
	server := apiserver.Use(t)
	node := server.Node("a", "{metadata: {labels: {owner: ops}}, spec: {taints: [{key: gpu, value: theirs, effect: NoExecute}]}}")
	gpu := func(value string) []nodespec.Taint {
		return []nodespec.Taint{{Key: "gpu", Value: value, Effect: "NoSchedule"}}
	}
	for _, edit := range []struct {
		marks  kubeapi.Marks
		labels labels
		taints []string
	}{
		{
			kubeapi.Marks{Labels: labels{"tier": "gold", "rack": "1"}, Taints: gpu("a100")},
			labels{"owner": "ops", "tier": "gold", "rack": "1"}, []string{"gpu=theirs:NoExecute", "gpu=a100:NoSchedule"},
		},
		{
			kubeapi.Marks{Labels: labels{"tier": "silver"}, Taints: gpu("h100")},
			labels{"owner": "ops", "tier": "silver"}, []string{"gpu=theirs:NoExecute", "gpu=h100:NoSchedule"},
		},
		{kubeapi.Marks{}, labels{"owner": "ops"}, []string{"gpu=theirs:NoExecute"}},
	} {
		require.NoError(t, edit.marks.Apply(t.Context(), server, "a"))
		liveLabels, liveTaints := marksOf(node)
		assert.Equal(t, edit.labels, liveLabels)
		assert.ElementsMatch(t, edit.taints, liveTaints)
		assert.NoError(t, edit.marks.Apply(t.Context(), server.ReadOnly(), "a"))
	}
}

func TestMarksThatTheReleaseSetAreTakenAway(t *testing.T) {
	server := apiserver.Use(t)
	node := server.Node("a", `
metadata:
  labels: {tier: gold}
  annotations: {shoal/marks: '{"labels":{"tier":"gold"},"taints":[{"key":"gpu","value":"a100","effect":"NoSchedule"}]}'}
spec: {taints: [{key: gpu, value: a100, effect: NoSchedule}]}`)
	require.NoError(t, kubeapi.Marks{}.Apply(t.Context(), server, "a"))
	liveLabels, liveTaints := marksOf(node)
	assert.Empty(t, liveLabels)
	assert.Empty(t, liveTaints)
}

func TestADeclaredTaintTakesThePlaceOfOneSetByHand(t *testing.T) {
	server := apiserver.Use(t)
	node := server.Node("a", "spec: {taints: [{key: gpu, value: old, effect: NoSchedule}]}")
	require.NoError(t, kubeapi.Marks{Taints: []nodespec.Taint{{Key: "gpu", Value: "new", Effect: "NoSchedule"}}}.Apply(t.Context(), server, "a"))
	_, taints := marksOf(node)
	assert.Equal(t, []string{"gpu=new:NoSchedule"}, taints)
}

func TestMarksKeepAnEditMadeMeanwhile(t *testing.T) {
	server := apiserver.Use(t)
	node := server.Node("a")
	var once sync.Once
	busy := server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodGet {
			once.Do(func() {
				_, err := server.CoreV1().Nodes().Patch(r.Context(), "a", types.MergePatchType, []byte(`{"metadata":{"labels":{"owner":"ops"}}}`), metav1.PatchOptions{})
				assert.NoError(t, err)
			})
		}
		return false
	})
	require.NoError(t, kubeapi.Marks{Labels: labels{"tier": "gold"}}.Apply(t.Context(), busy, "a"))
	liveLabels, _ := marksOf(node)
	assert.Equal(t, labels{"owner": "ops", "tier": "gold"}, liveLabels)
}

func TestMarksThatCannotLandFail(t *testing.T) {
	server := apiserver.Use(t)
	marks := kubeapi.Marks{Labels: labels{"tier": "not a value"}}
	assert.True(t, apierrors.IsNotFound(marks.Apply(t.Context(), server, "a")))
	server.Node("a")
	assert.True(t, apierrors.IsInvalid(marks.Apply(t.Context(), server, "a")))
}
