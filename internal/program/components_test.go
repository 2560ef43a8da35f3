package program

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/components/aws"
	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
)

// These tests are here, and not beside the components, because each test binary that links the
// AWS SDK takes half a minute to link.

// own is a user's program, as far as the operator.
type own struct {
	*pulumi.Context
	account  *aws.Account
	vpc      *aws.Vpc
	plane    *aws.ControlPlane
	operator *tidb.Operator
}

func ownProgram(rest func(own) error) (snapshot, error) {
	return preview("own", nil, func(ctx *pulumi.Context) (err error) {
		o := own{Context: ctx}
		if o.account, err = aws.NewAccount(ctx, "good", aws.AccountArgs{Spec: awsspec.Account{Region: "us-west-2"}}); err != nil {
			return err
		}
		if o.vpc, err = aws.NewVpc(ctx, "good", aws.VpcArgs{Account: o.account, Zones: []string{"us-west-2a", "us-west-2b"}}); err != nil {
			return err
		}
		spec := awsspec.ControlPlane{API: awsspec.API{PrivateCIDRs: []string{"10.0.0.0/8"}}}
		if o.plane, err = aws.NewControlPlane(ctx, "good", aws.ControlPlaneArgs{Vpc: o.vpc, KubernetesVersion: "1.35", Spec: spec}); err != nil {
			return err
		}
		if o.operator, err = tidb.NewOperator(ctx, "good", tidb.OperatorArgs{Provider: o.plane.Provider, Kubeconfig: o.plane.Kubeconfig}); err != nil {
			return err
		}
		return rest(o)
	})
}

func failure[T any](_ T, err error) error { return err }

func (o own) database(name string, edit func(*tidb.TidbClusterArgs)) error {
	args := tidb.TidbClusterArgs{
		Operator: o.operator, Name: "orders", Spec: tidbspec.Cluster{Version: "v8.5.7", AllowedCIDRs: []string{"10.0.0.0/8"}},
		Placements: map[tidbspec.Role]tidbspec.Placement{tidbspec.PD: {StorageClass: "gp3"}, tidbspec.TiKV: {StorageClass: "gp3"}, tidbspec.TiDB: {}},
	}
	edit(&args)
	return failure(tidb.NewTidbCluster(o.Context, name, args))
}

func TestOwnProgramNeedsNoStackFile(t *testing.T) {
	resources, err := ownProgram(func(o own) error { return o.database("good", func(*tidb.TidbClusterArgs) {}) })
	require.NoError(t, err)
	require.Contains(t, resources, resourceID{"kubernetes:pingcap.com/v1alpha1:TidbCluster", "good/cluster"})
}

func TestComponentsRejectBadArguments(t *testing.T) {
	type args = tidb.TidbClusterArgs
	const bad = "bad"
	resources, err := ownProgram(func(o own) error {
		ctx := o.Context
		pool := awsspec.Pool{Pool: nodespec.Pool{Size: new(1), Machine: nodespec.Machine{InstanceType: "m7g.large"}}}
		policy := pool
		policy.Kubelet.CPUManagerPolicy = "default"
		for want, err := range map[string]error{
			"region: is missing":             failure(aws.NewAccount(ctx, bad, aws.AccountArgs{})),
			"bad.Account: is missing":        failure(aws.NewVpc(ctx, bad, aws.VpcArgs{})),
			"zones: EKS needs at least two":  failure(aws.NewVpc(ctx, bad, aws.VpcArgs{Account: o.account})),
			"bad.Vpc: is missing":            failure(aws.NewControlPlane(ctx, bad, aws.ControlPlaneArgs{})),
			"api: lets nobody reach":         failure(aws.NewControlPlane(ctx, bad, aws.ControlPlaneArgs{Vpc: o.vpc, KubernetesVersion: "1.35"})),
			"bad.ControlPlane: is missing":   failure(aws.NewNodePool(ctx, bad, aws.NodePoolArgs{})),
			"size: is missing":               failure(aws.NewNodePool(ctx, bad, aws.NodePoolArgs{ControlPlane: o.plane})),
			"never register":                 failure(aws.NewNodePool(ctx, bad, aws.NodePoolArgs{ControlPlane: o.plane, Spec: policy})),
			"cannot be a label's value":      failure(aws.NewNodePool(ctx, bad, aws.NodePoolArgs{ControlPlane: o.plane, Spec: pool, Name: "a b"})),
			"bad.SystemPools: is missing":    failure(aws.NewAddons(ctx, bad, aws.AddonsArgs{ControlPlane: o.plane})),
			"iops: 1 is out of range":        failure(aws.NewStorageClass(ctx, bad, aws.StorageClassArgs{ControlPlane: o.plane, Name: "a", Spec: awsspec.Volume{IOPS: 1}})),
			"needs a Namespace":              failure(aws.NewBackupStore(ctx, bad, aws.BackupStoreArgs{ControlPlane: o.plane})),
			"ZoneID: is missing":             failure(aws.NewDNSName(ctx, bad, aws.DNSNameArgs{Account: o.account})),
			"needs a Provider":               failure(tidb.NewOperator(ctx, bad, tidb.OperatorArgs{})),
			"Operator: is missing":           o.database(bad, func(a *args) { *a = args{} }),
			"pass Spec.Portable()":           o.database(bad, func(a *args) { a.Spec.PD.Pool = "data" }),
			"Placements.tiflash: is missing": o.database(bad, func(a *args) { a.Spec.TiFlash = &tidbspec.Component{} }),
			"would admit everyone":           o.database(bad, func(a *args) { a.Spec.AllowedCIDRs = nil }),
			"Store: is needed":               o.database(bad, func(a *args) { a.Spec.Backup = &tidbspec.Backup{} }),
			"resources.cpu: ":                o.database(bad, func(a *args) { a.Spec.TiKV.Resources.CPU = "lots" }),
		} {
			assert.ErrorContains(t, err, want)
		}
		return nil
	})
	require.NoError(t, err)
	for id := range resources {
		assert.NotContains(t, id.name, bad)
	}
}
