// Existing-cluster runs a TiDB cluster on any Kubernetes cluster that has three nodes, a storage
// class and load balancers. It uses no cloud's SDK.
//
//	pulumi config set --secret kubeconfig < FILE
//	pulumi config set clusterName NAME
//	pulumi config set storageClass CLASS
//	pulumi config set clients 10.0.0.0/8
//	pulumi config set --path 'balancerAnnotations["networking.gke.io/load-balancer-type"]' Internal
package main

import (
	"errors"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/shoal-iac/shoal/components"
	"github.com/shoal-iac/shoal/components/tidb"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
)

func main() { pulumi.Run(run) }

func run(ctx *pulumi.Context) error {
	if err := components.RegisterHooks(ctx); err != nil {
		return err
	}
	// Whatever holds data can then be removed only with a call to components.Allow.
	if err := components.RequireAllowances(ctx); err != nil {
		return err
	}
	settings := config.New(ctx, "")
	// Optional mirrors of the chart and CRDs.
	var sources struct{ Charts, TidbCRDs string }
	// Without these, most clouds give the load balancer a public address.
	var annotations map[string]string
	if err := errors.Join(config.GetObject(ctx, "shoal:sources", &sources), settings.GetObject("balancerAnnotations", &annotations)); err != nil {
		return err
	}

	kubeconfig := settings.RequireSecret("kubeconfig")
	provider, err := kubernetes.NewProvider(ctx, "cluster", &kubernetes.ProviderArgs{
		// While the identifier stays, a new kubeconfig replaces nothing.
		Kubeconfig: kubeconfig, ClusterIdentifier: pulumi.String(settings.Require("clusterName")),
	})
	if err != nil {
		return err
	}
	operator, err := tidb.NewOperator(ctx, "operator", tidb.OperatorArgs{
		Provider: provider, Kubeconfig: kubeconfig, ChartRepository: sources.Charts, CRDs: sources.TidbCRDs,
	})
	if err != nil {
		return err
	}

	// A placement can also select nodes and tolerate their taints.
	volumes := tidbspec.Placement{StorageClass: settings.Require("storageClass")}
	database, err := tidb.NewTidbCluster(ctx, "orders", tidb.TidbClusterArgs{
		Operator: operator, Name: "orders",
		Spec:         tidbspec.Cluster{Version: "v8.5.7", AllowedCIDRs: []string{settings.Require("clients")}},
		Placements:   map[tidbspec.Role]tidbspec.Placement{tidbspec.PD: volumes, tidbspec.TiKV: volumes, tidbspec.TiDB: {}},
		LoadBalancer: tidb.LoadBalancer{Annotations: pulumi.ToStringMap(annotations)},
	})
	if err != nil {
		return err
	}
	ctx.Export("orders", pulumi.Map{"host": database.Host, "port": pulumi.Int(database.Port), "password": database.RootPassword})
	return nil
}
