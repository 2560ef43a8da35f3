package tidb

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/base/wait"
	"github.com/shoal-iac/shoal/internal/deploy/kubeobject"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/tidb/tidblive"
	"github.com/shoal-iac/shoal/internal/tidb/tidbobject"
	"github.com/shoal-iac/shoal/internal/tidb/tidbstate"
)

// pinReleasedObjects stores the UIDs that a database from the first release has. Its waits stored no UID, so they
// leave these out, and upgrading Shoal runs none of them again.
func (c *TidbCluster) pinReleasedObjects() error {
	if !c.past.Unmarked() {
		return nil
	}
	// The step is no child of the component, so that nothing that is deployed comes to depend on it.
	run, err := step.Begin(c.run.Context)
	if err != nil {
		return err
	}
	c.releasedUIDs, err = step.Pin(run, c.name+"/first-uids", func(last *[]string) ([]string, error) {
		if last != nil {
			return *last, nil
		}
		return tidbstate.AwaitedUIDs(c.run.State, c.name), nil
	})
	return err
}

// awaitObject declares a step that waits until done. It runs again when its input changes, and so when the object
// is made again, because input gets the object's UID.
func (c *TidbCluster) awaitObject(
	child string, object *Object, input func(uid string) any, done func(context.Context, tidblive.Database) error, opts ...pulumi.ResourceOption,
) (pulumi.Resource, error) {
	text := kubeobject.UID(object).ApplyT(func(uid string) string {
		if slices.Contains(c.releasedUIDs, uid) {
			uid = ""
		}
		return plain.JSON(input(uid))
	}).(pulumi.StringOutput)
	return step.OnChange(c.run, c.name+"/"+child, text, func(ctx context.Context) error { return c.await(ctx, done) },
		append(opts, step.After(object), pulumi.Parent(c))...)
}

// withUID is the input of a wait that otherwise stores only a name.
func withUID(name string) func(uid string) any {
	return func(uid string) any { return strings.TrimSuffix(name+"@"+uid, "@") }
}

func (c *TidbCluster) awaitGoal(opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	goal := c.edit.Goal
	input := func(uid string) any {
		return struct {
			tidbobject.Goal
			UID string `json:"uid,omitempty"`
		}{goal, uid}
	}
	return c.awaitObject("ready", c.Cluster, input, func(ctx context.Context, database tidblive.Database) error {
		defer c.keepProxyClosed(ctx, database)
		// Both run in each poll, as a version that has started may write before the goal is met.
		if err := cmp.Or(database.Reached(ctx, goal), database.RememberMonitor(ctx)); err != nil {
			if c.past.Met != nil && c.past.Met.Version != goal.Version {
				_ = database.RememberVersion(ctx) // The next poll tries again.
			}
			return err
		}
		return database.Remember(ctx, goal, c.edit.Object)
	}, opts...)
}

func (c *TidbCluster) await(ctx context.Context, done func(context.Context, tidblive.Database) error) error {
	database, err := c.live()
	if err != nil {
		return err
	}
	err = wait.Until(ctx, c.readyTimeout(), c.run.Progress(c), database.WithWarnings(func(ctx context.Context) error { return done(ctx, database) }))
	if wait.IsPermanent(err) {
		return fmt.Errorf("%s is not ready: %w", c.doc.Name, err)
	}
	if err != nil {
		return fmt.Errorf("%s is not ready: %w\nThe operator keeps working, and the next `pulumi up` waits again. To wait longer, raise readyTimeout", c.doc.Name, err)
	}
	return nil
}

func (c *TidbCluster) readyTimeout() time.Duration {
	timeout, _ := time.ParseDuration(c.doc.ReadyTimeout) // Validation has parsed it.
	return timeout
}
