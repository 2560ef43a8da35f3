package gcpapi

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSysctlsThatGKEKeptAreNoticed(t *testing.T) {
	var settings Settings
	settings.Groups, settings.Nodes.Linux.Sysctls = []string{"web"}, map[string]string{}
	var live nodePool
	assert.NoError(t, settings.confirm(Survey{"web": live}))
	live.nodes.Linux.Sysctls = map[string]string{"vm.swappiness": "0"}
	assert.ErrorContains(t, settings.confirm(Survey{"web": live}), `"vm.swappiness":"0"`)
}
