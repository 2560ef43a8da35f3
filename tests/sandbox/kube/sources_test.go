package kube_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/tests/sandbox/kube"
)

func download(t *testing.T, url string) (status int, body string) {
	response, err := http.Get(url)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(content)
}

func TestSourcesServeOnlyKnownVersions(t *testing.T) {
	sources, err := kube.ServeSources("")
	require.NoError(t, err)
	defer sources.Close()

	_, crds := download(t, strings.Replace(sources.TidbCRDs, "{version}", "v1.6.4", 1))
	assert.Equal(t, 10, strings.Count(crds, kube.CRDVersionAnnotation+": v1.6.4\n"))
	status, _ := download(t, strings.Replace(sources.TidbCRDs, "{version}", "v1.6.7", 1))
	assert.Equal(t, http.StatusNotFound, status)

	_, index := download(t, sources.Charts+"/index.yaml")
	assert.Contains(t, index, "tidb-operator-v1.6.6.tgz")
	status, _ = download(t, sources.Charts+"/tidb-operator-v1.6.6.tgz")
	assert.Equal(t, http.StatusOK, status)
}
