package aws

import (
	"strings"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/route53"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/edits"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/problem"
)

// InternalLoadBalancer gives the annotations that put a Service behind an internal network load balancer.
func (c *ControlPlane) InternalLoadBalancer() pulumi.StringMap {
	const prefix = "service.beta.kubernetes.io/aws-load-balancer-"
	annotations := pulumi.StringMap{
		prefix + "type":   pulumi.String("external"),
		prefix + "scheme": pulumi.String("internal"),
		// Pods as targets need no rule per load balancer on the nodes' security group.
		prefix + "nlb-target-type": pulumi.String("ip"),
		prefix + "attributes":      pulumi.String("load_balancing.cross_zone.enabled=true"),
		// Named, so that an existing network needs no tags.
		prefix + "subnets": c.vpc.subnetsIn(c.vpc.zones).ToStringArrayOutput().ApplyT(func(ids []string) string {
			return strings.Join(ids, ",")
		}).(pulumi.StringOutput),
	}
	if !c.account.tags.Empty() {
		annotations[prefix+"additional-resource-tags"] = c.account.tags.Text(func(tags map[string]string) string {
			var pairs []string
			for _, key := range plain.Keys(tags) {
				pairs = append(pairs, key+"="+tags[key])
			}
			return strings.Join(pairs, ",")
		})
	}
	return annotations
}

// DNSNameArgs configures a DNSName.
type DNSNameArgs struct {
	// Account owns the zone.
	Account *Account
	// Name is the whole host name, such as orders.db.example.com.
	Name string
	// ZoneID is the ID of a Route 53 zone.
	ZoneID pulumi.StringInput
	// Target is a load balancer's host name.
	Target pulumi.StringInput
}

// DNSName is a name in Route 53. It gives clients a fixed name for a target that may change.
type DNSName struct {
	pulumi.ResourceState

	// Name is the host name. The output resolves once the record exists.
	Name pulumi.StringOutput
	// Record is the CNAME record.
	Record *route53.Record
}

// NewDNSName makes a CNAME record in an existing zone.
func NewDNSName(ctx *pulumi.Context, name string, args DNSNameArgs, opts ...pulumi.ResourceOption) (*DNSName, error) {
	if args.Account == nil {
		return nil, step.Missing(name, "Account")
	}
	var problems problem.List
	zone := step.CheckedArg(name, "ZoneID", args.ZoneID, awsspec.ValidateHostedZone, &problems)
	if args.Name == "" || args.Target == nil {
		problems.Add("", "needs both a Name and a Target")
	}
	component := &DNSName{}
	if _, err := edits.Register(ctx, "shoal:aws:DNSName", name, component, &problems, append(opts, pulumi.Providers(args.Account.Provider))...); err != nil {
		return nil, err
	}
	record, err := route53.NewRecord(ctx, name+"/record", &route53.RecordArgs{
		ZoneId: zone, Name: pulumi.String(args.Name), Type: pulumi.String("CNAME"),
		Ttl: pulumi.Int(60), Records: pulumi.StringArray{args.Target},
	}, pulumi.Parent(component))
	if err != nil {
		return nil, err
	}
	// Route 53 appends the zone's name to a name outside it, so the record knows best.
	component.Name, component.Record = record.Fqdn, record
	return component, step.Finish(ctx, component, pulumi.Map{"name": component.Name})
}
