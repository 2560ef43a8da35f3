package manifest_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/shoal-iac/shoal/internal/kube/manifest"
	"github.com/shoal-iac/shoal/internal/testutil/apiserver"
)

func serve(t *testing.T, code int, body string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func fetch(t *testing.T, body string) []unstructured.Unstructured {
	objects, err := manifest.Fetch(t.Context(), serve(t, http.StatusOK, body))
	require.NoError(t, err)
	return objects
}

const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: one}\n"

func TestFetchKeepsTheOrderAndSkipsEmptyDocuments(t *testing.T) {
	var names []string
	for _, object := range fetch(t, "---\n# A licence.\n---\nkind: Secret\nmetadata: {name: two}\n---\n---\n"+secret+"---\n") {
		names = append(names, object.GetName())
	}
	assert.Equal(t, []string{"two", "one"}, names)
}

func TestFetchRefusesWhatIsNoManifest(t *testing.T) {
	for name, c := range map[string]struct {
		code       int
		body, want string
	}{
		"a missing version": {http.StatusNotFound, secret, " answered 404"},
		"an empty file":     {http.StatusOK, "# Nothing.\n", " is not a file of Kubernetes objects"},
		"a login page":      {http.StatusOK, "<html>Sign in</html>", " is not a file of Kubernetes objects"},
		"a broken end":      {http.StatusOK, secret + "---\nmetadata: {name: tw", " is not a file of Kubernetes objects"},
	} {
		address := serve(t, c.code, c.body)
		objects, err := manifest.Fetch(t.Context(), address)
		assert.ErrorContains(t, err, address+c.want, name)
		assert.Empty(t, objects, name)
	}
}

func TestFetchRefusesADownloadThatIsCutShort(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "9999")
		_, _ = io.WriteString(w, secret+"---\n"+secret)
	}))
	defer server.Close()
	_, err := manifest.Fetch(t.Context(), server.URL)
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func TestApplyLandsEditsAndKeepsWhatOthersAdded(t *testing.T) {
	server := apiserver.Use(t)
	settings := server.Create("v1", "ConfigMap", "network/settings", "data: {mtu: by-hand, theirs: kept}")
	for _, edit := range []struct {
		data string
		want map[string]string
	}{
		{"{mtu: small, dropped: soon}", map[string]string{"mtu": "small", "dropped": "soon", "theirs": "kept"}},
		{"{mtu: large}", map[string]string{"mtu": "large", "theirs": "kept"}},
	} {
		objects := fetch(t, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings, namespace: network}\ndata: "+edit.data)
		require.NoError(t, manifest.Apply(t.Context(), server.Custom, objects))
		assert.Equal(t, edit.want, apiserver.Read[corev1.ConfigMap](settings).Data)
	}
}

func TestApplyGoesInOrderAndStopsAtARefusal(t *testing.T) {
	server := apiserver.Use(t)
	err := manifest.Apply(t.Context(), server.Custom, fetch(t, `---
{apiVersion: v1, kind: Namespace, metadata: {name: ordered}}
---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: first, namespace: ordered}}
---
{apiVersion: v1, kind: Service, metadata: {name: portless, namespace: ordered}}
---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: last, namespace: ordered}}`))
	assert.ErrorContains(t, err, "applying the Service portless")
	policies, err := server.NetworkingV1().NetworkPolicies("ordered").List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	require.Len(t, policies.Items, 1)
	assert.Equal(t, "first", policies.Items[0].Name)
}
