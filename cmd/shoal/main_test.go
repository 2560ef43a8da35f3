package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

// shoal runs the command in a folder with one stack file for each kind of edit.
func shoal(t *testing.T, line string) (status int, stdout, stderr string) {
	t.Chdir(t.TempDir())
	for name, edit := range map[string]string{
		"base": "", "grown": "nodePools.apps.size=4", "skips": `kubernetesVersion="1.37"`, "removed": "tidbClusters=-",
		"invalid": "nodePools.apps.size=-1", "open": "eks.api.publicCidrs=[0.0.0.0/0]",
	} {
		require.NoError(t, os.WriteFile(name, stacktest.EKS.Edit(stacktest.Site, edit).Text(), 0o600))
	}
	require.NoError(t, os.WriteFile("prose", []byte("not a stack file"), 0o600))
	var out, errs strings.Builder
	status = run(strings.Fields(line), strings.NewReader(""), &out, &errs)
	return status, out.String(), errs.String()
}

func TestStatusAndOutput(t *testing.T) {
	for line, want := range map[string]struct {
		status         int
		stdout, stderr string
	}{
		"--help":                {0, "validate", ""},
		"validate base grown":   {0, "base: valid\ngrown: valid\n", ""},
		"validate open":         {0, "open: valid", "open: warning: sites.west.eks.api.publicCidrs[0]: "},
		"validate invalid base": {1, "base: valid", "invalid: sites.west.nodePools.apps.size: -1 is negative"},
		"validate prose":        {1, "", "prose: is not a stack file"},
		"validate absent":       {1, "", "absent: cannot be read"},
		"validate .":            {1, "", ".: cannot be read"},
		"validate":              {2, "", "shoal validate --help"},
		"validate --strict a":   {2, "", "unknown flag"},
		"check base":            {2, "", "unknown command"},

		"diff base":                   {2, "", "shoal diff --help"},
		"diff base base --format xml": {2, "", "use text, markdown or json"},
		"diff base base":              {0, "No changes.\n", ""},
		"diff base grown":             {0, "in-place  sites.west.nodePools.apps.size: nodes are added", ""},
		"diff base open":              {0, "in-place", "warning: "},
		"diff base skips":             {1, "refused   sites.west.kubernetesVersion: ", "preview would fail at sites.west.kubernetesVersion"},
		"diff base removed":           {1, "to shoal:allow", "preview would fail at sites.west.tidbClusters.orders"},
		"diff base invalid":           {1, "", "invalid: "},
		"diff invalid base":           {1, "", "invalid: "},

		"diff base base --format json":      {0, "[]\n", ""},
		"diff base base --format markdown":  {0, "No changes.\n", ""},
		"diff base grown --format markdown": {0, "| Impact | Path | Reason |\n|---|---|---|\n| in-place | sites.west.nodePools.apps.size | nodes", ""},
	} {
		t.Run(line, func(t *testing.T) {
			status, stdout, stderr := shoal(t, line)
			assert.Equal(t, want.status, status)
			for _, stream := range [][2]string{{stdout, want.stdout}, {stderr, want.stderr}} {
				assert.Contains(t, stream[0], stream[1])
				assert.Equal(t, stream[1] == "", stream[0] == "", stream[0])
			}
		})
	}
}

func TestJSONIsAloneOnStdoutWhenThePreviewWouldFail(t *testing.T) {
	status, stdout, _ := shoal(t, "diff base skips --format json")
	assert.Equal(t, exitRejected, status)
	var changes []map[string]string
	require.NoError(t, json.Unmarshal([]byte(stdout), &changes))
	assert.Equal(t, []map[string]string{{
		"path": "sites.west.kubernetesVersion", "impact": "refused",
		"reason": `EKS upgrades one minor at a time, and the cluster runs 1.35; go to "1.36" first`,
	}}, changes)
}
