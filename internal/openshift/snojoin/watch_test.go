package snojoin_test

import (
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/openshift/snojoin"
	"github.com/shoal-iac/shoal/internal/testutil/apiserver"
	"github.com/shoal-iac/shoal/internal/testutil/hookrun"
	"github.com/shoal-iac/shoal/internal/vsphere/vspheresdk"
)

var (
	claimOfVM   = snojoin.Claim{Join: "edge", Node: "virtual"}
	claimOfHost = snojoin.Claim{Join: "edge", Node: "rack", Existing: true}
)

func accessTo(server *apiserver.Server) snojoin.Access {
	return snojoin.Access{Kubeconfig: server.Kubeconfig, DrainTimeout: time.Minute}
}

// joinedState is what the component "edge" leaves with one VM and one existing host.
func joinedState(server *apiserver.Server) hookrun.Steps {
	return hookrun.Steps{"edge/access": accessTo(server), "edge/virtual/node": claimOfVM, "edge/rack/node": claimOfHost}
}

func deleteVM(engine hookrun.Engine) error {
	snojoin.WatchOf(engine.Run)
	engine.Parent = snojoin.Type
	return engine.Delete(vspheresdk.VirtualMachineType, "edge/virtual/vm", nil)
}

func deleteClaim(engine hookrun.Engine, claim snojoin.Claim) error {
	snojoin.WatchOf(engine.Run)
	engine.Parent = snojoin.Type
	return engine.DeleteStep(claim.Join+"/"+claim.Node+"/node", claim)
}

func TestAVMIsDrainedAndItsNodeGoesAfterIt(t *testing.T) {
	for _, command := range []string{"up", "destroy"} {
		t.Run(command, func(t *testing.T) {
			server := apiserver.Use(t)
			node, pod := server.Node("virtual"), server.Pod("shop/web", "virtual")
			hookrun.Update(t, joinedState(server), func(engine hookrun.Engine) {
				if command == "destroy" {
					require.NoError(t, engine.BeginDestroy())
				}
				require.NoError(t, deleteVM(engine))
				assert.False(t, pod.Exists())
				assert.True(t, node.Exists(), "its kubelet still runs, and would register again")

				require.NoError(t, deleteClaim(engine, claimOfVM))
				assert.False(t, node.Exists())
				assert.Empty(t, engine.Warnings())
			})
		})
	}
}

func TestAnExistingHostLeavesWithItsClaim(t *testing.T) {
	server := apiserver.Use(t)
	node, pod := server.Node("rack"), server.Pod("shop/web", "rack")
	hookrun.Update(t, joinedState(server), func(engine hookrun.Engine) {
		// The second time there is no node, as for a host that never booted.
		for range 2 {
			require.NoError(t, deleteClaim(engine, claimOfHost))
		}
		require.Len(t, engine.Warnings(), 1)
		assert.Contains(t, engine.Warnings()[0], "rack has left the cluster; shut the host down")
	})
	assert.False(t, pod.Exists())
	assert.False(t, node.Exists())
}

func TestAPreviewRemovesNoWorker(t *testing.T) {
	server := apiserver.Use(t)
	server.Node("virtual")
	server.Node("rack")
	server.Pod("shop/web", "virtual")
	server.Pod("shop/cache", "rack")
	hookrun.Preview(t, joinedState(server.ReadOnly()), func(engine hookrun.Engine) {
		require.NoError(t, deleteVM(engine))
		require.NoError(t, deleteClaim(engine, claimOfVM))
		require.NoError(t, deleteClaim(engine, claimOfHost))
		require.Len(t, engine.Warnings(), 2)
		assert.Contains(t, engine.Warnings()[0], "pod shop/web has no controller")
		assert.Contains(t, engine.Warnings()[1], "pod shop/cache has no controller")
	})
}

func TestAFailedRemovalKeepsTheClustersOtherWorkers(t *testing.T) {
	server := apiserver.Use(t)
	server.Node("virtual")
	server.Node("rack")
	pod, flaky := server.Pod("shop/web", "rack"), server.Failing(http.StatusForbidden, "/nodes/virtual")
	state := joinedState(flaky)
	state["twin/access"], state["far/access"] = accessTo(flaky), accessTo(server)
	hookrun.Update(t, state, func(engine hookrun.Engine) {
		require.Error(t, deleteVM(engine))
		for _, join := range []string{"edge", "twin"} {
			require.ErrorContains(t, deleteClaim(engine, snojoin.Claim{Join: join, Node: "rack", Existing: true}), "not tried", join)
		}
		assert.True(t, pod.Exists())

		// Another address is another cluster.
		require.NoError(t, deleteClaim(engine, snojoin.Claim{Join: "far", Node: "rack", Existing: true}))
		assert.False(t, pod.Exists())
	})
}

func TestADeclaredKubeconfigWinsOverTheStoredOne(t *testing.T) {
	server := apiserver.Use(t)
	node := server.Node("virtual")
	hookrun.Update(t, joinedState(server.Failing(http.StatusUnauthorized, "")), func(engine hookrun.Engine) {
		snojoin.WatchOf(engine.Run).Use("edge", pulumi.String(plain.JSON(accessTo(server))).ToStringOutput())
		require.NoError(t, deleteClaim(engine, claimOfVM))
	})
	assert.False(t, node.Exists())
}

func TestAControlPlaneNodeIsNeverDeleted(t *testing.T) {
	server := apiserver.Use(t)
	node := server.Node("virtual", `metadata: {labels: {node-role.kubernetes.io/control-plane: ""}}`)
	hookrun.Update(t, joinedState(server), func(engine hookrun.Engine) {
		require.ErrorContains(t, deleteClaim(engine, claimOfVM), "virtual is a control-plane node")
	})
	assert.True(t, node.Exists())
}

func TestWithNoKubeconfigAnUpdateFailsAndAPreviewWarns(t *testing.T) {
	const missing = "the state has no kubeconfig for edge"
	hookrun.Update(t, nil, func(engine hookrun.Engine) { require.EqualError(t, deleteClaim(engine, claimOfVM), missing) })
	hookrun.Preview(t, nil, func(engine hookrun.Engine) {
		require.NoError(t, deleteClaim(engine, claimOfVM))
		assert.Equal(t, []string{"could not check the disruption budgets on edge: " + missing}, engine.Warnings())
	})
}

func TestWhatIsNoWorkerIsIgnored(t *testing.T) {
	hookrun.Update(t, nil, func(engine hookrun.Engine) {
		snojoin.WatchOf(engine.Run)
		assert.NoError(t, engine.Delete(vspheresdk.VirtualMachineType, "dc/web/vm", nil))
		assert.NoError(t, engine.DeleteStep("dc/web/node", map[string]string{"node": "web"}))
	})
}

func TestAWorkerWhoseClaimCannotBeReadStays(t *testing.T) {
	hookrun.Update(t, nil, func(engine hookrun.Engine) {
		assert.ErrorContains(t, deleteVM(engine), "the state does not say which node is its own")
		engine.Parent = snojoin.Type
		assert.ErrorContains(t, engine.DeleteStep("edge/rack/node", "no claim"), "cannot be read")
		assert.ErrorContains(t, engine.DeleteStep("edge/rack/node", struct{}{}), "the state does not say which node is its own")
	})
}

func TestOnlyTheWorkersOwnNodeIsDrainedAndDeleted(t *testing.T) {
	const admittedByShoal = `metadata: {annotations: {shoal/marks: "{}"}}`
	for name, c := range map[string]struct {
		address, layer string
		joined, own    bool
	}{
		"at its address":                   {"192.0.2.22", "{}", false, true},
		"let in at an earlier address":     {"192.0.2.99", admittedByShoal, true, true},
		"another machine took the name":    {"192.0.2.99", "{}", true, false},
		"another stack's, while it pended": {"192.0.2.99", admittedByShoal, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			server := apiserver.Use(t)
			node := server.Node("rack", "status: {addresses: [{type: InternalIP, address: "+c.address+"}]}", c.layer)
			pod, claim, state := server.Pod("shop/web", "rack"), claimOfHost, joinedState(server)
			claim.Address = netip.MustParseAddr("192.0.2.22")
			if c.joined {
				state["edge/rack/joined"] = snojoin.HostState(true)
			}
			hookrun.Update(t, state, func(engine hookrun.Engine) {
				require.NoError(t, deleteClaim(engine, claim))
				require.Len(t, engine.Warnings(), 1)
				assert.Equal(t, !c.own, strings.Contains(engine.Warnings()[0], "stays as it is"))
			})
			assert.Equal(t, !c.own, node.Exists())
			assert.Equal(t, !c.own, pod.Exists())
			assert.Empty(t, server.Cordoned())
		})
	}
}
