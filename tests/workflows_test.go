package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

func TestTheWorkflowsKeyTheProgramByItsSource(t *testing.T) {
	var action struct {
		Runs struct{ Steps []struct{ Run string } }
	}
	require.NoError(t, yaml.Unmarshal(must(os.ReadFile("../.github/actions/program/action.yml")), &action))
	steps, dir := action.Runs.Steps, t.TempDir()
	shell := func(script string) string {
		cmd := exec.CommandContext(t.Context(), "bash", "-eo", "pipefail", "-c", script)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GITHUB_OUTPUT="+filepath.Join(dir, ".git/output"))
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return string(output)
	}
	keyAfter := func(edit string) string {
		return shell(edit + "\ngit add -A\n" + steps[0].Run + `tail -1 "$GITHUB_OUTPUT"`)
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "Pulumi.yaml"), must(os.ReadFile("../Pulumi.yaml")), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "goflags"), must(os.ReadFile("../goflags")), 0o600))
	key := keyAfter(`git init -q -b main; mkdir docs internal; echo /bin/ > .gitignore; echo 'module m' > go.mod; echo 'package main; func main() {}' > main.go`)
	require.Regexp(t, `^key=shoal-program-[0-9a-f]{40,}\n$`, key)
	assert.Equal(t, key, keyAfter("echo a | tee Pulumi.prod.yaml README.md > docs/a.md"))
	for _, edit := range []string{"echo >> main.go", "echo >> go.mod", "echo a > internal/embedded.md", "export GOFLAGS=-tags=noaws"} {
		next := keyAfter(edit)
		assert.NotEqual(t, key, next, edit)
		key = next
	}

	shell(steps[2].Run + steps[len(steps)-1].Run + "bin/shoal-program; git diff --quiet")
	project := string(must(os.ReadFile(filepath.Join(dir, "Pulumi.yaml"))))
	assert.Equal(t, strings.Replace(string(must(os.ReadFile("../Pulumi.yaml"))), "buildTarget:", "binary:", 1), project)
}

// These triggers write to the cache of main, and are the usual way to run a pull request's code with its rights.
func TestNoWorkflowLetsAPullRequestWriteToTheCacheOfMain(t *testing.T) {
	workflows := must(filepath.Glob("../.github/workflows/*.yml"))
	require.NotEmpty(t, workflows)
	for _, path := range workflows {
		assert.NotRegexp(t, "pull_request_target|workflow_run|issue_comment", string(must(os.ReadFile(path))), path)
	}
}
