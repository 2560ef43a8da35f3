package aws

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/components/vsphere/vspherespec"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/deploy/edits"
	"github.com/shoal-iac/shoal/internal/deploy/step"
)

// endpoint is what an APIBalancer stores of its arguments.
type endpoint struct {
	Spec awsspec.APIBalancer `json:"spec"`
	Port int                 `json:"port"`
}

func (e endpoint) site() (site vspherespec.Site) {
	site.Endpoint = vspherespec.Endpoint{AWSLoadBalancer: &e.Spec, Port: e.Port}
	return site
}

// subject has the verdicts of a vSphere site's endpoint. Until a machine is attached, any mistake can be corrected.
func (b *APIBalancer) subject(ctx *pulumi.Context) edits.Observed[endpoint] {
	return edits.Observed[endpoint]{
		Token: "shoal:aws:APIBalancer", Name: b.name, Spec: endpoint{b.args.Spec, b.args.Port},
		Compare: func(state step.State, old, now endpoint) []change.Change {
			group := state["aws:lb/targetGroup:TargetGroup"][b.name+"/targets"]
			if group == nil || !hasTargets(ctx, step.TextAt(group, "arn")) {
				return nil
			}
			old.Spec.VpcID = step.TextAt(group, "vpcId")
			if mappings, _ := state["aws:lb/loadBalancer:LoadBalancer"][b.name+"/balancer"]["subnetMappings"].([]any); len(mappings) == 1 {
				mapping, _ := mappings[0].(map[string]any)
				old.Spec.SubnetID = step.TextAt(mapping, "subnetId")
			}
			if port, known := state["aws:lb/listener:Listener"][b.name+"/listener"]["port"].(float64); known {
				old.Port = int(port)
			}
			now.Spec.VpcID = step.ResolvedArg(ctx, orPlain(b.args.VpcID, now.Spec.VpcID), old.Spec.VpcID)
			now.Spec.SubnetID = step.ResolvedArg(ctx, orPlain(b.args.SubnetID, now.Spec.SubnetID), old.Spec.SubnetID)
			changes := vspherespec.SiteImpact().Compare("", old.site(), now.site())
			if port, known := group["port"].(float64); known && int(port) != b.args.TargetPort {
				changes = append(changes, change.Is(change.Refused, "AWS cannot replace a target group that is in use; keep %d", int(port)).At("TargetPort"))
			}
			return changes
		},
	}
}

// hasTargets reads the whole stack, as an attachment lies in its machine's component.
func hasTargets(ctx *pulumi.Context, group string) bool {
	state, _ := step.ReadState(ctx) // The run would not have begun without it.
	for _, attachment := range state["aws:lb/targetGroupAttachment:TargetGroupAttachment"] {
		if step.TextAt(attachment, "targetGroupArn") == group {
			return true
		}
	}
	return false
}
