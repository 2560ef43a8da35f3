package aws

import (
	"context"
	"strconv"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/aws/awsapi"
	"github.com/shoal-iac/shoal/internal/base/names"
	"github.com/shoal-iac/shoal/internal/deploy/step"
)

// landedOwners has the components that have a step named landed.
type landedOwners struct{ sync.Map }

// landedName keeps apart the steps of a ControlPlane and a NodePool of one name. The one that comes second adds its kind.
func landedName(run *step.Run, component, kind string) string {
	owners := step.Shared(run, func() *landedOwners { return &landedOwners{} })
	if _, taken := owners.LoadOrStore(component, true); taken {
		return component + "/" + kind + "-landed"
	}
	return component + "/landed"
}

// confirm adds a step that reads the control plane back, so that an update which failed earlier
// cannot pass for done.
func (c *ControlPlane) confirm() (err error) {
	goal := awsapi.ClusterGoal{Version: c.version, PublicCIDRs: c.spec.API.PublicCIDRs, LogTypes: c.spec.Logs.Types}
	c.landed, err = step.New(c.run, landedName(c.run, c.name, "cluster"), step.Work[awsapi.ClusterGoal]{
		Input: goal,
		Apply: func(ctx context.Context, _ *awsapi.ClusterGoal) error {
			cloud, err := c.cloud()
			if err != nil {
				return err
			}
			return cloud.ConfirmCluster(ctx, goal)
		},
	}, pulumi.Parent(c), step.After(c.Cluster))
	return err
}

// confirm does the same for a pool's groups.
func (p *NodePool) confirm(groups []pulumi.Resource, templateVersion pulumi.IntOutput) (pulumi.Resource, error) {
	spec := p.spec
	goal := awsapi.GroupGoal{
		Groups: p.settings.Groups, Version: spec.KubernetesVersion, Image: spec.ImageVersion, Labels: p.labels,
		Template: names.Hash(spec.InstanceType, spec.Disk, spec.Kubelet, spec.Sysctls, spec.Tuning),
	}
	for _, taint := range spec.Taints {
		goal.Taints = append(goal.Taints, taint.Key+"="+taint.Value+":"+taint.Effect)
	}
	return step.New(p.plane.run, landedName(p.plane.run, p.name, "groups"), step.Work[awsapi.GroupGoal]{
		Input: goal,
		Apply: func(ctx context.Context, _ *awsapi.GroupGoal) error {
			version, _, err := step.Await[int](ctx, templateVersion)
			if err != nil {
				return err
			}
			cloud, err := p.plane.cloud()
			if err != nil {
				return err
			}
			return cloud.ConfirmGroups(ctx, goal, strconv.Itoa(version))
		},
	}, pulumi.Parent(p), step.After(groups...))
}
