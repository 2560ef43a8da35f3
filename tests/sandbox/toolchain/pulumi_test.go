package toolchain

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnInstalledPulumiSparesItsBuild(t *testing.T) {
	in := Installer{Root: "../../..", Log: io.Discard, PinnedPulumi: true}
	tools, err := in.Pinned(t.Context())
	require.NoError(t, err)
	cli, bin := in.pinnedTools(&Tools{})[0], t.TempDir()
	for _, cache := range []string{"HOME", "XDG_CACHE_HOME"} {
		t.Setenv(cache, t.TempDir())
	}
	t.Setenv("PATH", bin)
	installed := filepath.Join(bin, "pulumi")

	require.NoError(t, os.WriteFile(installed, []byte("#!/bin/sh\necho v9.0.0\n"), 0o755))
	assert.Empty(t, installedPulumi(t.Context()), "a launcher")

	require.NoError(t, os.Remove(installed))
	require.NoError(t, os.Symlink(tools.Pulumi, installed))
	must, _ := in.mustBuild(t.Context(), cli)
	assert.True(t, must, "make tools wants the pinned one")

	in.PinnedPulumi = false
	used, err := in.pinned(t.Context(), cli) // With no go on PATH, nothing can be built.
	require.NoError(t, err)
	t.Setenv("PATH", filepath.Dir(used))
	assert.Equal(t, used, installedPulumi(t.Context()), "the copy runs")
}

func TestAnOlderPulumiDoesNotServe(t *testing.T) {
	for printed, serves := range map[string]bool{
		"v" + PulumiVersion + "\n": true, "v3.1000.0\n": true, "v3.99.0\n": false, "v" + PulumiVersion + "-alpha.1\n": false, "\n": false,
	} {
		assert.Equal(t, serves, newEnough(printed), "%q", printed)
	}
}
