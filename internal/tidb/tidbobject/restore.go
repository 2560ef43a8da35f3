package tidbobject

import (
	"time"

	"github.com/shoal-iac/shoal/internal/base/names"
	"github.com/shoal-iac/shoal/internal/kube/tidbapi"
	"github.com/shoal-iac/shoal/internal/site/backups"
)

// RestoreSpec is the spec of a Restore.
type RestoreSpec struct {
	job
	RestoreMode    string   `json:"restoreMode"`
	PitrRestoredTs string   `json:"pitrRestoredTs,omitempty"`
	PitrSnapshot   *storage `json:"pitrFullBackupStorageProvider,omitempty"`
}

// RestoreJob fills the database. A Restore runs once, so a corrected one gets another name.
func (d Database) RestoreJob() Object[RestoreSpec] {
	from := func(address string) job {
		bucket, prefix := backups.Split(address)
		return d.job(d.Restore.Region, bucket, prefix)
	}
	spec := RestoreSpec{job: from(d.Restore.Snapshot), RestoreMode: "snapshot"}
	if d.Restore.Time != "" {
		moment, _ := time.Parse(time.RFC3339, d.Restore.Time) // Validation has parsed it.
		// A TiDB timestamp has no time zone to get wrong.
		spec = RestoreSpec{from(d.Restore.Log), "pitr", string(tidbapi.TimestampAt(moment)), new(spec.storage)}
	}
	// The source's accounts stay behind, so that root has the password in this stack's outputs.
	spec.BR.Options = []string{"--with-sys-table=false"}
	return Object[RestoreSpec]{pingcap("Restore"), d.meta("from-" + names.Hash(d.Restore)), spec}
}
