package stacktest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Shared lists the files that match a pattern in the folder shared, which lies beside the project in root.
// It skips the test if the pattern's folder is not there.
func Shared(t testing.TB, root, pattern string) []string {
	t.Helper()
	full := filepath.Join(root, "..", "shared", pattern)
	if _, err := os.Stat(filepath.Dir(full)); err != nil {
		t.Skipf("this test needs ../shared/%s: %v", pattern, err)
	}
	paths, err := filepath.Glob(full)
	require.NoError(t, err)
	require.NotEmpty(t, paths, "nothing matches %s", full)
	return paths
}
