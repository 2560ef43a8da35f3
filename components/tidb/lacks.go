package tidb

import (
	"context"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/base/wait"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/tidb/tidblive"
)

// lackTimeout leaves time for a controller or the user's own program to put something in a new namespace.
const lackTimeout = 2 * time.Minute

// lackFinder looks for things that the user provides.
type lackFinder func(tidblive.Database, context.Context, tidblive.Edit) (tidblive.Lacks, error)

// requirePullSecrets gives the option that holds the TidbCluster back until its imagePullSecrets exist.
func (c *TidbCluster) requirePullSecrets() (pulumi.ResourceOption, error) {
	if len(c.doc.ImagePullSecrets) == 0 {
		return pulumi.Composite(), nil
	}
	return c.require("pull-secrets", tidblive.Database.LackedPullSecrets)
}

// require gives an option that holds a resource's writes back while something is lacking.
func (c *TidbCluster) require(what string, find lackFinder) (pulumi.ResourceOption, error) {
	hook, err := c.run.RegisterResourceHook(c.name+"/check-"+what, func(*pulumi.ResourceHookArgs) error {
		if !c.run.DryRun() {
			return c.awaitLacked(c.run.Lifetime(), find)
		}
		return c.inspect(c.run.Lifetime(), func(ctx context.Context, _ *tidblive.Site) (*problem.List, error) {
			return c.previewLacked(ctx, find)
		})
	}, &pulumi.ResourceHookOptions{OnDryRun: true})
	hooks := []*pulumi.ResourceHook{hook}
	return pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: hooks, BeforeUpdate: hooks}), err
}

func (c *TidbCluster) previewLacked(ctx context.Context, find lackFinder) (*problem.List, error) {
	database, err := c.live()
	if err != nil {
		return nil, err
	}
	lacks, err := find(database, ctx, c.edit)
	// A user's own program may declare the things itself.
	if found := &lacks.Problems; lacks.Early || c.edit.At == "" {
		for _, one := range found.Errors {
			found.Warn(one.Path, "%s. The update waits up to %s for that, before it starts or restarts a pod", one.Message, c.lackTimeout())
		}
		found.Errors = nil
	}
	return &lacks.Problems, err
}

func (c *TidbCluster) awaitLacked(ctx context.Context, find lackFinder) error {
	database, err := c.live()
	if err != nil {
		return err
	}
	return wait.Until(ctx, c.lackTimeout(), c.run.Progress(c), func(ctx context.Context) error {
		lacks, err := find(database, ctx, c.edit)
		if err != nil {
			return err
		}
		for _, warning := range lacks.Problems.Warnings {
			c.warnOnce(warning.String())
		}
		return lacks.Problems.Err()
	})
}

func (c *TidbCluster) lackTimeout() time.Duration {
	return min(c.readyTimeout(), lackTimeout)
}
