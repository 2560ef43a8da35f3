package tidb_test

import (
	"fmt"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/tidb"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/testutil/mockrun"
)

// kubeconfig would come from a ControlPlane, or from a secret in the configuration.
var kubeconfig = pulumi.String("apiVersion: v1\nkind: Config")

func newOperator(ctx *pulumi.Context) (*tidb.Operator, error) {
	provider, err := kubernetes.NewProvider(ctx, "cluster", &kubernetes.ProviderArgs{Kubeconfig: kubeconfig})
	if err != nil {
		return nil, err
	}
	return tidb.NewOperator(ctx, "cluster", tidb.OperatorArgs{Provider: provider, Kubeconfig: kubeconfig})
}

func ExampleNewOperator() {
	mockrun.Preview(func(ctx *pulumi.Context) error {
		provider, err := kubernetes.NewProvider(ctx, "cluster", &kubernetes.ProviderArgs{Kubeconfig: kubeconfig, ClusterIdentifier: pulumi.String("lab")})
		if err != nil {
			return err
		}
		_, err = tidb.NewOperator(ctx, "cluster", tidb.OperatorArgs{Provider: provider, Kubeconfig: kubeconfig, CertManager: true})
		return err
	}).Print("kubernetes:helm.sh/v3:Release", "namespace")
	// Output:
	// cluster/cert-manager cert-manager
	// cluster/tidb-operator tidb-admin
}

func ExampleNewTidbCluster() {
	mockrun.Preview(func(ctx *pulumi.Context) error {
		operator, err := newOperator(ctx)
		if err != nil {
			return err
		}
		data := tidbspec.Placement{NodeSelector: map[string]string{"role": "data"}, StorageClass: "fast"}
		database, err := tidb.NewTidbCluster(ctx, "orders", tidb.TidbClusterArgs{
			Operator: operator, Name: "orders",
			Spec:       tidbspec.Cluster{Version: "v8.5.7", AllowedCIDRs: []string{"10.0.0.0/8"}, TiKV: tidbspec.Component{Replicas: new(5)}},
			Placements: map[tidbspec.Role]tidbspec.Placement{tidbspec.PD: data, tidbspec.TiKV: data, tidbspec.TiDB: {}},
		})
		if err == nil {
			fmt.Println(database.InternalHost, database.Port)
		}
		return err
	}).Print("kubernetes:pingcap.com/v1alpha1:TidbCluster", "spec.tikv.replicas", "spec.tikv.storageClassName", "spec.tikv.nodeSelector")
	// Output:
	// orders-sql.tidb-orders.svc 4000
	// orders/cluster 5 fast {"role":"data"}
}
