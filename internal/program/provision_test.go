package program

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/shoal-iac/shoal/components"
	"github.com/shoal-iac/shoal/components/aws"
	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/components/gcp"
	"github.com/shoal-iac/shoal/components/gcp/gcpspec"
	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/stackfile"
)

func made[T any](value T, err error) T {
	must(err)
	return value
}

// handmade is a site as a team writes it in Go: with what its stack file says, and no defaults.
type handmade struct {
	*pulumi.Context
	stackfile.Site
	name string
}

func (h handmade) onEKS() {
	account := made(aws.NewAccount(h.Context, h.name, aws.AccountArgs{Spec: h.EKS.Account}))
	vpc := made(aws.NewVpc(h.Context, h.name, aws.VpcArgs{Account: account, Zones: h.EKS.Zones, Spec: h.EKS.Vpc}))
	plane := made(aws.NewControlPlane(h.Context, h.name, aws.ControlPlaneArgs{Vpc: vpc, KubernetesVersion: h.KubernetesVersion, Spec: h.EKS.ControlPlane}))
	var pools []*aws.NodePool
	for name, pool := range h.NodePools {
		pools = append(pools, made(aws.NewNodePool(h.Context, h.name+"."+name, aws.NodePoolArgs{ControlPlane: plane, Name: name, Spec: awsspec.Pool{Pool: pool}})))
	}
	addons := made(aws.NewAddons(h.Context, h.name, aws.AddonsArgs{
		ControlPlane: plane, SystemPools: pools, LocalDisks: true, VolumeKeys: pulumi.StringArray{pulumi.String(h.TidbClusters["orders"].PD.Storage.EncryptionKey)},
	}))
	h.addDatabases(tidb.OperatorArgs{Provider: plane.Provider, Kubeconfig: plane.Kubeconfig},
		func(operator *tidb.Operator, name string, spec tidbspec.Cluster) (tidb.TidbClusterArgs, pulumi.ResourceOption, error) {
			return aws.Provision(h.Context, aws.ProvisionArgs{Addons: addons, Operator: operator, Pools: pools, Name: name, Spec: spec})
		},
		func(name string, dns tidbspec.DNS, host pulumi.StringInput) {
			made(aws.NewDNSName(h.Context, name, aws.DNSNameArgs{Account: account, Name: dns.Name, ZoneID: pulumi.String(dns.ZoneID), Target: host}))
		})
}

func (h handmade) onGKE() {
	project := made(gcp.NewProject(h.Context, h.name, gcp.ProjectArgs{Spec: h.GKE.Project}))
	vpc := made(gcp.NewVpc(h.Context, h.name, gcp.VpcArgs{Project: project, Zones: h.GKE.Zones, Spec: h.GKE.Vpc}))
	plane := made(gcp.NewControlPlane(h.Context, h.name, gcp.ControlPlaneArgs{Vpc: vpc, KubernetesVersion: h.KubernetesVersion, Spec: h.GKE.ControlPlane}))
	var pools []*gcp.NodePool
	for name, pool := range h.NodePools {
		pools = append(pools, made(gcp.NewNodePool(h.Context, h.name+"."+name, gcp.NodePoolArgs{ControlPlane: plane, Name: name, Spec: gcpspec.Pool{Pool: pool}})))
	}
	h.addDatabases(tidb.OperatorArgs{Provider: plane.Provider, Kubeconfig: plane.Kubeconfig},
		func(operator *tidb.Operator, name string, spec tidbspec.Cluster) (tidb.TidbClusterArgs, pulumi.ResourceOption, error) {
			return gcp.Provision(h.Context, gcp.ProvisionArgs{ControlPlane: plane, Operator: operator, Pools: pools, Name: name, Spec: spec})
		},
		func(name string, dns tidbspec.DNS, host pulumi.StringInput) {
			made(gcp.NewDNSName(h.Context, name, gcp.DNSNameArgs{Project: project, Name: dns.Name, Zone: pulumi.String(dns.ZoneID), Address: host}))
		})
}

func (h handmade) addDatabases(
	args tidb.OperatorArgs,
	provision func(*tidb.Operator, string, tidbspec.Cluster) (tidb.TidbClusterArgs, pulumi.ResourceOption, error),
	addName func(string, tidbspec.DNS, pulumi.StringInput),
) {
	args.CertManager = true
	operator := made(tidb.NewOperator(h.Context, h.name, args))
	for name, spec := range h.TidbClusters {
		dns := spec.DNS
		if dns != nil {
			spec.DNS, spec.TLS.ExtraNames = nil, []string{dns.Name}
		}
		args, provided, err := provision(operator, name, spec)
		must(err)
		database := made(tidb.NewTidbCluster(h.Context, h.name+"."+name, args, provided))
		if dns != nil {
			addName(h.name+"."+name, *dns, database.Host)
		}
	}
}

func TestAHandComposedProgramDeclaresWhatTheStackFileDid(t *testing.T) {
	content := made(os.ReadFile(filepath.Join("testdata", "handmade.yaml")))
	var file struct {
		Config struct {
			Sites map[string]stackfile.Site `json:"shoal:sites"`
		} `json:"config"`
	}
	require.NoError(t, yaml.UnmarshalStrict(content, &file))
	config := made(stackfile.Parse(content))
	deployed := made(deploy(made(deploy(nil, config)), config))

	moved, err := preview("test", deployed, func(ctx *pulumi.Context) error {
		must(components.RegisterHooks(ctx))
		handmade{ctx, file.Config.Sites["west"], "west"}.onEKS()
		handmade{ctx, file.Config.Sites["central"], "central"}.onGKE()
		return nil
	})
	require.NoError(t, err)
	assert.Contains(t, moved, resourceID{"shoal:aws:BackupStore", "west.orders"})
	assert.Contains(t, moved, resourceID{"shoal:gcp:NodePool", "central.orders.tikv"})
	// The components store their specs, where the stack file has its records.
	assert.Empty(t, slices.DeleteFunc(moved.changedSince(deployed), func(id string) bool { return strings.HasPrefix(id, "pulumi:index:Stash spec:") }))
}

func TestProvisionRefusesWhatCouldNotRun(t *testing.T) {
	const key = "arn:aws:kms:us-west-2:123456789012:key/other"
	resources, err := ownProgram(func(o own) error {
		small := made(aws.NewNodePool(o.Context, "small", aws.NodePoolArgs{
			ControlPlane: o.plane, Spec: awsspec.Pool{Pool: nodespec.Pool{Size: new(3), Machine: nodespec.Machine{InstanceType: "m7g.large"}}},
		}))
		addons := made(aws.NewAddons(o.Context, "good", aws.AddonsArgs{ControlPlane: o.plane, SystemPools: []*aws.NodePool{small}}))
		type args = aws.ProvisionArgs
		for want, edit := range map[string]func(*args){
			"bad.Addons: is missing":                       func(a *args) { a.Addons = nil },
			"Pools: must be pools of good":                 func(a *args) { a.Pools = slices.Repeat(a.Pools, 2) },
			`Spec.tidb.pool: "large" is not one of`:        func(a *args) { a.Spec.TiDB.Pool = "large" },
			"Spec.pd.pool: a node of \"small\" can come":   func(a *args) { a.Spec.PD.Pool = "small" },
			"a node of Pools.small has room for":           func(a *args) { a.Spec.TiDB.Pool, a.Spec.TiDB.Resources.CPU = "small", "8" },
			"Spec.tidb.nodes.instanceType: ":               func(a *args) { a.Spec.TiDB.Nodes = &nodespec.Machine{InstanceType: "huge"} },
			"Spec.tikv.storage.local: needs a provisioner": func(a *args) { a.Spec.TiKV.Storage.Local = true },
			"add it to the VolumeKeys":                     func(a *args) { a.Spec.TiKV.Storage.EncryptionKey = key },
			"Spec.dns: needs the database's address":       func(a *args) { a.Spec.DNS = &tidbspec.DNS{} },
		} {
			asked := args{Addons: addons, Operator: o.operator, Pools: []*aws.NodePool{small}, Name: "bad", Spec: tidbspec.Cluster{Version: "v8.5.7"}}
			edit(&asked)
			_, _, err := aws.Provision(o.Context, asked)
			assert.ErrorContains(t, err, want)
		}
		return nil
	})
	require.NoError(t, err)
	for id := range resources {
		assert.NotContains(t, id.name, "bad")
	}
}

func TestOutputsAreCheckedWhenTheyResolve(t *testing.T) {
	for key, want := range map[string]string{"": "turned out empty", "arn:aws:kms:eu-west-1:123456789012:key/far": "use a key in the site's region"} {
		resources, err := ownProgram(func(o own) error {
			return failure(aws.NewStorageClass(o.Context, "keyed", aws.StorageClassArgs{ControlPlane: o.plane, Name: "a", EncryptionKey: pulumi.String(key).ToStringOutput()}))
		})
		assert.ErrorContains(t, err, want)
		assert.NotContains(t, resources, resourceID{"kubernetes:storage.k8s.io/v1:StorageClass", "keyed/class"})
	}
}

func TestAClusterKeepsTheSubnetsOfAnExistingVpcThatItWasCreatedIn(t *testing.T) {
	cluster := resourceID{"aws:eks/cluster:Cluster", "own/cluster"}
	run := func(old snapshot, zones, subnets string) (snapshot, error) {
		args := aws.VpcArgs{Existing: &aws.ExistingVpc{ID: pulumi.String("vpc-00000001"), CIDR: pulumi.String("10.8.0.0/16"), Subnets: map[string]pulumi.StringInput{}}}
		for _, letter := range zones {
			args.Zones = append(args.Zones, "us-west-2"+string(letter))
		}
		for _, letter := range subnets {
			args.Existing.Subnets["us-west-2"+string(letter)] = pulumi.String("subnet-" + string(letter))
		}
		return preview("own", old, func(ctx *pulumi.Context) error {
			args.Account = made(aws.NewAccount(ctx, "own", aws.AccountArgs{Spec: awsspec.Account{Region: "us-west-2"}}))
			vpc, err := aws.NewVpc(ctx, "own", args)
			if err != nil {
				return err
			}
			spec := awsspec.ControlPlane{API: awsspec.API{PrivateCIDRs: []string{"10.0.0.0/8"}}}
			return failure(aws.NewControlPlane(ctx, "own", aws.ControlPlaneArgs{Vpc: vpc, KubernetesVersion: "1.35", Spec: spec}))
		})
	}
	deployed := made(run(nil, "ab", "ab"))
	// The mocks keep neither a component's outputs nor the cluster's VPC.
	deployed[resourceID{"shoal:aws:Vpc", "own"}].outputs["id"] = resource.NewProperty("vpc-00000001")
	deployed[cluster].outputs["vpcConfig"].ObjectValue()["vpcId"] = resource.NewProperty("vpc-00000001")

	assert.Equal(t, deployed[cluster].declared, made(run(deployed, "bc", "abc"))[cluster].declared)
	assert.ErrorContains(t, failure(run(deployed, "bc", "bc")), "Existing.Subnets.us-west-2a: is missing, and a cluster cannot leave")
	assert.ErrorContains(t, failure(run(deployed, "ab", "abc")), "Existing.Subnets.us-west-2c: is not one of the Zones")
	assert.ErrorContains(t, failure(run(nil, "ab", "a")), "Existing.Subnets.us-west-2b: is missing")
}
