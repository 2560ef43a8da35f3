package vsphere_test

import (
	"errors"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/components/vsphere"
	"github.com/shoal-iac/shoal/components/vsphere/vspherespec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/testutil/mockrun"
	"github.com/shoal-iac/shoal/internal/vsphere/vspheresdk"
)

// own is a user's program, in which every component has the name "main".
type own struct {
	environment vsphere.EnvironmentArgs
	plane       vsphere.ControlPlaneArgs
	pool        vsphere.NodePoolArgs
	// then declares more. It may be nil.
	then func(*pulumi.Context, *vsphere.ControlPlane, *vsphere.NodePool) error
}

func newOwn() *own {
	return &own{
		environment: vsphere.EnvironmentArgs{Password: pulumi.String("sesame"), Spec: vspherespec.Environment{Placement: vspherespec.Placement{
			VCenter:    vspherespec.VCenter{Server: "vcenter.example.com", User: "shoal@vsphere.local"},
			Datacenter: "Main", Cluster: "Compute", Datastore: "vsan", Network: "lan", Template: "kube-v1.34.3",
		}}},
		plane: vsphere.ControlPlaneArgs{KubernetesVersion: "1.34", Spec: vspherespec.Kubernetes{Endpoint: vspherespec.Endpoint{VIP: "127.0.0.9"}}},
		pool: vsphere.NodePoolArgs{Spec: vspherespec.Pool{Pool: nodespec.Pool{
			Size: new(3), Machine: nodespec.Machine{Hardware: nodespec.Hardware{CPUs: 8, Memory: "32Gi"}},
		}}},
	}
}

func (o *own) run(ctx *pulumi.Context) (err error) {
	if o.plane.Environment, err = vsphere.NewEnvironment(ctx, "main", o.environment); err != nil {
		return err
	}
	plane, err := vsphere.NewControlPlane(ctx, "main", o.plane)
	if err != nil {
		return err
	}
	o.pool.ControlPlane = plane
	pool, err := vsphere.NewNodePool(ctx, "main", o.pool)
	if err != nil || o.then == nil {
		return err
	}
	return o.then(ctx, plane, pool)
}

func addDatabase(ctx *pulumi.Context, plane *vsphere.ControlPlane, pool *vsphere.NodePool) error {
	operator, err := tidb.NewOperator(ctx, "main", tidb.OperatorArgs{Provider: plane.Provider, Kubeconfig: plane.Kubeconfig})
	if err != nil {
		return err
	}
	spec := tidbspec.Cluster{Version: "v8.5.7"}
	spec.PD.Pool, spec.TiKV.Pool, spec.TiDB.Pool = "main", "main", "main"
	spec.TiKV.Resources.CPU = "4"
	args, provided, err := vsphere.Provision(ctx, vsphere.ProvisionArgs{ControlPlane: plane, Operator: operator, Pools: []*vsphere.NodePool{pool}, Name: "main", Spec: spec})
	if err == nil {
		_, err = tidb.NewTidbCluster(ctx, "main", args, provided)
	}
	return err
}

func TestComponentsOfOneNameRunUnderPlainMocksAndKeepTheirState(t *testing.T) {
	var mocks mockrun.Echo
	program := newOwn()
	program.then = addDatabase
	require.NoError(t, mocks.Up(program.run))
	first := mocks.Declared
	assert.EqualValues(t, 4, mocks.Find(vspheresdk.VirtualMachineType, "main/vm-0").Inputs["numCpus"].V)
	assert.EqualValues(t, 8, mocks.Find(vspheresdk.VirtualMachineType, "main/pool/vm-0").Inputs["numCpus"].V)

	require.NoError(t, mocks.Up(program.run))
	require.Len(t, mocks.Declared, len(first))
	secrets := 0
	for urn, one := range mocks.Declared {
		if one.Name == "main/secrets" {
			secrets++
			assert.True(t, one.Inputs.DeepEquals(first[urn].Inputs), "%s has new keys", urn)
		}
		assert.Equal(t, first[urn].Inputs["name"], one.Inputs["name"], urn)
	}
	assert.Equal(t, 2, secrets)
}

func TestAPoolCannotShareTheNameOfAnotherCluster(t *testing.T) {
	program := newOwn()
	program.environment.Spec.Limits.Memory = "1Ti"
	program.then = func(ctx *pulumi.Context, _ *vsphere.ControlPlane, _ *vsphere.NodePool) error {
		_, planeErr := vsphere.NewControlPlane(ctx, "other", program.plane)
		_, poolErr := vsphere.NewNodePool(ctx, "other", program.pool)
		return errors.Join(planeErr, poolErr)
	}
	assert.ErrorContains(t, new(mockrun.Echo).Up(program.run), "other: another vSphere control plane or pool has this name")
}

func TestIdentifiersComeFromOtherResourcesAndTheResourcesAreExposed(t *testing.T) {
	late := func(text string) pulumi.StringOutput { return pulumi.String(text).ToStringOutput() }
	program := newOwn()
	program.environment.ParentPoolID, program.environment.DatastoreID, program.environment.NetworkID = late("pool-9"), late("store-9"), late("net-9")
	program.environment.ExtraTags, program.pool.ExtraTags = pulumi.StringMap{"site": late("a")}, pulumi.StringMap{"pool": late("b")}
	program.plane.StoragePolicy, program.plane.Spec.ControlPlane.AntiAffinity = late("Gold"), true
	var exposed []string
	program.then = func(ctx *pulumi.Context, plane *vsphere.ControlPlane, pool *vsphere.NodePool) error {
		class, err := vsphere.NewStorageClass(ctx, "main", vsphere.StorageClassArgs{ControlPlane: plane, Name: "fast"})
		require.NoError(t, err)
		environment := program.plane.Environment
		for _, one := range []pulumi.CustomResource{
			environment.Provider, environment.FolderResource, environment.ResourcePool,
			plane.Machines[2], plane.AntiAffinityRule, plane.Cilium, plane.CloudProvider, pool.Machines[2], class.Object,
		} {
			id, _, err := step.Await[pulumi.ID](t.Context(), one.ID())
			require.NoError(t, err)
			exposed = append(exposed, string(id))
		}
		return nil
	}
	var mocks mockrun.Echo
	require.NoError(t, mocks.Up(program.run))
	assert.Equal(t, []string{
		"main/vcenter_id", "main/folder_id", "main/pool_id", "main/vm-2_id", "main/apart_id", "main/cilium_id", "main/vsphere-cpi_id", "main/pool/vm-2_id", "main/class_id",
	}, exposed)
	worker := mocks.Find(vspheresdk.VirtualMachineType, "main/pool/vm-0").Inputs
	assert.Equal(t, "store-9", step.Text(worker, "datastoreId"))
	assert.Contains(t, plain.JSON(worker["networkInterfaces"].Mappable()), "net-9")
	assert.Contains(t, step.Text(worker, "annotation"), "\npool: b\nsite: a")
	assert.Equal(t, "pool-9", step.Text(mocks.Find(vspheresdk.ResourcePoolType, "main/pool").Inputs, "parentResourcePoolId"))
	assert.Equal(t, "Gold", step.Text(mocks.Find("kubernetes:storage.k8s.io/v1:StorageClass", "main/class").Inputs["parameters"].ObjectValue(), "storagepolicyname"))

	program.pool.ExtraTags = pulumi.StringMap{"pool": late("two\nlines")}
	program.then = nil
	assert.ErrorContains(t, mocks.Up(program.run), "ExtraTags.pool: cannot be a line")
	program.pool.ExtraTags, program.environment.NetworkID = nil, late("")
	assert.ErrorContains(t, mocks.Up(program.run), "NetworkID: is an output that turned out empty")
}

func TestEditsGetTheStackFilesVerdicts(t *testing.T) {
	upgrade := func(minor string) func(*own) {
		return func(o *own) { o.plane.KubernetesVersion, o.environment.Spec.Template = minor, "kube-v"+minor+".1" }
	}
	const stays = "a running cluster cannot move"
	for name, c := range map[string]struct {
		edit    func(*own)
		refusal string
	}{
		"server":     {func(o *own) { o.environment.Spec.VCenter.Server = "other.example.com" }, "vcenter.server: " + stays},
		"datacenter": {func(o *own) { o.environment.Spec.Datacenter = "Other" }, "datacenter: " + stays},
		"cluster":    {func(o *own) { o.environment.Spec.Cluster = "Other" }, "cluster: " + stays},
		"network":    {func(o *own) { o.environment.Spec.Network = "wan" }, "network: " + stays},
		"folder":     {func(o *own) { o.environment.Spec.Folder = "Other" }, "folder: " + stays},
		"pool":       {func(o *own) { o.environment.Spec.ResourcePool = "Other" }, "resourcePool: " + stays},
		"range":      {func(o *own) { o.plane.Spec.PodCIDR = "10.128.0.0/14" }, "podCidr: a cluster cannot change its ranges"},
		"address":    {func(o *own) { o.plane.Spec.Endpoint.VIP = "127.0.0.8" }, "endpoint.vip: the API's address cannot change"},
		"downgrade":  {upgrade("1.33"), "kubernetesVersion: the cluster runs 1.34, and a control plane cannot be downgraded"},
		"skip":       {upgrade("1.36"), `kubernetesVersion: kubeadm upgrades one minor at a time; go to "1.35" first`},
		"eviction":   {func(o *own) { o.pool.Spec.Taints = []nodespec.Taint{{Key: "a", Effect: "NoExecute"}} }, "taints: a new NoExecute taint kills running pods"},
		"upgrade":    {upgrade("1.35"), ""},
		"datastore":  {func(o *own) { o.environment.Spec.Datastore = "nvme" }, ""},
		"size":       {func(o *own) { o.pool.Spec.CPUs, o.pool.Spec.Size = 4, new(2) }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var mocks mockrun.Echo
			program := newOwn()
			require.NoError(t, mocks.Up(program.run))
			c.edit(program)
			if err := mocks.Up(program.run); c.refusal == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, c.refusal)
			}
		})
	}
}

func TestAPoolThatItsDatabaseCouldNotUseIsRefusedBeforeAnyVMIsDeclared(t *testing.T) {
	for refusal, edit := range map[string]func(*vspherespec.Pool){
		"Pools.main.cpus: nodes are replaced before pods are resized": func(p *vspherespec.Pool) { p.CPUs = 2 },
		"Pools.main.taints: this update also replaces the nodes": func(p *vspherespec.Pool) {
			p.CPUs, p.Taints = 16, []nodespec.Taint{{Key: "a", Effect: "NoSchedule"}}
		},
	} {
		var mocks mockrun.Echo
		program := newOwn()
		program.then = addDatabase
		require.NoError(t, mocks.Up(program.run))
		edit(&program.pool.Spec)
		assert.ErrorContains(t, mocks.Up(program.run), refusal)
		assert.Zero(t, mocks.Find(vspheresdk.VirtualMachineType, "main/pool/vm-0").Name)
	}
}

func TestAnOutputCannotMoveARunningCluster(t *testing.T) {
	for refusal, edit := range map[string]func(*own){
		"NetworkID: a running cluster cannot move":    func(o *own) { o.environment.NetworkID = pulumi.String("net-2").ToStringOutput() },
		"ParentPoolID: a running cluster cannot move": func(o *own) { o.environment.ParentPoolID = pulumi.String("pool-2").ToStringOutput() },
	} {
		var mocks mockrun.Echo
		program := newOwn()
		program.environment.NetworkID, program.environment.ParentPoolID = pulumi.String("net-1"), pulumi.String("pool-1")
		require.NoError(t, errors.Join(mocks.Up(program.run), mocks.Up(program.run)))
		edit(program)
		assert.ErrorContains(t, mocks.Up(program.run), refusal)
	}
}

func TestAClusterThatNeverStartedCanMove(t *testing.T) {
	var mocks mockrun.Echo
	program := newOwn()
	require.NoError(t, mocks.Up(program.run))
	for urn, one := range mocks.Declared {
		if one.TypeToken == step.Type && urn.Name() != "main/inventory" && urn.Name() != "main/secrets" {
			mocks.Forget(urn.Name())
		}
	}
	program.environment.Spec.Network, program.plane.Spec.Endpoint.VIP = "wan", "127.0.0.8"
	assert.NoError(t, mocks.Up(program.run))
}

func TestPoolsAreOrderedWithoutDependingOnEachOther(t *testing.T) {
	var mocks mockrun.Echo
	program := newOwn()
	program.pool.Spec.Size = new(1)
	program.then = func(ctx *pulumi.Context, _ *vsphere.ControlPlane, _ *vsphere.NodePool) error {
		_, err := vsphere.NewNodePool(ctx, "later", program.pool)
		return err
	}
	// Only VMs that exist are put in line.
	require.NoError(t, errors.Join(mocks.Up(program.run), mocks.Up(program.run)))
	dependencies := mocks.Find(vspheresdk.VirtualMachineType, "later/vm-0").RegisterRPC.GetDependencies()
	require.NotEmpty(t, dependencies)
	for _, urn := range dependencies {
		assert.NotContains(t, resource.URN(urn).QualifiedType(), "NodePool")
	}
}
