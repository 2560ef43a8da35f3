package stackfile_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/cli/graph"
	"github.com/shoal-iac/shoal/internal/stackfile"
	"github.com/shoal-iac/shoal/internal/stackfile/guard"
	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

// FuzzLoad requires a verdict on any file, and that a valid one survives its record and is no edit of itself.
func FuzzLoad(f *testing.F) {
	for _, path := range stacktest.Shipped(f, "../..") {
		content, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(content)
	}
	bases := []stacktest.File{stacktest.EKS, stacktest.GKE, stacktest.VSphere, stacktest.SNO}
	for _, base := range bases {
		f.Add(base.Text())
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		config, err := stackfile.Parse(content)
		if err != nil {
			return
		}
		file, problems := stackfile.Load(config)
		if len(problems.Errors) > 0 {
			return
		}
		changes, _ := guard.Review(guard.AsDeployed(plain.Clone(file)), file)
		require.Empty(t, changes)
		require.NotEmpty(t, graph.Mermaid(file))
		for _, base := range bases {
			guard.Review(guard.AsDeployed(base.Load(t)), file)
		}
	})
}
