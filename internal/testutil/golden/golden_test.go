package golden

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A test cannot watch itself fail, so this one runs itself again in a process of its own.
func TestOnlyUpdateLetsADifferencePass(t *testing.T) {
	if path := os.Getenv("GOLDEN_FILE"); path != "" {
		Equal(t, path, "new\n", "every node would roll")
		return
	}
	path := filepath.Join(t.TempDir(), "file.golden")
	run := func(flags ...string) (string, error) {
		child := exec.CommandContext(t.Context(), os.Args[0], append(flags, "-test.run=^"+t.Name()+"$")...)
		child.Env = append(os.Environ(), "GOLDEN_FILE="+path)
		said, err := child.CombinedOutput()
		return string(said), err
	}
	_, err := run()
	require.Error(t, err, "a missing file")

	require.NoError(t, os.WriteFile(path, []byte("new"), 0o600))
	said, err := run()
	require.Error(t, err, "a file that lacks only the last newline")
	assert.Contains(t, said, "every node would roll")

	said, err = run("-update")
	require.NoError(t, err, said)
	said, err = run()
	require.NoError(t, err, said)
}
