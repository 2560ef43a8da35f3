package tidblive

import (
	"context"
	"errors"
	"fmt"

	"github.com/shoal-iac/shoal/internal/base/wait"
	"github.com/shoal-iac/shoal/internal/kube/tidbapi"
)

// Restored is nil once the named Restore has succeeded.
func (d Database) Restored(ctx context.Context, name string) error {
	restore, err := tidbapi.GetRestore(ctx, d.Client.Custom, d.namespace(), name)
	if err != nil {
		return err
	}
	for _, end := range []string{"Failed", "Invalid"} {
		if failed, why := restore.Is(end); failed {
			return wait.Permanent(fmt.Errorf("the restore failed: %s; correct restore and run `pulumi up`, or to retry the same restore, delete Restore %s/%s and run `pulumi up --refresh`", why, d.namespace(), name))
		}
	}
	if done, _ := restore.Is("Complete"); !done {
		return errors.New("the restore is running")
	}
	return nil
}

// Logging is nil once a log backup runs.
func (d Database) Logging(ctx context.Context) error {
	backups, err := tidbapi.Backups(ctx, d.Client.Custom, d.namespace())
	if err != nil {
		return err
	}
	for _, backup := range backups {
		if backup.Spec.BackupMode != "log" {
			continue
		}
		if backup.Status.Phase == "Running" {
			return nil
		}
		if failed, why := backup.Is("Failed"); failed {
			return wait.Permanent(fmt.Errorf("the log backup failed: %s; once you have fixed that, turn backup.log off for one update, then on again", why))
		}
	}
	return errors.New("the log backup has not started")
}
