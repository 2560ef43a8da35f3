package aws

import (
	"cmp"
	"context"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/internal/aws/awsapi"
	"github.com/shoal-iac/shoal/internal/aws/iampolicy"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/nodegroup"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/site/eks"
)

// rollTimeout is how long the provider waits for a group's update.
const rollTimeout = time.Hour

// plan decides the pool's settings, except for its tags, and gives the scaling that any new group starts with.
func (p *NodePool) plan() ([]nodegroup.Scaling, error) {
	c, groups := p.plane, p.spec.Groups()
	fewest, most := p.spec.Bounds()
	p.settings = awsapi.Settings{
		Shape:        nodegroup.Shape{Min: fewest, Max: most, Autoscaled: p.spec.Autoscale != nil, Dedicated: p.spec.Dedicated},
		Hints:        map[string]map[string]string{},
		DrainTimeout: p.drainTimeout.String(),
	}
	var zones [][]string
	for _, group := range groups {
		zones = append(zones, group.Zones)
		name := p.groupName(group)
		p.settings.Groups = append(p.settings.Groups, name)
		if p.settings.Autoscaled {
			p.settings.Hints[name] = p.autoscalerHints(group)
		}
	}

	last, err := step.LastInput[awsapi.Settings](c.run.State, p.name+"/settings")
	if err != nil {
		return nil, err
	}
	repairs, counts := nodegroup.Resume(last, c.survey, zones)
	p.settings.Repairs = repairs
	return p.settings.ScalingsFor(p.settings.Wanted(counts, nil)), nil
}

// autoscalerHints tell the autoscaler what a node would be like, for a group that has none.
func (p *NodePool) autoscalerHints(group awsspec.Group) map[string]string {
	const template = "k8s.io/cluster-autoscaler/node-template/"
	hints := map[string]string{iampolicy.AutoscaledTag: p.plane.ClusterName}
	for key, value := range p.labels {
		hints[template+"label/"+key] = value
	}
	for _, taint := range p.spec.Taints {
		hints[template+"taint/"+taint.Key] = taint.Value + ":" + taint.Effect
	}
	if len(group.Zones) == 1 {
		hints[template+"label/topology.ebs.csi.aws.com/zone"] = group.Zones[0]
	}
	return hints
}

func (p *NodePool) createSteps(groups []pulumi.Resource) error {
	c := p.plane
	applied, err := step.NewLate(c.run, p.name+"/settings", step.LateWork[awsapi.Settings]{
		Input: p.tags.Text(func(tags map[string]string) string {
			tagged := p.settings
			tagged.Tags = plain.Union(map[string]string{"Name": c.run.Names.Cloud(128, p.name)}, tags)
			return plain.JSON(tagged)
		}),
		Apply: func(ctx context.Context, now awsapi.Settings, before *awsapi.Settings) error {
			return c.pools.With(p, p.drainTimeout, func(cloud *awsapi.Cloud, pool nodegroup.Pool) error {
				return cloud.Apply(ctx, pool, now, *cmp.Or(before, &awsapi.Settings{}))
			})
		},
	}, pulumi.Parent(p), step.After(groups...))
	if err != nil {
		return err
	}
	return c.pools.Declare(p, p.name, p.settings.Plan(), p.settings.Repairs, step.After(applied), step.After(groups...))
}

// beforeCreate refuses a group that EKS would, and removes what an earlier try left under the group's name.
func (p *NodePool) beforeCreate(args *pulumi.ResourceHookArgs) error {
	c := p.plane
	if err := refusalOf(eks.RefuseOldGroup("", p.spec.KubernetesVersion, c.version)); err != nil || c.run.DryRun() {
		return err
	}
	ctx := c.run.Lifetime()
	template, _, err := step.Await[pulumi.ID](ctx, p.LaunchTemplate.ID())
	if err != nil {
		return err
	}
	return c.pools.With(p, p.drainTimeout, func(cloud *awsapi.Cloud, pool nodegroup.Pool) error {
		return cloud.ClearFailed(ctx, pool, step.Text(args.NewInputs, "nodeGroupName"), string(template))
	})
}

// beforeUpdate prepares a group for EKS's own roll, which evicts within budgets but knows nothing of TiKV.
func (p *NodePool) beforeUpdate(args *pulumi.ResourceHookArgs) error {
	if err := p.refuseDowngrade(args); err != nil {
		return err
	}
	changed := func(key resource.PropertyKey) bool {
		return args.NewInputs.HasValue(key) && !args.NewInputs[key].DeepEquals(args.OldInputs[key])
	}
	if !changed("version") && !changed("releaseVersion") && !changed("launchTemplate") {
		return nil
	}
	return p.plane.pools.BeforeRoll(p, p.drainTimeout, rollTimeout, args)
}
