// This program runs TiDB on EKS, from Shoal's components.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/shoal-iac/shoal/components"
	"github.com/shoal-iac/shoal/components/aws"
	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
)

// site begins the name of every resource, so changing it replaces them all.
const site = "main"

var (
	nodes = nodespec.Pool{Machine: nodespec.Machine{InstanceType: "m7g.xlarge"}, Size: new(3), Zonal: true}

	// A component that names no pool gets nodes of its own.
	shared    = tidbspec.Component{Workload: tidbspec.Workload{Pool: "shared"}}
	databases = map[string]tidbspec.Cluster{
		"app": {Version: "v8.5.7", PD: shared, TiKV: shared, TiDB: shared},
	}
)

func main() { pulumi.Run(run) }

func run(ctx *pulumi.Context) error {
	if err := components.RegisterHooks(ctx); err != nil {
		return err
	}
	if err := aws.RegisterHooks(ctx); err != nil {
		return err
	}
	// Whatever holds data can then be removed only with a call to components.Allow.
	if err := components.RequireAllowances(ctx); err != nil {
		return err
	}
	// Optional mirrors of the charts and CRDs.
	var sources struct{ Charts, TidbCRDs string }
	if err := config.GetObject(ctx, "shoal:sources", &sources); err != nil {
		return err
	}

	plane, err := newControlPlane(ctx)
	if err != nil {
		return err
	}
	pool, err := aws.NewNodePool(ctx, site+".shared", aws.NodePoolArgs{ControlPlane: plane, Name: "shared", Spec: awsspec.Pool{Pool: nodes}})
	if err != nil {
		return err
	}
	pools := []*aws.NodePool{pool}
	addons, err := aws.NewAddons(ctx, site, aws.AddonsArgs{ControlPlane: plane, SystemPools: pools, ChartRepository: sources.Charts})
	if err != nil {
		return err
	}
	operator, err := tidb.NewOperator(ctx, site, tidb.OperatorArgs{
		Provider: plane.Provider, Kubeconfig: plane.Kubeconfig, ChartRepository: sources.Charts, CRDs: sources.TidbCRDs,
	}, pulumi.DependsOn([]pulumi.Resource{addons}))
	if err != nil {
		return err
	}

	hosts, passwords := pulumi.StringMap{}, pulumi.StringMap{}
	for name, spec := range databases {
		args, provided, err := aws.Provision(ctx, aws.ProvisionArgs{Addons: addons, Operator: operator, Pools: pools, Name: name, Spec: spec})
		if err != nil {
			return err
		}
		database, err := tidb.NewTidbCluster(ctx, site+"."+name, args, provided)
		if err != nil {
			return err
		}
		hosts[name], passwords[name] = database.Host, database.RootPassword
	}
	ctx.Export("clusterNames", pulumi.StringMap{site: pulumi.String(plane.ClusterName)})
	ctx.Export("kubeconfig", plane.Kubeconfig)
	ctx.Export("hosts", hosts)
	ctx.Export("rootPasswords", passwords)
	return nil
}

func newControlPlane(ctx *pulumi.Context) (*aws.ControlPlane, error) {
	settings := config.New(ctx, "")
	region := settings.Require("region")
	account, err := aws.NewAccount(ctx, site, aws.AccountArgs{Spec: awsspec.Account{Region: region}})
	if err != nil {
		return nil, err
	}
	vpc, err := aws.NewVpc(ctx, site, aws.VpcArgs{Account: account, Zones: []string{region + "a", region + "b", region + "c"}})
	if err != nil {
		return nil, err
	}
	return aws.NewControlPlane(ctx, site, aws.ControlPlaneArgs{
		Vpc: vpc, KubernetesVersion: "1.35",
		Spec: awsspec.ControlPlane{API: awsspec.API{PublicCIDRs: []string{settings.Require("deployFrom")}}},
	})
}
