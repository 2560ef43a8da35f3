package stackfile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/guard"
	"github.com/shoal-iac/shoal/internal/plain"
	"github.com/shoal-iac/shoal/internal/stackfile"
	"github.com/shoal-iac/shoal/internal/stackfile/stacktest"
)

func TestOtherWaysOfSavingGiveTheSameFile(t *testing.T) {
	clean := string(stacktest.EKS.Text())
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, content := range map[string]string{
		"byte-order mark": "\xef\xbb\xbf" + clean,
		"UTF-16":          string(wide),
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"comments":        strings.ReplaceAll(clean, "\n", " # né: [x\n"),
		"document marks":  "---\n" + clean + "\n---\n",
		"empty values":    strings.Replace(clean, "tidbClusters:", "tidbOperator:\n      drainTimeout:\n      tidbClusters:", 1),
		"anchors and merge keys": strings.NewReplacer(
			"pd: {pool: data}", "pd: &shared {pool: data}", "tikv: {pool: data}", "tikv: *shared", "system: {", "system: &small {",
			"apps: {instanceType: m7g.xlarge,", "apps: {<<: *small,").Replace(clean),
	} {
		require.NotEqual(t, clean, content, name)
		file, err := load([]byte(content))
		require.NoError(t, err, name)
		assert.Equal(t, stacktest.EKS.Load(t), file, name)
	}
}

func TestNearMissesNameTheirCause(t *testing.T) {
	check(t, stacktest.Pool, false, []rule{
		{`size="3"`, "size", "without quotes"},
		{"size=null", "size", "is empty"},
		{`spot="true"`, "spot", "without quotes"},
		{"spot=yes", "spot", "write true or false"},
		{"disk.size=80GB", "disk.size", `"80Gi"`},
		{"taints=[{key: a, effect: noschedule}]", "taints[0].effect", `letter case; write "NoSchedule"`},
		{"kubelet.cpuManagerPolicy=Static", "kubelet.cpuManagerPolicy", `"static"`},
		{"InstanceType=m7g.large", "InstanceType", `did you mean "instanceType"`},
		{"~eks.vpc.nat=perzone", "~eks.vpc.nat", `letter case; write "perZone"`},
	})
	check(t, stacktest.Database, false, []rule{
		{"tikv.storage.size=500G", "tikv.storage.size", `"500Gi"`},
		{"tikv.storage.size=500", "tikv.storage.size", `"100Gi"`},
		{"tikv.resources.memory=4096m", "tikv.resources.memory", "Mi"},
		{"version=8.5.7", "version", `"v8.5.7"`},
	})
}

// FuzzLoad requires a verdict on any text, and that a valid file survives its record and is no edit of itself.
func FuzzLoad(f *testing.F) {
	paths, err := filepath.Glob("../../examples/stacks/*.yaml")
	require.NoError(f, err)
	for _, path := range append(paths, "../../Pulumi.prod.yaml") {
		content, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		file, err := load(content)
		if err != nil {
			require.NotEmpty(t, err.Error())
			return
		}
		changes, _ := guard.Review(guard.AsDeployed(plain.Clone[stackfile.File](file)), file)
		require.Empty(t, changes)
	})
}
