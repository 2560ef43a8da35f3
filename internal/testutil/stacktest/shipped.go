package stacktest

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Shipped lists the stack files of the project in root.
func Shipped(t testing.TB, root string) []string {
	own, err := filepath.Glob(filepath.Join(root, "Pulumi.*.yaml"))
	require.NoError(t, err)
	examples, err := filepath.Glob(filepath.Join(root, "examples", "stacks", "*.yaml"))
	require.NoError(t, err)
	require.NotEmpty(t, own)
	require.NotEmpty(t, examples)
	return append(own, examples...)
}
