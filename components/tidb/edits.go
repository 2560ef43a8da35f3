package tidb

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/base/wait"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/tidb/tidblive"
	"github.com/shoal-iac/shoal/internal/tidb/tidbobject"
)

// checkEdit holds a new goal against the running database, before anything of it is applied.
func (c *TidbCluster) checkEdit(object map[string]any) (tidbobject.Goal, pulumi.Resource, error) {
	name, goal := c.name+"/goal", c.doc.Goal(object)
	last, err := step.LastInput[tidbobject.Goal](c.run.State, name)
	if err != nil {
		return goal, nil, err
	}
	if last != nil {
		if goal.Revision = last.Revision; plain.JSON(goal) != plain.JSON(last) {
			goal.Revision++
		}
	}
	checked, err := step.New(c.run, name, step.Work[tidbobject.Goal]{
		Input: goal,
		Check: func(ctx context.Context, _ *tidbobject.Goal) error { return c.refuseConflicts(ctx, goal) },
	}, pulumi.Parent(c))
	return goal, checked, err
}

func (c *TidbCluster) refuseConflicts(ctx context.Context, goal tidbobject.Goal) error {
	var conflicts *problem.List
	database, err := c.live()
	if err == nil {
		conflicts, err = database.Conflicts(ctx, goal)
	}
	switch {
	case err == nil:
		return conflicts.Err()
	case !c.run.DryRun():
		return fmt.Errorf("could not check the running database: %w", err)
	case !errors.Is(err, kubeapi.ErrNoCluster):
		c.run.Warnings(c)(fmt.Sprintf("could not check the running database: %v", err))
	}
	return nil
}

func (c *TidbCluster) awaitGoal(goal tidbobject.Goal, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	return step.New(c.run, c.name+"/ready", step.Work[tidbobject.Goal]{
		Input: goal,
		Apply: func(ctx context.Context, _ *tidbobject.Goal) error {
			return c.await(ctx, func(ctx context.Context, database tidblive.Database) error {
				if err := database.Reached(ctx, goal); err != nil {
					return err
				}
				return database.Remember(ctx, goal)
			})
		},
	}, append(opts, pulumi.Parent(c))...)
}

func (c *TidbCluster) await(ctx context.Context, done func(context.Context, tidblive.Database) error) error {
	database, err := c.live()
	if err != nil {
		return err
	}
	timeout, _ := time.ParseDuration(c.doc.ReadyTimeout) // Validation has parsed it.
	err = wait.Until(ctx, timeout, c.run.Progress(c), func(ctx context.Context) error { return done(ctx, database) })
	if err != nil {
		return fmt.Errorf("%s is not ready: %w\nThe operator keeps working, and the next `pulumi up` waits again. To wait longer, raise readyTimeout", c.doc.Name, err)
	}
	return nil
}
