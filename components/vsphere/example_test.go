package vsphere_test

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/components/vsphere"
	"github.com/shoal-iac/shoal/components/vsphere/vspherespec"
	"github.com/shoal-iac/shoal/internal/testutil/mockrun"
)

// Each example builds on those above it, through these functions.

func newEnvironment(ctx *pulumi.Context) (*vsphere.Environment, error) {
	return vsphere.NewEnvironment(ctx, "dc1", vsphere.EnvironmentArgs{
		Password: pulumi.String("read this from a secret"),
		Spec: vspherespec.Environment{Folder: "Workloads", Placement: vspherespec.Placement{
			VCenter:    vspherespec.VCenter{Server: "vcenter.example.com", User: "shoal@vsphere.local"},
			Datacenter: "Main", Cluster: "Compute", Datastore: "vsan", Network: "lan", Template: "flatcar-kube-v1.34.3",
		}},
	})
}

func newControlPlane(ctx *pulumi.Context) (*vsphere.ControlPlane, error) {
	environment, err := newEnvironment(ctx)
	if err != nil {
		return nil, err
	}
	return vsphere.NewControlPlane(ctx, "dc1", vsphere.ControlPlaneArgs{
		Environment: environment, KubernetesVersion: "1.34",
		Spec: vspherespec.Kubernetes{Endpoint: vspherespec.Endpoint{VIP: "192.0.2.10"}, StoragePolicy: "Gold"},
	})
}

func ExampleNewEnvironment() {
	mockrun.Preview(func(ctx *pulumi.Context) error {
		_, err := newEnvironment(ctx)
		return err
	}).Print("vsphere:index/resourcePool:ResourcePool", "cpuLimit", "memoryLimit")
	// Output:
	// dc1/pool 128000 262144
}

func ExampleNewControlPlane() {
	mockrun.Preview(func(ctx *pulumi.Context) error {
		_, err := newControlPlane(ctx)
		return err
	}).Print("vsphere:index/virtualMachine:VirtualMachine", "numCpus", "memory")
	// Output:
	// dc1/vm-0 4 16384
	// dc1/vm-1 4 16384
	// dc1/vm-2 4 16384
}

func ExampleNewNodePool() {
	mockrun.Preview(func(ctx *pulumi.Context) error {
		plane, err := newControlPlane(ctx)
		if err != nil {
			return err
		}
		_, err = vsphere.NewNodePool(ctx, "workers", vsphere.NodePoolArgs{ControlPlane: plane, Spec: vspherespec.Pool{Pool: nodespec.Pool{Size: new(2)}}})
		return err
	}).Print("vsphere:index/virtualMachine:VirtualMachine", "numCpus", "numCoresPerSocket")
	// Output:
	// dc1/vm-0 4 4
	// dc1/vm-1 4 4
	// dc1/vm-2 4 4
	// workers/vm-0 16 8
	// workers/vm-1 16 8
}

func ExampleNewStorageClass() {
	mockrun.Preview(func(ctx *pulumi.Context) error {
		plane, err := newControlPlane(ctx)
		if err != nil {
			return err
		}
		_, err = vsphere.NewStorageClass(ctx, "fast", vsphere.StorageClassArgs{ControlPlane: plane, Name: "fast"})
		return err
	}).Print("kubernetes:storage.k8s.io/v1:StorageClass", "provisioner", "parameters.storagepolicyname")
	// Output:
	// fast/class csi.vsphere.vmware.com Gold
}

func ExampleProvision() {
	mockrun.Preview(func(ctx *pulumi.Context) error {
		plane, err := newControlPlane(ctx)
		if err != nil {
			return err
		}
		shared, err := vsphere.NewNodePool(ctx, "dc1.shared", vsphere.NodePoolArgs{
			ControlPlane: plane, Name: "shared",
			Spec: vspherespec.Pool{Pool: nodespec.Pool{Size: new(3), Machine: nodespec.Machine{Hardware: nodespec.Hardware{CPUs: 4, Memory: "16Gi"}}}},
		})
		if err != nil {
			return err
		}
		operator, err := tidb.NewOperator(ctx, "dc1", tidb.OperatorArgs{Provider: plane.Provider, Kubeconfig: plane.Kubeconfig},
			pulumi.DependsOn([]pulumi.Resource{shared}))
		if err != nil {
			return err
		}

		// PD and TiDB share a pool. TiKV gets VMs of its own.
		spec := tidbspec.Cluster{Version: "v8.5.7"}
		spec.PD.Pool, spec.TiDB.Pool = "shared", "shared"
		args, provided, err := vsphere.Provision(ctx, vsphere.ProvisionArgs{
			ControlPlane: plane, Operator: operator, Pools: []*vsphere.NodePool{shared}, Name: "orders", Spec: spec,
		})
		if err != nil {
			return err
		}
		_, err = tidb.NewTidbCluster(ctx, "dc1.orders", args, provided)
		return err
	}).Print("shoal:vsphere:NodePool")
	// Output:
	// dc1.orders.tikv
	// dc1.shared
}
