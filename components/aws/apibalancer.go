package aws

import (
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/lb"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/edits"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/problem"
)

// APIBalancerArgs configures an APIBalancer.
type APIBalancerArgs struct {
	// Spec says where the balancer is, and who may connect to it.
	Spec awsspec.APIBalancer
	// VpcID and SubnetID replace those of Spec when they come from other resources.
	VpcID, SubnetID pulumi.StringInput
	// Port is where clients connect. TargetPort is where the API servers listen.
	Port, TargetPort int
	// Tags are put on every resource. Unless you set the tag Environment, Shoal sets it to the stack's name.
	Tags map[string]string
	// ExtraTags are laid over Tags. They may come from other resources.
	ExtraTags pulumi.StringMapInput
}

// APIBalancer is a network load balancer with an Elastic IP. It serves Kubernetes API servers that run outside its
// VPC, such as on VMware Cloud on AWS. It implements vsphere.Balancer.
type APIBalancer struct {
	pulumi.ResourceState

	// LoadBalancer is the network load balancer.
	LoadBalancer *lb.LoadBalancer
	// TargetGroup holds the API servers.
	TargetGroup *lb.TargetGroup
	// SecurityGroup is the balancer's security group.
	SecurityGroup *ec2.SecurityGroup

	name    string
	args    APIBalancerArgs
	account *Account
	address pulumi.StringOutput
}

// NewAPIBalancer makes a balancer that has no targets yet. It makes its own AWS provider.
func NewAPIBalancer(ctx *pulumi.Context, name string, args APIBalancerArgs, opts ...pulumi.ResourceOption) (*APIBalancer, error) {
	var problems problem.List
	args.VpcID = step.LateArg(name, "VpcID", args.VpcID, &args.Spec.VpcID, step.IsSet, &problems)
	args.SubnetID = step.LateArg(name, "SubnetID", args.SubnetID, &args.Spec.SubnetID, step.IsSet, &problems)
	checked := args.Spec
	if args.VpcID != nil {
		checked.VpcID = "vpc-00000000"
	}
	if args.SubnetID != nil {
		checked.SubnetID = "subnet-00000000"
	}
	checked.Validate("", &problems)
	problems.Between("Port", args.Port, 1, 65535)
	problems.Between("TargetPort", args.TargetPort, 1, 65535)
	b := &APIBalancer{name: name, args: args}
	run, guard, err := edits.Component(ctx, b.subject(ctx), b, &problems, opts...)
	if err != nil {
		return nil, err
	}
	tags := plain.Union(map[string]string{"Environment": run.Names.Stack}, args.Tags)
	if b.account, err = NewAccount(ctx, name, AccountArgs{Spec: args.Spec.Account, Tags: tags, ExtraTags: args.ExtraTags}, pulumi.Parent(b)); err != nil {
		return nil, err
	}
	if err := b.create(run, pulumi.Composite(pulumi.Parent(b), pulumi.Provider(b.account.Provider))); err != nil {
		return nil, err
	}
	return b, guard.Finish(pulumi.Map{"address": b.address})
}

func (b *APIBalancer) create(run *step.Run, child pulumi.ResourceOption) error {
	ctx, spec, cloudName := run.Context, b.args.Spec, run.Names.Cloud(32, b.name)
	vpc, subnet := orPlain(b.args.VpcID, spec.VpcID).ToStringOutput(), orPlain(b.args.SubnetID, spec.SubnetID)
	port, targetPort := pulumi.Int(b.args.Port), pulumi.Int(b.args.TargetPort)
	address, err := ec2.NewEip(ctx, b.name+"/address", &ec2.EipArgs{Domain: pulumi.String("vpc"), Tags: b.account.named(cloudName)}, child)
	if err != nil {
		return err
	}
	// Also when it admits everyone: a balancer that starts without a group can never be given one.
	firewall, err := ec2.NewSecurityGroup(ctx, b.name+"/firewall", &ec2.SecurityGroupArgs{
		Name: pulumi.String(cloudName), Description: pulumi.String("Kubernetes API"), VpcId: vpc, Tags: b.account.tagged(),
		Ingress: ec2.SecurityGroupIngressArray{ec2.SecurityGroupIngressArgs{
			Protocol: pulumi.String("tcp"), FromPort: port, ToPort: port, CidrBlocks: pulumi.ToStringArray(spec.Admitted()),
		}},
		Egress: ec2.SecurityGroupEgressArray{ec2.SecurityGroupEgressArgs{
			Protocol: pulumi.String("tcp"), FromPort: targetPort, ToPort: targetPort, CidrBlocks: pulumi.ToStringArray(awsspec.TargetRanges()),
		}},
	}, child)
	if err != nil {
		return err
	}
	balancer, err := lb.NewLoadBalancer(ctx, b.name+"/balancer", &lb.LoadBalancerArgs{
		Name: pulumi.String(cloudName), LoadBalancerType: pulumi.String("network"), Internal: pulumi.Bool(false),
		SubnetMappings: lb.LoadBalancerSubnetMappingArray{lb.LoadBalancerSubnetMappingArgs{SubnetId: subnet, AllocationId: address.ID()}},
		SecurityGroups: pulumi.StringArray{firewall.ID()}, Tags: b.account.tagged(),
	}, child)
	if err != nil {
		return err
	}
	b.TargetGroup, err = lb.NewTargetGroup(ctx, b.name+"/targets", &lb.TargetGroupArgs{
		Name: pulumi.String(cloudName), VpcId: vpc, Tags: b.account.tagged(),
		TargetType: pulumi.String("ip"), Protocol: pulumi.String("TCP"), Port: targetPort,
		// A node could otherwise not reach its own API server through the balancer.
		PreserveClientIp: pulumi.String("false"),
		// A server that has left etcd still accepts connections.
		HealthCheck: lb.TargetGroupHealthCheckArgs{
			Protocol: pulumi.String("HTTPS"), Path: pulumi.String("/readyz"), Interval: pulumi.Int(10), HealthyThreshold: pulumi.Int(2), UnhealthyThreshold: pulumi.Int(2),
		},
	}, child)
	if err != nil {
		return err
	}
	listener, err := lb.NewListener(ctx, b.name+"/listener", &lb.ListenerArgs{
		LoadBalancerArn: balancer.Arn, Protocol: pulumi.String("TCP"), Port: port, Tags: b.account.tagged(),
		DefaultActions: lb.ListenerDefaultActionArray{lb.ListenerDefaultActionArgs{Type: pulumi.String("forward"), TargetGroupArn: b.TargetGroup.Arn}},
	}, child)
	if err != nil {
		return err
	}
	b.LoadBalancer, b.SecurityGroup = balancer, firewall
	b.address = pulumi.All(address.PublicIp, listener.ID()).ApplyT(func(values []any) string { return values[0].(string) }).(pulumi.StringOutput)
	return nil
}

// Address is the Elastic IP. The output resolves once the balancer is listening.
func (b *APIBalancer) Address() pulumi.StringOutput { return b.address }

// Attach adds a machine as a target. Pass the attachment's parent in opts.
func (b *APIBalancer) Attach(ctx *pulumi.Context, name string, address pulumi.StringInput, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	return lb.NewTargetGroupAttachment(ctx, name, &lb.TargetGroupAttachmentArgs{
		TargetGroupArn: b.TargetGroup.Arn, TargetId: address, Port: pulumi.Int(b.args.TargetPort),
		// AWS's word for a target outside the VPC.
		AvailabilityZone: pulumi.String("all"),
		// A successor may get the same address, which a later deletion would take out again.
	}, append(opts, pulumi.Provider(b.account.Provider), pulumi.DeleteBeforeReplace(true))...)
}
