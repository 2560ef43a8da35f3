package vcenter

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/vim25/types"
)

func TestTwoClustersShareATemplate(t *testing.T) {
	ctx := t.Context()
	server, err := Start(ctx, t.TempDir(), func(context.Context, VM) {})
	require.NoError(t, err)
	t.Cleanup(server.Close)
	for _, name := range []string{"first", "second", "second"} {
		require.NoError(t, server.Seed(ctx, Existing{Datacenter: "Main", Cluster: name, Datastore: name, Network: "lan", Template: "rhcos"}))
	}
	finder := find.NewFinder(server.Client)
	template, err := finder.VirtualMachine(ctx, "/Main/vm/rhcos")
	require.NoError(t, err)
	folder, err := finder.Folder(ctx, "/Main/vm")
	require.NoError(t, err)
	pool, err := finder.ResourcePool(ctx, "/Main/host/second/Resources")
	require.NoError(t, err)
	datastore, err := finder.Datastore(ctx, "/Main/datastore/second")
	require.NoError(t, err)
	location := types.VirtualMachineRelocateSpec{Pool: new(pool.Reference()), Datastore: new(datastore.Reference())}
	require.NoError(t, Wait(ctx)(template.Clone(ctx, folder, "node", types.VirtualMachineCloneSpec{Location: location})))
}
