// Composed is Pulumi.staging.yaml written by hand. It gives each component the name that the stack
// file does, so it can take over a deployed staging stack with nothing replaced.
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

const site = "west"

var databases = map[string]tidbspec.Cluster{
	"orders":  {Version: "v8.5.7", PD: dedicated("c7g.large"), TiKV: dedicated("m7g.xlarge"), TiDB: dedicated("c7g.xlarge")},
	"reports": {Version: "v8.5.7", PD: sharing("data"), TiKV: sharing("data"), TiDB: sharing("data")},
}

func dedicated(instanceType string) tidbspec.Component {
	return tidbspec.Component{Workload: tidbspec.Workload{Nodes: &nodespec.Machine{InstanceType: instanceType}}}
}

func sharing(pool string) tidbspec.Component {
	return tidbspec.Component{Workload: tidbspec.Workload{Pool: pool}}
}

func main() { pulumi.Run(run) }

func run(ctx *pulumi.Context) error {
	if err := components.RegisterHooks(ctx); err != nil {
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
	system, err := newPool(ctx, plane, "system", nodespec.Pool{Machine: nodespec.Machine{InstanceType: "m7g.large"}, Size: new(2)})
	if err != nil {
		return err
	}
	data, err := newPool(ctx, plane, "data", nodespec.Pool{Machine: nodespec.Machine{InstanceType: "m7g.xlarge"}, Size: new(3), Zonal: true})
	if err != nil {
		return err
	}
	pools := []*aws.NodePool{system, data}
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

	endpoints, credentials := pulumi.Map{}, pulumi.Map{}
	for name, spec := range databases {
		args, provided, err := aws.Provision(ctx, aws.ProvisionArgs{Addons: addons, Operator: operator, Pools: pools, Name: name, Spec: spec})
		if err != nil {
			return err
		}
		database, err := tidb.NewTidbCluster(ctx, site+"."+name, args, provided)
		if err != nil {
			return err
		}
		endpoints[name] = pulumi.Map{
			"host": database.Host, "port": pulumi.Int(database.Port),
			"internalHost": pulumi.String(database.InternalHost), "namespace": database.Namespace,
		}
		credentials[name] = pulumi.Map{"user": pulumi.String("root"), "password": database.RootPassword}
	}

	// The stack file's outputs, which other stacks may refer to.
	ctx.Export("clusterNames", pulumi.Map{site: pulumi.String(plane.ClusterName)})
	ctx.Export("kubeconfigs", pulumi.ToSecret(pulumi.Map{site: plane.Kubeconfig}))
	ctx.Export("tidbEndpoints", pulumi.Map{site: endpoints})
	ctx.Export("tidbCredentials", pulumi.ToSecret(pulumi.Map{site: credentials}))
	return nil
}

func newControlPlane(ctx *pulumi.Context) (*aws.ControlPlane, error) {
	account, err := aws.NewAccount(ctx, site, aws.AccountArgs{
		Spec: awsspec.Account{Region: "us-west-2"}, Tags: map[string]string{"environment": "staging"},
	})
	if err != nil {
		return nil, err
	}
	vpc, err := aws.NewVpc(ctx, site, aws.VpcArgs{
		Account: account, Zones: []string{"us-west-2a", "us-west-2b", "us-west-2c"},
		Spec: awsspec.Vpc{CIDR: "10.20.0.0/16", NAT: "single"},
	})
	if err != nil {
		return nil, err
	}
	return aws.NewControlPlane(ctx, site, aws.ControlPlaneArgs{
		Vpc: vpc, KubernetesVersion: "1.35",
		// Replace this with the addresses that you deploy from.
		Spec: awsspec.ControlPlane{API: awsspec.API{PublicCIDRs: []string{"203.0.113.0/24"}}},
	})
}

func newPool(ctx *pulumi.Context, plane *aws.ControlPlane, name string, pool nodespec.Pool) (*aws.NodePool, error) {
	return aws.NewNodePool(ctx, site+"."+name, aws.NodePoolArgs{ControlPlane: plane, Name: name, Spec: awsspec.Pool{Pool: pool}})
}
