package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

func call(stdin string, args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = run(args, strings.NewReader(stdin), &out, &errs)
	return status, out.String(), errs.String()
}

func write(t *testing.T, path string, content []byte) string {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

func requireValid(t *testing.T, content string) {
	status, _, stderr := call("", "validate", write(t, filepath.Join(t.TempDir(), "file.yaml"), []byte(content)))
	require.Zero(t, status, stderr)
}

func TestInitGivesAValidFileForEachPlatform(t *testing.T) {
	for _, platform := range []string{"eks", "gke", "vsphere", "sno"} {
		status, file, _ := call("", "init", platform)
		require.Zero(t, status)
		assert.Contains(t, file, "      "+platform+":\n")
		requireValid(t, file)
	}
}

func TestImportGivesValidFiles(t *testing.T) {
	// eksctl's own samples, where they are there.
	samples, _ := filepath.Glob("../../../shared/upstream/eksctl/*.yaml")
	for _, sample := range append(samples, "../../internal/cli/eksctl/testdata/cluster.yaml") {
		status, file, notes := call("", "import", "eksctl", sample)
		require.Zero(t, status, notes)
		assert.NotEmpty(t, notes)
		requireValid(t, file)
	}
}

func TestEveryCommandHasAnExampleAndCompletes(t *testing.T) {
	for _, words := range []string{"init", "import eksctl", "schema", "validate", "diff", "graph", "review", "report", "status"} {
		_, help, _ := call("", append(strings.Fields(words), "--help")...)
		assert.Regexp(t, "Examples:\n.*shoal "+words, help)
	}
	_, choices, _ := call("", "__complete", "init", "v")
	assert.Contains(t, choices, "vsphere\n")
}

func TestTheCommandLinksNoSDK(t *testing.T) {
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	assert.NotRegexp(t, "github.com/pulumi/|aws-sdk|client-go/kubernetes\n", string(packages))
}

func TestReviewCoversEveryStackOnEitherSide(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "base/Pulumi.yaml", nil)
	for _, stack := range []string{"same", "grown", "emptied", "gone", "broken"} {
		write(t, "base/"+stackFile(stack), stacktest.EKS.Text())
	}
	for stack, edit := range map[string]string{"same": "", "new": "", "grown": "nodePools.apps.size=4"} {
		write(t, stackFile(stack), stacktest.EKS.Edit(stacktest.Site, edit).Text())
	}
	status, text, _ := call("", "review", "base")
	assert.Zero(t, status)
	for _, want := range []string{"`same`: no changes", "`grown`: passes, and nothing restarts", "all of it counts as new", "`gone`: no changes\n\nIts file is removed"} {
		assert.Contains(t, text, want)
	}
	write(t, stackFile("emptied"), stacktest.EKS.Edit(stacktest.Site, "tidbClusters=-").Text())
	write(t, stackFile("broken"), []byte("config: ["))
	status, text, _ = call("", "review", "base")
	assert.Equal(t, exitRejected, status)
	assert.Contains(t, text, "`emptied`: the edit is refused")
	assert.Contains(t, text, "`broken`: the stack file is invalid")
}

func TestReportCommentsAlsoWhenThePreviewNeverRan(t *testing.T) {
	posted := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := "[]"
		if r.Method == http.MethodPost {
			body, _ := io.ReadAll(r.Body)
			posted <- r.URL.Path + string(body)
			answer = "{}"
		}
		_, _ = io.WriteString(w, answer)
	}))
	defer server.Close()
	event := write(t, filepath.Join(t.TempDir(), "event"), []byte(`{"pull_request": {"number": 7, "head": {"repo": {"full_name": "team/infra"}}}}`))
	for name, value := range map[string]string{"API_URL": server.URL, "EVENT_PATH": event, "REPOSITORY": "team/infra", "TOKEN": "for-this-test", "ACTOR": "someone"} {
		t.Setenv("GITHUB_"+name, value)
	}
	status, _, stderr := call("", "report", "--stack", "prod", "--comment", "absent.json")
	assert.Equal(t, exitRejected, status)
	require.Len(t, posted, 1, stderr)
	assert.Regexp(t, "^/repos/team/infra/issues/7/comments.*the preview failed", <-posted)

	status, text, _ := call(`{"steps": [], "changeSummary": {}}`, "report", "--stack", "prod")
	assert.Zero(t, status)
	assert.Equal(t, "## `prod`: no changes\n", text)
}
