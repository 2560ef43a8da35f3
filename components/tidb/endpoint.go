package tidb

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/edits"
	"github.com/shoal-iac/shoal/internal/deploy/kubeobject"
	"github.com/shoal-iac/shoal/internal/deploy/publish"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/balancer"
)

// publishedAnnotation marks a Service whose security group Shoal has ever lifted for PrivateLink.
const publishedAnnotation = "shoal/was-published"

// Publisher makes a database's private endpoint. Get one from the ControlPlane of package aws or gcp.
// Its methods are for Shoal's own packages.
type Publisher = publish.Publisher

func (c *TidbCluster) validateEndpoint(problems *problem.List) {
	switch balancers := c.args.LoadBalancer; {
	case c.doc.PrivateEndpoint == nil, c.doc.Adopt != nil:
	case balancers.None || balancers.Publisher == nil:
		problems.Add("privateEndpoint", "needs a load balancer on EKS or GKE; set LoadBalancer.Publisher to the ControlPlane's Publisher(), or remove it")
	default:
		balancers.Publisher.Validate(c.doc.Cluster, problems)
	}
}

// prepareEndpoint gives what the TidbCluster must wait for.
func (c *TidbCluster) prepareEndpoint() (_ []pulumi.Resource, err error) {
	if c.doc.PrivateEndpoint == nil {
		return nil, nil
	}
	at := c.edit.At.Field("privateEndpoint")
	if edits.Released(c.run, c.name) {
		return nil, fmt.Errorf("%s: %s cannot be released, because Shoal would delete its private endpoint; remove the allowance, or the endpoint", at, c.name)
	}
	c.publication, err = c.args.LoadBalancer.Publisher.Prepare(publish.Database{
		Run: c.run, Component: c, Resource: c.name, At: at, Spec: *c.doc.PrivateEndpoint,
		Name: c.doc.Name, Namespace: c.doc.Namespace(), Service: c.doc.SQLService().Name, Declare: c.declare,
	})
	return c.publication.Needs, err
}

// admitConsumers opens the SQL Service to the private endpoint. Its option keeps a Service that has one from being
// replaced, which would hang, as neither cloud deletes a load balancer that is published.
func (c *TidbCluster) admitConsumers(service string, args *kubeobject.Args) pulumi.ResourceOption {
	if service != c.doc.SQLService().Name {
		return pulumi.Composite()
	}
	maps.Copy(args.Annotations, c.publication.Annotations)
	c.filterAgain(service, args.Annotations)
	if len(c.publication.Ranges) > 0 {
		ranges := pulumi.ToStringArray(c.doc.AllowedCIDRs)
		if len(ranges) == 0 {
			ranges = pulumi.StringArray{c.args.LoadBalancer.DefaultRange}
		}
		for _, more := range c.publication.Ranges {
			if !slices.Contains(c.doc.AllowedCIDRs, more) {
				ranges = append(ranges, pulumi.String(more))
			}
		}
		args.Late = map[string]pulumi.Input{"spec.loadBalancerSourceRanges": ranges}
	}
	if c.run.State[step.Type][c.name+publish.LandedSuffix] == nil {
		return pulumi.Composite()
	}
	return c.run.Hold(step.Hold{Identity: map[string]string{"metadata.name": service}, Refusal: func(name, _ string) error {
		return fmt.Errorf("%s: holds on to the load balancer, so Pulumi cannot replace %s; %s", c.edit.At.Field("privateEndpoint"), name, balancer.Unpublish)
	}})
}

// filterAgain puts the security group back in force on a load balancer that has lost its endpoint service. AWS's
// controller leaves the setting as it is when the annotation goes (pkg/deploy/elbv2/load_balancer_manager.go).
func (c *TidbCluster) filterAgain(service string, annotations pulumi.StringMap) {
	deployed := c.run.State["kubernetes:core/v1:Service"][c.name+"/"+service]
	if c.publication.Annotations[balancer.FiltersPrivateLink] == nil && plain.At(deployed, "metadata", "annotations", publishedAnnotation) == nil {
		return
	}
	annotations[publishedAnnotation] = pulumi.String("true")
	if annotations[balancer.FiltersPrivateLink] == nil {
		annotations[balancer.FiltersPrivateLink] = pulumi.String("on")
	}
}

func (c *TidbCluster) publishEndpoint() (err error) {
	if c.doc.PrivateEndpoint != nil {
		c.PrivateEndpoint, err = c.publication.Publish(c.Service, c.Host)
	}
	return err
}
