package program

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
	"github.com/shoal-iac/shoal/internal/vsphere/vspheresdk"
)

// founders counts the VMs whose boot data would start a cluster.
func founders(resources snapshot) int {
	count := 0
	for id, one := range resources {
		if strings.Contains(snapshot{id: one}.shown(), "kind: InitConfiguration") {
			count++
		}
	}
	return count
}

func TestOnlyTheFirstVMOfANewClusterStartsOne(t *testing.T) {
	fresh, err := deploy(nil, stacktest.VSphere.Config(t))
	require.NoError(t, err)
	assert.Equal(t, 1, founders(fresh))

	withoutVMs := snapshot{}.with(fresh, func(id resourceID) bool { return id.kind != vspheresdk.VirtualMachineType })
	again, err := deploy(withoutVMs, stacktest.VSphere.Config(t))
	require.NoError(t, err)
	assert.Zero(t, founders(again))
}

func TestAHalfMadeUpgradeCannotBeTakenBack(t *testing.T) {
	before := settled(t, stacktest.VSphere)
	upgraded, err := deploy(before, stacktest.VSphere.Edit(stacktest.Site, `kubernetesVersion="1.35"; vsphere.template=kube-v1.35.0`).Config(t))
	require.NoError(t, err)
	firstMember := func(id resourceID) bool { return strings.HasPrefix(id.name, "west/vm-0") || id.name == "west/reached" }
	_, err = deploy(before.with(upgraded, firstMember), stacktest.VSphere.Config(t))
	require.ErrorContains(t, err, "the control plane has reached v1.35.0")
}

func TestALoneMembersSuccessorTakesTheOtherAddress(t *testing.T) {
	addresses := func(resources snapshot) (all []string) {
		for i := range 3 {
			if one, exists := resources[resourceID{vspheresdk.VirtualMachineType, fmt.Sprint("west/vm-", i)}]; exists {
				_, address, _ := strings.Cut(one.inputs["replaceTrigger"].StringValue(), "@192.0.2.")
				all = append(all, address)
			}
		}
		return all
	}
	history := []stacktest.File{stacktest.VSphere.Edit(stacktest.Site, subnet+"; vsphere.controlPlane={size: 1, addresses: [192.0.2.11, 192.0.2.12, 192.0.2.13]}")}
	for _, c := range []struct{ edit, want string }{
		{"", "11"}, {"cpus=6", "12"}, {"cpus=8", "11"}, {"cpus=10", "12"}, {"size=3", "12 11 13"}, {"cpus=12", "12 11 13"},
		{"addresses=[192.0.2.11, 192.0.2.19, 192.0.2.13]", "19 11 13"}, {"size=1", "19"},
	} {
		history = append(history, history[len(history)-1].Edit(stacktest.Site+".vsphere.controlPlane", c.edit))
		assert.Equal(t, strings.Fields(c.want), addresses(settled(t, history...)), c.edit)
	}
}
