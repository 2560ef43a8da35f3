package hosttuning

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/shoal-iac/shoal/components/nodespec"
)

func TestAnUntunedMachineHasOnlyItsOwnSysctls(t *testing.T) {
	own := map[string]string{"vm.max_map_count": "262144"}
	assert.Equal(t, own, Sysctls(nodespec.Machine{Tuning: "none", Sysctls: own}))
	assert.Empty(t, Sysctls(nodespec.Machine{Tuning: "none"}))
}

func TestAMachinesSysctlsWinOverTheTuningAndReachNoOtherMachine(t *testing.T) {
	own := map[string]string{"vm.swappiness": "10", "vm.max_map_count": "262144"}
	tuned := Sysctls(nodespec.Machine{Tuning: "tidb", Sysctls: own})
	assert.Subset(t, tuned, own)
	assert.Equal(t, "32768", tuned["net.core.somaxconn"])
	assert.Len(t, own, 2, "the machine's own map was written to")

	next := Sysctls(nodespec.Machine{Tuning: "tidb"})
	assert.Equal(t, "0", next["vm.swappiness"])
	assert.NotContains(t, next, "vm.max_map_count")
}
