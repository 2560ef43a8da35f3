package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/kube/tidbapi"
)

const (
	// timeToStart and timeToFinish are how long after its time a snapshot may be waiting, and running.
	timeToStart, timeToFinish = time.Hour, 24 * time.Hour
	// longestLag is where PingCAP's alert becomes critical (LogBackupRunningRPOMoreThan30m).
	longestLag = 30 * time.Minute
)

// checkBackups goes by age, because backups can stop with no object that has failed.
func (c cluster) checkBackups(ctx context.Context, subject string, at home, spec tidbspec.Cluster) []Row {
	declared := spec.Backup
	if declared == nil {
		return nil
	}
	base := "/apis/pingcap.com/v1alpha1/namespaces/" + at.namespace
	schedules, err := list[tidbapi.Schedule](ctx, c, base+"/backupschedules")
	if err != nil {
		return []Row{unknown(subject, "schedule", err)}
	}
	i := slices.IndexFunc(schedules, func(one tidbapi.Schedule) bool {
		if spec.Adopt != nil { // A schedule that was taken over keeps its name.
			return one.Spec.BackupTemplate.BR.Cluster == at.name
		}
		return one.Metadata.Name == tidbapi.SnapshotSchedule || strings.HasPrefix(one.Metadata.Name, tidbapi.LogSchedulePrefix)
	})
	if i < 0 {
		return []Row{compared(subject, "schedule", declared.Schedule, "absent", false)}
	}
	schedule := schedules[i]
	live := schedule.Spec.Schedule
	times := cmp.Or(declared.Schedule, live) // An adopted database keeps its times, unless the file gives others.
	if schedule.Spec.Pause {
		live = "paused"
	}
	rows := []Row{compared(subject, "schedule", times, live, live == times)}
	backups, err := list[tidbapi.Backup](ctx, c, base+"/backups")
	if err != nil {
		return append(rows, unknown(subject, "snapshot", err))
	}
	snapshots, log := schedule.Own(backups)
	now := time.Now()
	rows = append(rows, checkSnapshots(subject, times, schedule.Metadata.CreationTimestamp.Time, snapshots, now))
	if declared.Log {
		rows = append(rows, checkLog(subject, log, now))
	}
	for _, name := range plain.Deref(declared.Snapshots) {
		rows = append(rows, checkNamed(subject, at.name, name, backups))
	}
	return rows
}

func checkNamed(subject, cluster, name string, backups []tidbapi.Backup) Row {
	live := "absent"
	for _, one := range backups {
		if one.Metadata.Labels[tidbapi.SnapshotLabel] != name || !one.IsOf(cluster) {
			continue
		}
		if entry, good := one.Entry(); good {
			return compared(subject, "snapshot "+name, "taken", "taken at "+entry.Time.Format(time.RFC3339)+", "+entry.Address, true)
		}
		live = one.Metadata.Name + " " + progress(one)
	}
	return compared(subject, "snapshot "+name, "taken", live, false)
}

func checkSnapshots(subject, expression string, created time.Time, snapshots []tidbapi.Backup, now time.Time) Row {
	times, err := cron.ParseStandard(expression)
	if err != nil {
		return unknown(subject, "snapshot", err)
	}
	var good, last tidbapi.Backup
	for _, one := range snapshots {
		if one.Status.Phase == tidbapi.Complete && one.Status.CommitTs.Time().After(good.Status.CommitTs.Time()) {
			good = one
		}
		if !one.Metadata.CreationTimestamp.Before(&last.Metadata.CreationTimestamp) {
			last = one
		}
	}
	live, due := "none", times.Next(created.UTC())
	if taken := good.Status.CommitTs.Time(); !taken.IsZero() {
		live, due = fmt.Sprintf("%s old, %s", age(taken, now), good.Status.BackupPath), times.Next(taken)
		// The operator starts no snapshot until the one before has ended.
		if ended := taken.Add(good.Status.TimeCompleted.Sub(good.Status.TimeStarted.Time)); ended.After(due) {
			due = ended
		}
	}
	limit := due.Add(timeToStart)
	if last.Status.Phase == tidbapi.Running {
		limit = due.Add(timeToFinish)
	}
	late := now.After(limit)
	if late && good.Metadata.Name == "" {
		// The operator deletes a Backup object by age, even that of the snapshot which pruning spares.
		live = "none on record, but the bucket may have an older one"
	}
	if late && last.Metadata.Name != good.Metadata.Name {
		live += "; " + last.Metadata.Name + " " + progress(last)
	}
	return compared(subject, "snapshot", "next by "+limit.Format(time.RFC3339), live, !late)
}

func progress(backup tidbapi.Backup) string {
	if backup.Status.Phase == "" {
		return "has not started, and cannot while the database is not ready"
	}
	return "is " + backup.State()
}

func checkLog(subject string, log *tidbapi.Backup, now time.Time) Row {
	declared := "at most " + duration.HumanDuration(longestLag) + " behind"
	if log == nil {
		return compared(subject, "log", declared, "absent", false)
	}
	since := log.Metadata.CreationTimestamp.Time
	live := "no checkpoint after " + age(since, now)
	if checkpoint := log.Status.LogCheckpointTs.Time(); !checkpoint.IsZero() {
		since, live = checkpoint, fmt.Sprintf("%s behind, at %s, %s", age(checkpoint, now), checkpoint.Format(time.RFC3339), log.Status.BackupPath)
	}
	halted := slices.Contains([]string{tidbapi.Paused, tidbapi.Stopped, tidbapi.Failed, tidbapi.Invalid, tidbapi.RetryFailed}, log.Status.Phase)
	if halted {
		live += "; " + log.Metadata.Name + " " + progress(*log)
	}
	return compared(subject, "log", declared, live, !halted && now.Sub(since) <= longestLag)
}

// age is never negative, although the cluster's clock may be ahead.
func age(moment, now time.Time) string { return duration.HumanDuration(max(now.Sub(moment), 0)) }
