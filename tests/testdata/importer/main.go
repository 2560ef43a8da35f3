// Importer is a team's program that has a network, a role and a key of its own, and hands them to the components.
package main

import (
	"fmt"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/iam"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/kms"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/shoal-iac/shoal/components"
	"github.com/shoal-iac/shoal/components/aws"
	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
)

func main() { pulumi.Run(run) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func run(ctx *pulumi.Context) error {
	if err := components.RegisterHooks(ctx); err != nil {
		return err
	}
	var sources struct{ Charts, TidbCRDs string }
	config.RequireObject(ctx, "shoal:sources", &sources)
	region := awsspec.Account{Region: "eu-west-1"}
	own := pulumi.Provider(must(aws.NewAccount(ctx, "own", aws.AccountArgs{Spec: region})).Provider)

	key := must(kms.NewKey(ctx, "key", &kms.KeyArgs{}, own))
	network := must(ec2.NewVpc(ctx, "network", &ec2.VpcArgs{CidrBlock: pulumi.String("10.77.0.0/16")}, own))
	zones := []string{"eu-west-1a", "eu-west-1b", "eu-west-1c"}
	existing := &aws.ExistingVpc{ID: network.ID(), CIDR: network.CidrBlock, Subnets: map[string]pulumi.StringInput{}}
	for i, zone := range zones {
		existing.Subnets[zone] = must(ec2.NewSubnet(ctx, zone, &ec2.SubnetArgs{
			VpcId: network.ID(), AvailabilityZone: pulumi.String(zone), CidrBlock: pulumi.String(fmt.Sprintf("10.77.%d.0/24", i)),
		}, own)).ID()
	}
	if config.GetBool(ctx, "mixUpSubnets") {
		existing.Subnets[zones[0]] = existing.Subnets[zones[1]]
	}

	role := must(iam.NewRole(ctx, "nodes", &iam.RoleArgs{AssumeRolePolicy: pulumi.String(
		`{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "ec2.amazonaws.com"}}]}`,
	)}, own))
	var policies []pulumi.Resource
	for _, policy := range []string{"AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryReadOnly"} {
		policies = append(policies, must(iam.NewRolePolicyAttachment(ctx, policy, &iam.RolePolicyAttachmentArgs{
			Role: role.Name, PolicyArn: pulumi.String("arn:aws:iam::aws:policy/" + policy),
		}, own)))
	}

	account := must(aws.NewAccount(ctx, "team", aws.AccountArgs{Spec: region, ExtraTags: pulumi.StringMap{"network": network.ID()}}))
	vpc := must(aws.NewVpc(ctx, "team", aws.VpcArgs{Account: account, Zones: zones, Existing: existing}))
	plane := must(aws.NewControlPlane(ctx, "team", aws.ControlPlaneArgs{
		Vpc: vpc, KubernetesVersion: "1.35", EncryptionKey: key.Arn, NodeRole: role.Arn,
		Spec: awsspec.ControlPlane{API: awsspec.API{PrivateCIDRs: []string{"10.77.0.0/16"}}},
	}, pulumi.DependsOn(policies)))
	pool := must(aws.NewNodePool(ctx, "all", aws.NodePoolArgs{
		ControlPlane: plane, Spec: awsspec.Pool{Pool: nodespec.Pool{Machine: nodespec.Machine{InstanceType: "m7g.xlarge"}, Size: new(3), Zonal: true}},
	}))
	addons := must(aws.NewAddons(ctx, "team", aws.AddonsArgs{
		ControlPlane: plane, SystemPools: []*aws.NodePool{pool}, VolumeKeys: pulumi.StringArray{key.Arn}, ChartRepository: sources.Charts,
	}))
	class := must(aws.NewStorageClass(ctx, "keyed", aws.StorageClassArgs{ControlPlane: plane, Name: "keyed", EncryptionKey: key.Arn}))
	operator := must(tidb.NewOperator(ctx, "team", tidb.OperatorArgs{
		Provider: plane.Provider, Kubeconfig: plane.Kubeconfig, ChartRepository: sources.Charts, CRDs: sources.TidbCRDs,
	}, pulumi.DependsOn([]pulumi.Resource{addons})))
	placement := tidbspec.Placement{NodeSelector: pool.NodeSelector, StorageClass: "keyed"}
	must(tidb.NewTidbCluster(ctx, "ledger", tidb.TidbClusterArgs{
		Operator: operator, Name: "ledger", Spec: tidbspec.Cluster{Version: "v8.5.7"},
		Placements:   map[tidbspec.Role]tidbspec.Placement{tidbspec.PD: placement, tidbspec.TiKV: placement, tidbspec.TiDB: placement},
		LoadBalancer: tidb.LoadBalancer{Annotations: plane.InternalLoadBalancer(), DefaultRange: vpc.CIDR},
	}, pulumi.DependsOn([]pulumi.Resource{pool, class})))

	ctx.Export("clusterNames", pulumi.Map{"team": pulumi.String(plane.ClusterName)})
	ctx.Export("ids", pulumi.Map{
		"vpc": network.ID(), "key": key.Arn, "nodeRole": plane.NodeRole, "oidcProvider": plane.OIDCProvider, "securityGroup": plane.SecurityGroup,
		"role": role.Arn, "cluster": plane.Cluster.Arn,
	})
	return nil
}
