// Package golden holds generated text to a file in the repository, for tests.
package golden

import (
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite golden files")

// Equal requires that the file has exactly this text, or rewrites it under -update.
// The consequence says what a difference means.
func Equal(t *testing.T, path, text, consequence string) {
	t.Helper()
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	}
	kept, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, string(kept), text, "%s; if you mean it, run this package's tests with -update", consequence)
}
