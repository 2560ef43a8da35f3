package kubeapi_test

import (
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/testutil/apiserver"
)

func TestABadKubeconfigNeverFallsBackToKubectls(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(path, []byte(apiserver.Use(t).Kubeconfig), 0o600))
	t.Setenv("KUBECONFIG", path)
	for _, text := range []string{"", "{apiVersion: v1, kind: Config}", "{apiVersion: v1, kind: Config, current-context: test}", "not: [yaml", path} {
		_, err := kubeapi.Connect(text)
		assert.ErrorContains(t, err, "reading the kubeconfig", text)
	}
}

func connection(server *apiserver.Server) kubeapi.Connection {
	return func() (*kubeapi.Client, error) { return server.Client, nil }
}

func TestAwaitSitsOutNewAccess(t *testing.T) {
	var requests atomic.Int32
	server := apiserver.Use(t).Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		refused := requests.Add(1) <= 2
		if refused {
			w.WriteHeader(http.StatusUnauthorized)
		}
		return refused
	})
	require.NoError(t, connection(server).Await(t.Context(), "aws", func(string) {}))
	assert.EqualValues(t, 3, requests.Load())
}

func TestAwaitSaysWhatToCheck(t *testing.T) {
	server := apiserver.Use(t).Failing(http.StatusForbidden, "/nodes")
	ctx, progress := apiserver.GiveUpAt(t, "Forbidden")
	err := connection(server).Await(ctx, "aws", progress)
	assert.ErrorContains(t, err, "check that the `aws` command is installed")
	assert.True(t, apierrors.IsForbidden(err), err)

	unmade := kubeapi.Connection(func() (*kubeapi.Client, error) { return nil, kubeapi.ErrNoCluster })
	assert.ErrorIs(t, unmade.Await(t.Context(), "aws", progress), kubeapi.ErrNoCluster)
}

func TestNamedTellsAbsentFromUnreadable(t *testing.T) {
	server := apiserver.Use(t)
	server.Node("a")
	nodes, err := server.Named(t.Context(), "a")
	require.NoError(t, err)
	require.Len(t, nodes, 1)
	assert.Equal(t, "a", nodes[0].Name)

	nodes, err = server.Named(t.Context(), "b")
	require.NoError(t, err)
	assert.Empty(t, nodes)

	_, err = server.Failing(http.StatusForbidden, "/nodes/a").Named(t.Context(), "a")
	assert.True(t, apierrors.IsForbidden(err), err)
}

func TestReady(t *testing.T) {
	node := apiserver.Use(t).Node("a")
	for conditions, want := range map[string]bool{
		`[{type: DiskPressure, status: "False"}, {type: Ready, status: "True"}]`: true,
		`[{type: DiskPressure, status: "True"}, {type: Ready, status: "False"}]`: false,
		`[{type: Ready, status: Unknown}]`:                                       false,
		`[]`:                                                                     false,
	} {
		node.Patch("status: {conditions: " + conditions + "}")
		assert.Equal(t, want, kubeapi.Ready(apiserver.Read[corev1.Node](node)), conditions)
	}
}
