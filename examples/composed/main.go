// Composed is Pulumi.staging.yaml written by hand. It gives each component the name that the stack
// file does, so it can take over a deployed staging stack with nothing replaced.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/shoal-iac/shoal/components"
	"github.com/shoal-iac/shoal/components/aws"
	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/components/tidb"
)

const site = "west"

func main() { pulumi.Run(staging().deploy) }

func (e environment) deploy(ctx *pulumi.Context) error {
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

	plane, err := e.newControlPlane(ctx)
	if err != nil {
		return err
	}
	pools, system, err := e.newPools(ctx, plane)
	if err != nil {
		return err
	}
	addons, err := aws.NewAddons(ctx, site, aws.AddonsArgs{ControlPlane: plane, SystemPools: system, ChartRepository: sources.Charts})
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
	for name, spec := range e.databases {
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

func (e environment) newControlPlane(ctx *pulumi.Context) (*aws.ControlPlane, error) {
	account, err := aws.NewAccount(ctx, site, aws.AccountArgs{Spec: e.account, Tags: e.tags})
	if err != nil {
		return nil, err
	}
	vpc, err := aws.NewVpc(ctx, site, aws.VpcArgs{Account: account, Zones: e.zones, Spec: e.vpc})
	if err != nil {
		return nil, err
	}
	return aws.NewControlPlane(ctx, site, aws.ControlPlaneArgs{Vpc: vpc, KubernetesVersion: e.kubernetesVersion, Spec: e.controlPlane})
}

func (e environment) newPools(ctx *pulumi.Context, plane *aws.ControlPlane) (all, system []*aws.NodePool, err error) {
	pools := map[string]*aws.NodePool{}
	for name, spec := range e.pools {
		pools[name], err = aws.NewNodePool(ctx, site+"."+name, aws.NodePoolArgs{ControlPlane: plane, Name: name, Spec: awsspec.Pool{Pool: spec}})
		if err != nil {
			return nil, nil, err
		}
		all = append(all, pools[name])
	}
	for _, name := range e.systemPools {
		system = append(system, pools[name])
	}
	return all, system, nil
}
