package gcp_test

import (
	"fmt"

	"github.com/pulumi/pulumi-gcp/sdk/v7/go/gcp/compute"
	"github.com/pulumi/pulumi-gcp/sdk/v7/go/gcp/storage"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/gcp"
	"github.com/shoal-iac/shoal/components/gcp/gcpspec"
	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/testutil/mockrun"
)

// Each example builds on those above it, through these functions.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newProject(ctx *pulumi.Context) *gcp.Project {
	return must(gcp.NewProject(ctx, "central", gcp.ProjectArgs{Spec: gcpspec.Project{ID: "my-project", Region: "us-central1"}}))
}

func newVpc(ctx *pulumi.Context, project *gcp.Project) *gcp.Vpc {
	return must(gcp.NewVpc(ctx, "central", gcp.VpcArgs{Project: project, Zones: []string{"us-central1-a", "us-central1-b"}}))
}

func newControlPlane(ctx *pulumi.Context, vpc *gcp.Vpc) *gcp.ControlPlane {
	spec := gcpspec.ControlPlane{API: gcpspec.API{PublicCIDRs: []string{"203.0.113.0/24"}}}
	return must(gcp.NewControlPlane(ctx, "central", gcp.ControlPlaneArgs{Vpc: vpc, KubernetesVersion: "1.35", Spec: spec}))
}

func ExampleNewProject() {
	mockrun.Preview(func(ctx *pulumi.Context) error {
		_, err := gcp.NewProject(ctx, "central", gcp.ProjectArgs{
			Spec: gcpspec.Project{ID: "my-project", Region: "us-central1"}, Tags: map[string]string{"team": "payments"},
		})
		return err
	}).Print("pulumi:providers:gcp", "project", "region")
	// Output:
	// central/provider my-project us-central1
}

func ExampleNewVpc() {
	mockrun.Preview(func(ctx *pulumi.Context) error {
		_, err := gcp.NewVpc(ctx, "central", gcp.VpcArgs{
			Project: newProject(ctx), Zones: []string{"us-central1-a", "us-central1-b"}, Spec: gcpspec.Vpc{CIDR: "10.20.0.0/16"},
		})
		return err
	}).Print("gcp:compute/subnetwork:Subnetwork", "ipCidrRange", "secondaryIpRanges[0].rangeName", "secondaryIpRanges[0].ipCidrRange")
	// Output:
	// central/subnet 10.20.0.0/20 pods 10.20.128.0/17
}

// The network may come from resources of your own.
func ExampleNewVpc_existing() {
	mockrun.Preview(func(ctx *pulumi.Context) error {
		project := newProject(ctx)
		own := pulumi.Provider(project.Provider)
		network := must(compute.NewNetwork(ctx, "network", &compute.NetworkArgs{AutoCreateSubnetworks: pulumi.Bool(false)}, own))
		subnet := must(compute.NewSubnetwork(ctx, "nodes", &compute.SubnetworkArgs{
			Network: network.ID(), IpCidrRange: pulumi.String("10.8.0.0/20"),
			SecondaryIpRanges: compute.SubnetworkSecondaryIpRangeArray{
				compute.SubnetworkSecondaryIpRangeArgs{RangeName: pulumi.String("pods"), IpCidrRange: pulumi.String("10.9.0.0/16")},
				compute.SubnetworkSecondaryIpRangeArgs{RangeName: pulumi.String("services"), IpCidrRange: pulumi.String("10.10.0.0/20")},
			},
		}, own))

		vpc, err := gcp.NewVpc(ctx, "central", gcp.VpcArgs{Project: project, Zones: []string{"us-central1-a"}, Existing: &gcp.ExistingVpc{
			Network: network.ID(), Subnet: subnet.ID(), CIDR: subnet.IpCidrRange,
			PodRange: "pods", ServiceRange: "services", ControlPlaneCIDR: "172.16.0.0/28",
		}})
		if err == nil {
			newControlPlane(ctx, vpc)
		}
		return err
	}).Print("gcp:container/cluster:Cluster", "name", "network", "subnetwork", "ipAllocationPolicy.clusterSecondaryRangeName")
	// Output:
	// central/cluster shop-dev-central-3af6d203 id:network id:nodes pods
}

func ExampleNewControlPlane() {
	mockrun.Preview(func(ctx *pulumi.Context) error {
		_, err := gcp.NewControlPlane(ctx, "central", gcp.ControlPlaneArgs{
			Vpc: newVpc(ctx, newProject(ctx)), KubernetesVersion: "1.35", Protect: true,
			Spec: gcpspec.ControlPlane{API: gcpspec.API{PublicCIDRs: []string{"203.0.113.0/24"}}, ReleaseChannel: "stable"},
		})
		return err
	}).Print("gcp:container/cluster:Cluster", "minMasterVersion", "releaseChannel.channel")
	// Output:
	// central/cluster 1.35 STABLE
}

func ExampleNewNodePool() {
	mockrun.Preview(func(ctx *pulumi.Context) error {
		pool, err := gcp.NewNodePool(ctx, "central.jobs", gcp.NodePoolArgs{
			ControlPlane: newControlPlane(ctx, newVpc(ctx, newProject(ctx))), Name: "jobs",
			Spec: gcpspec.Pool{Pool: nodespec.Pool{Machine: nodespec.Machine{InstanceType: "t2a-standard-4"}, Size: new(4)}},
		})
		if err == nil {
			fmt.Println(pool.NodeSelector, pool.Taints)
		}
		return err
	}).Print("gcp:container/nodePool:NodePool", "nodeLocations", "initialNodeCount")
	// Output:
	// map[shoal/pool:jobs] [{kubernetes.io/arch arm64 NoSchedule}]
	// central.jobs/group-1af70198 ["us-central1-a","us-central1-b"] 2
}

func ExampleNewStorageClass() {
	mockrun.Preview(func(ctx *pulumi.Context) error {
		_, err := gcp.NewStorageClass(ctx, "fast", gcp.StorageClassArgs{
			ControlPlane: newControlPlane(ctx, newVpc(ctx, newProject(ctx))), Name: "fast",
			EncryptionKey: pulumi.String("projects/my-project/locations/global/keyRings/data/cryptoKeys/volumes"),
		})
		return err
	}).Print("kubernetes:storage.k8s.io/v1:StorageClass", "parameters.type", "parameters.disk-encryption-kms-key")
	// Output:
	// fast/class pd-ssd projects/my-project/locations/global/keyRings/data/cryptoKeys/volumes
}

func ExampleNewBackupStore() {
	mockrun.Preview(func(ctx *pulumi.Context) error {
		project := newProject(ctx)
		// Without a Bucket, the store makes one. Its ObjectStore is then the Store of a TidbCluster.
		bucket := must(storage.NewBucket(ctx, "ours", &storage.BucketArgs{
			Name: pulumi.String("shop-backups"), Location: pulumi.String("US"), UniformBucketLevelAccess: pulumi.Bool(true),
		}, pulumi.Provider(project.Provider)))
		_, err := gcp.NewBackupStore(ctx, "central.orders", gcp.BackupStoreArgs{
			ControlPlane: newControlPlane(ctx, newVpc(ctx, project)),
			Namespace:    tidb.Namespace("orders"), ServiceAccounts: tidb.StoreAccounts(),
			Bucket: bucket.Name, Prefix: "orders",
		})
		return err
	}).Print("gcp:storage/bucketIAMMember:BucketIAMMember", "bucket", "role")
	// Output:
	// central.orders/folder-2765fa7c shop-backups roles/storage.objectAdmin
	// central.orders/list-055539df shop-backups roles/storage.legacyBucketReader
}

func ExampleNewDNSName() {
	mockrun.Preview(func(ctx *pulumi.Context) error {
		_, err := gcp.NewDNSName(ctx, "central.orders", gcp.DNSNameArgs{
			Project: newProject(ctx), Name: "orders.db.example.com", Zone: pulumi.String("db-example-com"),
			Address: pulumi.String("10.0.0.9"), // Usually a TidbCluster's Host.
		})
		return err
	}).Print("gcp:dns/recordSet:RecordSet", "name", "type", "rrdatas")
	// Output:
	// central.orders/record orders.db.example.com. A ["10.0.0.9"]
}

func ExampleProvision() {
	mockrun.Preview(func(ctx *pulumi.Context) error {
		plane := newControlPlane(ctx, newVpc(ctx, newProject(ctx)))
		system := must(gcp.NewNodePool(ctx, "central.system", gcp.NodePoolArgs{
			ControlPlane: plane, Name: "system",
			Spec: gcpspec.Pool{Pool: nodespec.Pool{Machine: nodespec.Machine{InstanceType: "e2-standard-4"}, Size: new(4)}},
		}))
		operator := must(tidb.NewOperator(ctx, "central", tidb.OperatorArgs{Provider: plane.Provider, Kubeconfig: plane.Kubeconfig},
			pulumi.DependsOn([]pulumi.Resource{system})))

		// PD shares a pool. TiKV and TiDB get nodes of their own.
		spec := tidbspec.Cluster{Version: "v8.5.7"}
		spec.PD.Pool = "system"
		args, provided, err := gcp.Provision(ctx, gcp.ProvisionArgs{
			ControlPlane: plane, Operator: operator, Pools: []*gcp.NodePool{system}, Name: "orders", Spec: spec,
		})
		if err != nil {
			return err
		}
		_, err = tidb.NewTidbCluster(ctx, "central.orders", args, provided)
		return err
	}).Print("shoal:gcp:NodePool")
	// Output:
	// central.orders.tidb
	// central.orders.tikv
	// central.system
}
