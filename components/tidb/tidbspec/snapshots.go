package tidbspec

import (
	"regexp"
	"slices"
	"strings"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/databaseimpact"
)

// A name is in that of a Job, which has 63 characters. It has no dot, so it cannot be that of an upgrade's snapshot.
const listedName = `[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?`

var (
	snapshotName    = regexp.MustCompile(`^` + listedName + `$`)
	anySnapshotName = regexp.MustCompile(`^(` + listedName + `|before-v\d+\.\d+\.\d+)$`)
)

func (b *Backup) validateSnapshots(at problem.Path, problems *problem.List) {
	for i, name := range plain.Deref(b.Snapshots) {
		if !snapshotName.MatchString(name) {
			problems.Add(at.Index(i), `%q is not a snapshot's name; use at most 40 lower-case letters, digits and "-", like "before-migration"`, name)
		}
	}
	problems.Distinct(at, plain.Deref(b.Snapshots))
}

func editsSnapshots(old, now Cluster) change.Verdict {
	before, after := plain.Deref(old.Backup.Snapshots), plain.Deref(now.Backup.Snapshots)
	removed, added := without(before, after), without(after, before)
	switch {
	case len(removed) > 0:
		verdict := change.Is(change.Delete, "these snapshots will be deleted from the bucket: %s", strings.Join(removed, ", ")).Warned()
		verdict.LosesNoData = true // The database keeps its own. Under protection, the guard still wants an allowance.
		return verdict
	case len(added) == 0:
		return change.Is(change.InPlace, "the order has no effect")
	case old.Version != now.Version && !now.Backup.BeforeUpgrade:
		return change.Is(change.InPlace, "a new name is taken after the upgrade, so it is no way back; for that, set backup.beforeUpgrade").Warned()
	}
	return change.Verdict{}
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

const versionCases = "An older version is refused. With `backup.beforeUpgrade`, so is a newer one in the update that adds `backup`."

func editsVersion(old, now Cluster) change.Verdict {
	if verdict := Downgrade(old.Version, now.Version); verdict.Impact != "" || now.Backup == nil || !now.Backup.BeforeUpgrade {
		return verdict
	}
	if old.Backup == nil {
		return databaseimpact.UpgradeWithNewBackup()
	}
	return change.Is(change.Rolling, "the snapshot %s is taken, and then %s: PD, TiFlash, TiKV, TiDB, TiCDC", databaseimpact.UpgradeSnapshot(now.Version), podsRoll)
}
