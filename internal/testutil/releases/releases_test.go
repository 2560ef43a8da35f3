package releases_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/testutil/releases"
)

func TestAReleaseIsTheWholeProjectAsItWas(t *testing.T) {
	releases.Each(t, func(t *testing.T, dir string) {
		assert.FileExists(t, filepath.Join(dir, "Pulumi.yaml"))
		if filepath.Base(t.Name()) == "bf5b7c0" {
			assert.NoDirExists(t, filepath.Join(dir, "internal", "testutil"), "it came later")
		}
	})
}

func TestWithoutHistoryATestSkipsExceptInCI(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	for ci, want := range map[string]string{"": "--- SKIP", "true": "--- FAIL"} {
		child := exec.CommandContext(t.Context(), self, "-test.v", "-test.run=^TestAReleaseIsTheWholeProjectAsItWas$")
		child.Dir = t.TempDir()
		child.Env = append(os.Environ(), "CI="+ci, "GIT_DIR="+child.Dir)
		said, err := child.CombinedOutput()
		assert.Equal(t, ci != "", err != nil, "%s", said)
		assert.Contains(t, string(said), want)
		assert.Contains(t, string(said), "git fetch --unshallow")
	}
}
