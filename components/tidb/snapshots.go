package tidb

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/base/wait"
	"github.com/shoal-iac/shoal/internal/deploy/edits"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/tidbapi"
	"github.com/shoal-iac/shoal/internal/rules/databaseimpact"
	"github.com/shoal-iac/shoal/internal/tidb/restoresource"
	"github.com/shoal-iac/shoal/internal/tidb/tidblive"
	"github.com/shoal-iac/shoal/internal/tidb/tidbobject"
)

// snapshotInfix is between the component's name and a snapshot's, in the names of its steps.
const snapshotInfix = "/snapshot-"

// takeSnapshots declares the named snapshots, and offers the database to those that restore from it. It gives what
// to wait for in place of ready, for work that the snapshots should come before.
//
// Their Backups are no resources. Pulumi would take a snapshot again if its object were lost, and would delete the
// object with the database, whose snapshots could then not be found.
func (c *TidbCluster) takeSnapshots(ready pulumi.Resource) (last pulumi.Resource, err error) {
	last = ready
	source := restoresource.Database{Ref: c.doc.Ref(), Taken: map[string]tidbapi.Entry{}, Coming: map[string]pulumi.Resource{}}
	if c.doc.Backup != nil && !c.doc.HasFoundSchedule() {
		source.Service = new(c.storeService())
		c.run.OnDelete(c.deleteSnapshot)
		for _, name := range plain.Deref(c.doc.Backup.Snapshots) {
			if last, err = c.declareSnapshot(name, ready, last, source); err != nil {
				return nil, err
			}
		}
		if c.doc.Backup.BeforeUpgrade && c.past.Met != nil && c.past.Met.Version != c.doc.Version {
			source.Coming[databaseimpact.UpgradeSnapshot(c.doc.Version)] = c.Cluster
		}
	}
	restoresource.AddDatabase(c.run, c.args.Operator.name, c.args.Name, source)
	return last, nil
}

// declareSnapshot waits for the previous one, as each loads every TiKV.
func (c *TidbCluster) declareSnapshot(name string, ready, previous pulumi.Resource, source restoresource.Database) (pulumi.Resource, error) {
	stepName := c.name + snapshotInfix + name
	// This one is in the state before the Backup exists, so that removing the name also deletes a try that never ended.
	claim, err := step.New(c.run, stepName, step.Work[tidbobject.Ref]{Input: c.doc.Ref()}, pulumi.Parent(c), step.After(ready), step.After(c.storeAccess...))
	if err != nil {
		return nil, err
	}
	_, stored, err := step.Discover(c.run, stepName, step.Discovery[tidbobject.Ref, tidbapi.Entry]{
		Asked: c.doc.Ref(),
		Find: func(ctx context.Context) (tidbapi.Entry, error) {
			return c.snapshot(ctx, name, c.doc.Version, time.Time{})
		},
	}, pulumi.Parent(c), step.After(claim, previous))
	if err != nil {
		return nil, err
	}
	taken, err := step.Discovered[tidbobject.Ref, tidbapi.Entry](c.run.State, stepName, c.doc.Ref())
	if taken != nil {
		source.Taken[name] = *taken
	} else {
		source.Coming[name] = stored
	}
	return stored, err
}

// snapshot takes one with the BR of the version that runs, unless one of its name has succeeded after since.
func (c *TidbCluster) snapshot(ctx context.Context, name, running string, since time.Time) (tidbapi.Entry, error) {
	bucket, err := c.bucketName(ctx)
	if err != nil {
		return tidbapi.Entry{}, err
	}
	database, err := c.live()
	if err != nil {
		return tidbapi.Entry{}, err
	}
	doc := c.doc
	doc.Version = running
	taken, err := database.TakeSnapshot(ctx, doc.NamedSnapshot(name, c.args.Store.Region, bucket, c.args.Store.Prefix, time.Now()), since, c.poller(database))
	switch {
	case wait.IsPermanent(err):
		return taken, fmt.Errorf("the snapshot %s of %s has failed: %w\nFix the cause, and the next `pulumi up` tries again", name, c.doc.Name, err)
	case err != nil:
		return taken, fmt.Errorf("the snapshot %s of %s is not complete: %w\nThe next `pulumi up` waits again. To wait longer, raise readyTimeout", name, c.doc.Name, err)
	}
	c.run.Progress(c)(fmt.Sprintf("the snapshot %s has the data of %s, in %s", name, taken.Time.Format(time.RFC3339), taken.Address))
	return taken, nil
}

func (c *TidbCluster) poller(database tidblive.Database) tidblive.Poller {
	return func(ctx context.Context, done func(context.Context) error) error {
		return wait.Until(ctx, c.readyTimeout(), c.run.Progress(c), database.WithWarnings(done))
	}
}

// deleteSnapshot deletes the files of a name that has left the list. Only a declared database with backups has this
// handler, and a destroy passes it by, so nothing else deletes them.
func (c *TidbCluster) deleteSnapshot(args *pulumi.ResourceHookArgs) error {
	rest, own := strings.CutPrefix(args.Name, c.name+snapshotInfix)
	name, _, isInner := strings.Cut(rest, ".")
	if !own || args.Type != step.Type || slices.Contains(plain.Deref(c.doc.Backup.Snapshots), name) || c.run.Destroying() {
		return nil
	}
	// This goes by the state, because the guard knows nothing of a snapshot whose update failed later on.
	taken, err := step.Discovered[tidbobject.Ref, tidbapi.Entry](c.run.State, c.name+snapshotInfix+name, c.doc.Ref())
	if err != nil {
		return err
	}
	if remedy := edits.HowToAllowDeletion(c.run, c.name, c.edit.At, "backup.snapshots"); taken != nil && c.args.Protect && remedy != "" {
		return fmt.Errorf("the snapshot %s of %s was not deleted, because the database is protected; %s", name, c.doc.Name, remedy)
	}
	if isInner {
		return nil
	}
	if owner, err := step.OldInput[tidbobject.Ref](args); err != nil || owner == nil || *owner != c.doc.Ref() {
		return err
	}
	if c.run.DryRun() {
		if taken != nil {
			c.run.Warnings(nil)(fmt.Sprintf("this deletes %s, the snapshot %s of %s; to keep it, list its name in backup.snapshots", taken.Address, name, c.doc.Name))
		}
		return nil
	}
	database, err := c.live()
	if err != nil {
		return err
	}
	found, err := database.DeleteSnapshot(c.run.Lifetime(), name, c.poller(database))
	if err != nil {
		return fmt.Errorf("the snapshot %s of %s was not deleted: %w", name, c.doc.Name, err)
	}
	if !found && taken != nil {
		c.run.Warnings(nil)(fmt.Sprintf("the Backup of the snapshot %s of %s is gone, so Shoal cannot delete its files; if they are still in %s, delete them yourself", name, c.doc.Name, taken.Address))
	}
	return nil
}
