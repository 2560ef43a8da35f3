package awsapi

import (
	"context"
	"fmt"
	"slices"

	"github.com/shoal-iac/shoal/internal/base/wait"
	"github.com/shoal-iac/shoal/internal/deploy/nodegroup"
)

// GroupLabel is the node label that names a managed node group.
func (*Cloud) GroupLabel() string { return "eks.amazonaws.com/nodegroup" }

// Inspect gives the machines of the plan's groups.
func (c *Cloud) Inspect(ctx context.Context, plan nodegroup.Plan) (nodegroup.LiveGroups, error) {
	groups, err := c.groups(ctx, plan.Groups)
	held := nodegroup.LiveGroups{Counts: nodegroup.Counts(scalingsOf(groups)), Instances: make([][]string, len(groups))}
	for i, group := range groups {
		for _, member := range group.instances {
			held.Instances[i] = append(held.Instances[i], member.id)
		}
	}
	held.Remove = func(ctx context.Context, surplus []nodegroup.Machine, progress wait.Report) error {
		return c.remove(ctx, plan, groups, surplus, progress)
	}
	return held, err
}

func (c *Cloud) remove(ctx context.Context, plan nodegroup.Plan, groups []Group, surplus []nodegroup.Machine, progress wait.Report) error {
	// What each group keeps: its running machines, and of those yet to start only as many as are wanted.
	kept := make([]int, len(groups))
	for i, group := range groups {
		kept[i] = min(len(group.instances), group.Desired)
	}
	for _, one := range surplus {
		kept[one.Group] = max(0, kept[one.Group]-1)
	}
	for i, final := range plan.Grown(kept) {
		group := groups[i]
		for _, one := range slices.DeleteFunc(slices.Clone(surplus), func(m nodegroup.Machine) bool { return m.Group != i }) {
			lowered := nodegroup.Scaling{Min: min(group.Min, final.Min), Max: group.Max, Desired: group.Desired}
			if err := c.scale(ctx, group, lowered, progress); err != nil {
				return err
			}
			progress("removing " + one.ID)
			if err := c.terminate(ctx, one.ID); err != nil {
				return fmt.Errorf("removing %s: %w", one.ID, err)
			}
			group.Scaling = lowered
			group.Desired--
		}
		if plan.Autoscaled && group.Desired <= final.Max { // Machines that the autoscaler has asked for stay asked for.
			final.Desired = max(group.Desired, final.Min)
		}
		if err := c.scale(ctx, group, final, progress); err != nil {
			return err
		}
	}
	return nil
}
