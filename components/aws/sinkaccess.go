package aws

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/aws/ekslookup"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/provision"
)

// sinkAccess is an IAM role with which a database's TiCDC can reach only the folders of its changefeeds.
type sinkAccess struct{ pulumi.ResourceState }

// newSinkAccess gives the annotations for TiCDC's service account.
func (c *ControlPlane) newSinkAccess(name string, sinks provision.Sinks, opts []pulumi.ResourceOption) (pulumi.StringMap, pulumi.Resource, error) {
	name += ".sinks"
	opts, err := c.require(name, opts, ekslookup.OIDCProvider)
	if err != nil {
		return nil, nil, err
	}
	access := &sinkAccess{}
	if _, err := step.Component(c.run.Context, "shoal:aws:SinkAccess", name, access, &problem.List{}, c.within(opts)...); err != nil {
		return nil, nil, err
	}
	own, err := c.newRole(name+"/role", access, roleSpec{
		trust: c.trustPods(sinks.Namespace, sinks.ServiceAccount), inline: pulumi.String(c.account.partition.Sinks(sinks.Folders)),
	})
	if err != nil {
		return nil, nil, err
	}
	return pulumi.StringMap{roleAnnotation: own.arn}, access, step.Finish(c.run.Context, access, pulumi.Map{})
}
