package gcp

import (
	"strings"

	"github.com/pulumi/pulumi-gcp/sdk/v7/go/gcp/dns"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/gcp/gcpspec"
	"github.com/shoal-iac/shoal/internal/deploy/edits"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/problem"
)

// InternalLoadBalancer gives the annotations that put a Service behind an internal passthrough load balancer.
func (*ControlPlane) InternalLoadBalancer() pulumi.StringMap {
	return pulumi.StringMap{"networking.gke.io/load-balancer-type": pulumi.String("Internal")}
}

// DNSNameArgs configures a DNSName.
type DNSNameArgs struct {
	// Project owns the zone.
	Project *Project
	// Name is the whole host name, such as orders.db.example.com.
	Name string
	// Zone is the name of a managed zone.
	Zone pulumi.StringInput
	// Address is the IP address of a load balancer.
	Address pulumi.StringInput
}

// DNSName is a name in Cloud DNS. It gives clients a fixed name for an address that may change.
type DNSName struct {
	pulumi.ResourceState

	// Name is the host name. The output resolves once the record exists.
	Name pulumi.StringOutput
	// Record is the A record.
	Record *dns.RecordSet
}

// NewDNSName makes an A record in an existing zone.
func NewDNSName(ctx *pulumi.Context, name string, args DNSNameArgs, opts ...pulumi.ResourceOption) (*DNSName, error) {
	if args.Project == nil {
		return nil, step.Missing(name, "Project")
	}
	var problems problem.List
	zone := step.CheckedArg(name, "Zone", args.Zone, gcpspec.ValidateManagedZone, &problems)
	if args.Name == "" || args.Address == nil {
		problems.Add("", "needs both a Name and an Address")
	}
	component := &DNSName{}
	if _, err := edits.Register(ctx, "shoal:gcp:DNSName", name, component, &problems, append(opts, pulumi.Providers(args.Project.Provider))...); err != nil {
		return nil, err
	}
	record, err := dns.NewRecordSet(ctx, name+"/record", &dns.RecordSetArgs{
		ManagedZone: zone, Name: pulumi.String(args.Name + "."), Type: pulumi.String("A"),
		Ttl: pulumi.Int(60), Rrdatas: pulumi.StringArray{args.Address},
	}, pulumi.Parent(component))
	if err != nil {
		return nil, err
	}
	component.Record = record
	component.Name = record.Name.ApplyT(func(name string) string { return strings.TrimSuffix(name, ".") }).(pulumi.StringOutput)
	return component, step.Finish(ctx, component, pulumi.Map{"name": component.Name})
}
