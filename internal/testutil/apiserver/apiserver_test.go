package apiserver

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// outcome notes how a test would have ended.
type outcome struct {
	testing.TB
	said string
}

func (o *outcome) Errorf(format string, args ...any) {
	o.said = "failed: " + fmt.Sprintf(format, args...)
}
func (o *outcome) FailNow() { runtime.Goexit() }

func (o *outcome) Fatalf(format string, args ...any) {
	o.Errorf(format, args...)
	o.FailNow()
}

func (o *outcome) Skipf(format string, args ...any) {
	o.said = "skipped: " + fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func outcomeOf(t *testing.T, test func(testing.TB)) string {
	noted, done := &outcome{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		test(noted)
	}()
	<-done
	return noted.said
}

func TestObjectsLastForOneTest(t *testing.T) {
	server := Use(t)
	runtime.GC() // The server must outlast a collection.
	t.Run("made", func(t *testing.T) {
		pod := Use(t).Pod("shop/web", "a", "spec: {terminationGracePeriodSeconds: 30}")
		assert.Equal(t, corev1.PodRunning, Read[corev1.Pod](pod).Status.Phase)
		pod.Patch("{metadata: {labels: {app: web}}, status: {message: hello}}")
		live := Read[corev1.Pod](pod)
		assert.Equal(t, []string{"a", "web", "hello"}, []string{live.Spec.NodeName, live.Labels["app"], live.Status.Message})
	})
	_, err := server.CoreV1().Pods("shop").Get(t.Context(), "web", metav1.GetOptions{})
	assert.True(t, apierrors.IsNotFound(err), err)
}

func TestMisspelledFieldsFailTheTest(t *testing.T) {
	Use(t)
	assert.Regexp(t, "(?s)^failed.*cordoned", outcomeOf(t, func(t testing.TB) { Use(t).Node("a", "spec: {cordoned: true}") }))
	assert.Regexp(t, "(?s)^failed.*healthy", outcomeOf(t, func(t testing.TB) { Use(t).Node("a").Patch("status: {healthy: true}") }))
}

func TestANodeHasNoKubeletToDial(t *testing.T) {
	server := Use(t)
	server.Node("a")
	err := server.CoreV1().RESTClient().Get().AbsPath("/api/v1/nodes/a/proxy/healthz").Do(t.Context()).Error()
	assert.ErrorContains(t, err, "no preferred addresses found")
}

func TestACueThatIsNotReachedFailsTheTest(t *testing.T) {
	var played []string
	noted := &outcome{}
	t.Run("played", func(t *testing.T) {
		noted.TB = t
		cue := func(text string) Cue { return Cue{text, func() { played = append(played, text) }} }
		report := Cues(noted, cue("first"), cue("second"))
		report("waiting: second")
		report("waiting: first")
	})
	assert.Equal(t, []string{"first"}, played)
	assert.Contains(t, noted.said, `"second" is not among`)
}

func TestInterceptedRequests(t *testing.T) {
	server := Use(t)
	server.Node("a")
	server.Node("b")
	failing := server.Failing(http.StatusForbidden, "/nodes/a")
	_, err := failing.Named(t.Context(), "a")
	assert.True(t, apierrors.IsForbidden(err), err)
	nodes, err := failing.Named(t.Context(), "b")
	require.NoError(t, err)
	assert.Len(t, nodes, 1)

	assert.Contains(t, outcomeOf(t, func(noted testing.TB) {
		assert.NoError(t, Use(noted).ReadOnly().CoreV1().Nodes().Delete(t.Context(), "a", metav1.DeleteOptions{}))
	}), "failed: DELETE /api/v1/nodes/a is a write")
}

func TestWithoutThePrograms(t *testing.T) {
	for name, c := range map[string]struct{ ci, folder, want string }{
		"a plain run skips":    {"", "", "^skipped: .*make unit"},
		"CI fails":             {"true", "", "^failed: .*make unit"},
		"a wrong folder fails": {"", t.TempDir(), "^failed: .*" + binVariable},
	} {
		t.Setenv("PATH", t.TempDir())
		t.Setenv("CI", c.ci)
		t.Setenv(binVariable, c.folder)
		assert.Regexp(t, c.want, outcomeOf(t, func(t testing.TB) { Use(t) }), name)
	}
}

func TestWithoutUpstreamFiles(t *testing.T) {
	project := filepath.Join(t.TempDir(), "project")
	require.NoError(t, os.Mkdir(project, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(project, "go.mod"), nil, 0o600))
	t.Chdir(project)
	assert.Contains(t, outcomeOf(t, func(t testing.TB) {
		(&Server{t: t}).DefineUpstream("tidb-operator/crd.yaml", "backups.pingcap.com")
	}), "skipped: there is no ../shared/upstream")
}

func TestAProgramThatEndsIsQuoted(t *testing.T) {
	dir := t.TempDir()
	etcd, apiserver := filepath.Join(dir, "etcd"), filepath.Join(dir, "kube-apiserver")
	require.NoError(t, os.WriteFile(etcd, []byte("#!/bin/sh\necho the disk is full >&2\n"), 0o700))
	require.NoError(t, os.WriteFile(apiserver, []byte("#!/bin/sh\nexec sleep 600\n"), 0o700))
	_, err := start(etcd, apiserver)
	assert.ErrorContains(t, err, "etcd ended, saying: the disk is full")
}

func TestAKilledTestLeavesNothing(t *testing.T) {
	const victim = "SHOAL_APISERVER_VICTIM"
	Use(t)
	if os.Getenv(victim) != "" {
		fmt.Println("ready")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	// Every process below the victim inherits this pipe, so it closes when the last of them has ended.
	alive, held, err := os.Pipe()
	require.NoError(t, err)
	defer func() { _ = alive.Close() }()
	temporary := t.TempDir()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env, cmd.ExtraFiles = append(os.Environ(), victim+"=1", "TMPDIR="+temporary), []*os.File{held}
	_, err = cmd.StdinPipe()
	require.NoError(t, err)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	require.NoError(t, held.Close())
	line, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "ready\n", line)
	folders, err := os.ReadDir(temporary)
	require.NoError(t, err)
	require.Len(t, folders, 1)

	require.NoError(t, cmd.Process.Kill())
	require.Error(t, cmd.Wait())
	require.NoError(t, alive.SetReadDeadline(time.Now().Add(Patience)))
	_, err = io.ReadAll(alive)
	require.NoError(t, err, "a process outlived the test")
	assert.NoDirExists(t, filepath.Join(temporary, folders[0].Name()))
}
