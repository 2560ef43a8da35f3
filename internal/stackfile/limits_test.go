package stackfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/stackfile"
	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

// load is the verdict on a file's text.
func load(content []byte) (stackfile.File, error) {
	config, err := stackfile.Parse(content)
	if err != nil {
		return stackfile.File{}, err
	}
	file, problems := stackfile.Load(config)
	return file, problems.Err()
}

func TestLimitsAreRefused(t *testing.T) {
	var doubling strings.Builder
	doubling.WriteString("a0: &a0 [x, x]\n")
	for i := 1; i < 80; i++ {
		fmt.Fprintf(&doubling, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	edited := func(under, edit string) string { return string(stacktest.EKS.Edit(under, edit).Text()) }
	for _, one := range []struct{ content, want string }{
		{strings.Repeat("# comment\n", 110_000), "is larger than 1 MiB"},
		{doubling.String(), "once its aliases are expanded"},
		{"a: &a " + strings.Repeat("x", 100_000) + "\nconfig: {b: [" + strings.Repeat("*a, ", 20) + "]}", "once its aliases are expanded"},
		{"config: &a {b: *a}", "contains itself"},
		{"config: {a: " + strings.Repeat("[", 20_000), "exceeded max depth"},
		{edited(stacktest.Database, "tikv.config="+strings.Repeat("{a: ", 30)+"1"+strings.Repeat("}", 30)), "nested more than 32 levels"},
		{edited(stacktest.Site, "tidbClusters={"+stacktest.Numbered(1001, "db%d: {}")+"}"), "sites.west.tidbClusters: has 1001 entries; keep to 1000"},
		{edited(stacktest.Database, "tikv.config={a: "+strings.Repeat("x", 115_000)+"}"), "Pulumi can hand a program only 112 KiB"},
		{edited(stacktest.Database, "tikv.storage.size='1e999999999'"), "tikv.storage.size: "},
		{edited(stacktest.Database, "tikv.resources.cpu='1e-999999999'"), "tikv.resources.cpu: "},
	} {
		_, err := load([]byte(one.content))
		assert.ErrorContains(t, err, one.want)
	}
}

func TestAHundredDatabasesAreWellWithinTheLimits(t *testing.T) {
	config := stacktest.Many(100).Config(t)
	_, problems := stackfile.Load(config)
	require.NoError(t, problems.Err())
	assert.Less(t, len(config["shoal:sites"].Text), 16<<10)
}
