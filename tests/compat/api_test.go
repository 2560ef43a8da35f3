package compat

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"

	"github.com/shoal-iac/shoal/internal/testutil/releases"
	"github.com/shoal-iac/shoal/tests/sandbox/toolchain"
)

const root, module = "../..", "github.com/shoal-iac/shoal"

// goEnv lets every checkout share one compiled copy of the SDKs.
func goEnv(t *testing.T) []string {
	flags, err := toolchain.GoFlags(root)
	require.NoError(t, err)
	return append(os.Environ(), "GOFLAGS="+flags, "GOWORK=off")
}

// apiOf loads the public packages of a checkout. Without NeedDeps or NeedSyntax, they come from export data.
func apiOf(t *testing.T, dir string) *apidiff.Module {
	config := &packages.Config{Context: t.Context(), Dir: dir, Env: goEnv(t), Mode: packages.NeedName | packages.NeedTypes}
	loaded, err := packages.Load(config, "./components/...")
	require.NoError(t, err)
	require.NotEmpty(t, loaded)
	api := &apidiff.Module{Path: module}
	for _, one := range loaded {
		require.Empty(t, one.Errors, one.PkgPath)
		api.Packages = append(api.Packages, one.Types)
	}
	return api
}

func incompatibleChanges(old, now *apidiff.Module) []string {
	var messages []string
	for _, one := range apidiff.ModuleChanges(old, now).Changes {
		if !one.Compatible {
			messages = append(messages, one.Message)
		}
	}
	slices.Sort(messages)
	return messages
}

func TestComponentsKeepTheirReleasedAPI(t *testing.T) {
	releases.Each(t, func(t *testing.T, dir string) {
		for _, message := range incompatibleChanges(apiOf(t, dir), apiOf(t, root)) {
			t.Errorf("this breaks programs that import the release: %s", message)
		}
	})
}

func TestABrokenAPIIsReported(t *testing.T) {
	api := func(files map[string]string) *apidiff.Module {
		dir := t.TempDir()
		write(t, filepath.Join(dir, "go.mod"), "module "+module+"\n")
		for name, source := range files {
			write(t, filepath.Join(dir, "components", name, "api.go"), "package "+filepath.Base(name)+"\n"+source)
		}
		return apiOf(t, dir)
	}
	old := api(map[string]string{"cloud": "func New() {}", "cloud/spec": "type Pool struct{ Size int }", "gone": ""})
	now := api(map[string]string{"cloud": "func Make() {}", "cloud/spec": "type Pool struct{ Size *int; Spot bool }", "added": ""})
	assert.Equal(t, []string{
		"./components/cloud.New: removed",
		"./components/cloud/spec.Pool.Size: changed from int to *int",
		"package " + module + "/components/gone: removed",
	}, incompatibleChanges(old, now))
}

func write(t *testing.T, path, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}

func read(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}
