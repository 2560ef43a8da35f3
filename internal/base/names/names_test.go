package names

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/shoal-iac/shoal/internal/testutil/golden"
)

func TestNamesNeverChange(t *testing.T) {
	prod := Scope{"shoal", "prod"}
	golden.Equal(t, "testdata/names.golden", fmt.Sprintln(strings.Join([]string{
		Hash("a", 1), prod.Cloud(63, "west"), prod.Cloud(63, "west", "us-west-2"), prod.Cloud(24, "west.orders.tikv"),
		Scope{"My_Project", "Prod.EU"}.Cloud(63, "west~1234/role"),
	}, "\n")), "every deployed resource would be replaced")
}

func TestCloudKeepsToItsLimit(t *testing.T) {
	for limit := 12; limit <= 128; limit++ {
		name := Scope{"_shoal", "Prod.EU"}.Cloud(limit, strings.Repeat("a./", 60))
		assert.LessOrEqual(t, len(name), limit)
		assert.Regexp(t, `^[a-z0-9]+(-[a-z0-9]+)*-[0-9a-f]{8}$`, name)
	}
}

func TestNamesThatReadAlikeDiffer(t *testing.T) {
	assert.NotEqual(t, Scope{"shoal", "a-b"}.Cloud(63, "c"), Scope{"shoal", "a"}.Cloud(63, "b-c"))
	assert.NotEqual(t, Scope{"shoal", "prod"}.Cloud(63, "a.b"), Scope{"shoal", "prod"}.Cloud(63, "a-b"))
}
