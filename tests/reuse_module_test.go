package tests

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"

	"github.com/shoal-iac/shoal/tests/sandbox/toolchain"
)

var published = module.Version{Path: "github.com/shoal-iac/shoal", Version: "v0.0.1"}

// outside is a user's machine, with no network. It has a module cache of its own, so that no other
// copy of Shoal is served and none is left behind. Under -trimpath the build cache still holds the SDKs.
type outside struct {
	dir, moduleCache string
	env              []string
	// sources has the variables with which Go finds Shoal in each place.
	sources map[string][]string
}

// publish puts the working tree, committed or not, into a git repository and into a module proxy.
func publish(t *testing.T) *outside {
	dir := t.TempDir()
	o := &outside{dir: dir, moduleCache: filepath.Join(dir, "modules")}
	repository, proxy := filepath.Join(dir, "shoal"), filepath.Join(dir, "proxy")
	known := strings.Split(o.run(t, "..", "go", "env", "GOMODCACHE", "GOCACHE"), "\n")
	others := "file://" + filepath.Join(known[0], "cache", "download")

	for name := range strings.SplitSeq(strings.TrimRight(o.run(t, "..", "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"), "\x00"), "\x00") {
		content, err := os.ReadFile(filepath.Join("..", name))
		if errors.Is(err, fs.ErrNotExist) { // Deleted, and not committed yet.
			continue
		}
		require.NoError(t, err)
		writeFile(t, filepath.Join(repository, name), content)
	}
	o.env = []string{
		"GOMODCACHE=" + o.moduleCache, "GOCACHE=" + known[1], "GOBIN=" + filepath.Join(dir, "bin"), "GOFLAGS=" + must(toolchain.GoFlags("..")),
		"GOSUMDB=off", "GOTOOLCHAIN=local", "GOWORK=off", "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + filepath.Join(dir, "gitconfig"),
	}
	o.sources = map[string][]string{
		"git": {"GOPROXY=" + others, "GONOPROXY=" + published.Path},
		"zip": {"GOPROXY=file://" + proxy + "," + others, "GONOPROXY=none"},
	}
	t.Cleanup(func() { removeReadOnly(t, o.moduleCache) })

	for _, args := range [][]string{
		{"config", "--global", "url.file://" + repository + ".insteadOf", "https://" + published.Path},
		{"init"}, {"add", "--all", "--force"},
		{"-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--message", "Release"},
		{"tag", published.Version},
	} {
		o.run(t, repository, "git", args...)
	}

	versions := filepath.Join(proxy, published.Path, "@v")
	writeFile(t, filepath.Join(versions, "list"), []byte(published.Version+"\n"))
	writeFile(t, filepath.Join(versions, published.Version+".info"), []byte(`{"Version": "`+published.Version+`"}`))
	writeFile(t, filepath.Join(versions, published.Version+".mod"), must(os.ReadFile("../go.mod")))
	archive := must(os.Create(filepath.Join(versions, published.Version+".zip")))
	require.NoError(t, errors.Join(zip.CreateFromDir(archive, published, repository), archive.Close()))
	return o
}

// from is the machine with one source of Shoal, and nothing that another gave it.
func (o outside) from(t *testing.T, source string) outside {
	owner := filepath.Dir(published.Path)
	for _, dir := range []string{filepath.Join(o.moduleCache, owner), filepath.Join(o.moduleCache, "cache", "download", owner), filepath.Join(o.dir, "bin")} {
		removeReadOnly(t, dir)
	}
	o.env = append(o.sources[source], o.env...)
	return o
}

// run requires a command to succeed, and gives what it printed.
func (o outside) run(t *testing.T, dir, name string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), name, args...)
	command.Env = os.Environ()
	return o.runCommand(t, dir, command)
}

func (o outside) runCommand(t *testing.T, dir string, command *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	command.Dir, command.Env, command.Stderr = dir, append(command.Env, o.env...), &stderr
	stdout, err := command.Output()
	require.NoError(t, err, "%s:\n%s%s", command, stdout, &stderr)
	return strings.TrimSpace(string(stdout))
}

// build links a module's program. Go skips the link if the binary is already that of the same sources.
func (o outside) build(t *testing.T, dir string) string {
	t.Helper()
	binary := filepath.Join(o.dir, "programs", filepath.Base(dir))
	o.run(t, dir, "go", "build", "-ldflags", "-s -w", "-o", binary, ".")
	return binary
}

func writeFile(t *testing.T, path string, content []byte) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, content, 0o644))
}

// removeReadOnly removes a part of a module cache, whose folders Go makes read-only.
func removeReadOnly(t *testing.T, dir string) {
	t.Helper()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			err = os.Chmod(path, 0o755)
		}
		return err
	})
	if !errors.Is(err, fs.ErrNotExist) {
		require.NoError(t, errors.Join(err, os.RemoveAll(dir)))
	}
}
