package tidbobject

import (
	"path"
	"strconv"
	"strings"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/base/versions"
)

// HasFoundMonitor reports whether the database's monitoring is a TidbMonitor that was taken over.
func (d Database) HasFoundMonitor() bool {
	return d.Monitoring != nil && d.Origin != nil && d.Origin.Monitor != nil
}

// HasFoundSchedule reports whether its backups are a BackupSchedule that was taken over.
func (d Database) HasFoundSchedule() bool {
	return d.Backup != nil && d.Origin != nil && d.Origin.Schedule != nil
}

// FoundMonitor is the TidbMonitor that was taken over, with the edits since.
func (d Database) FoundMonitor() map[string]any {
	was, object := d.asFound(), plain.Clone(d.Origin.Monitor)
	spec, old, now := object["spec"].(table), plain.Tree(was.Monitor().Spec), plain.Tree(d.Monitor().Spec)
	if prometheus, _ := MonitorVersions(was.Monitoring); !versions.Older(prometheus, "v3.0.0") && !amendsPrometheus(spec) {
		// It runs with the operator's own command, which follows the other fields.
		delete(old, "additionalContainers")
		delete(now, "additionalContainers")
	}
	carry(spec, old, now)
	insist(spec, was.monitorVersions(), d.monitorVersions(), now)
	return object
}

func amendsPrometheus(spec table) bool {
	containers, _ := plain.Convert[[]struct{ Name string }](spec["additionalContainers"]) // The API server has checked them.
	for _, container := range containers {
		if container.Name == "prometheus" {
			return true
		}
	}
	return false
}

func (d Database) monitorVersions() table {
	return table{"prometheus": table{"version": d.Monitoring.PrometheusVersion}, "grafana": table{"version": d.Monitoring.GrafanaVersion}}
}

// FoundSchedule is the BackupSchedule that was taken over, with the edits since. It keeps its name and its store, so
// its Backups stay and its log backup runs on.
func (d Database) FoundSchedule() map[string]any {
	was, object := d.asFound(), plain.Clone(d.Origin.Schedule)
	spec := object["spec"].(table)
	carry(spec, was.scheduleSettings(), d.scheduleSettings())
	for _, key := range []string{"backupTemplate", "logBackupTemplate", "compactBackupTemplate"} {
		// BR must have the cluster's version. With no tag, the operator sees to that.
		image, _ := plain.At(spec, key, "toolImage").(string)
		registry, name := path.Split(image)
		if end := strings.IndexAny(name, ":@"); end >= 0 && d.Version != was.Version {
			spec[key].(table)["toolImage"] = registry + name[:end] + ":" + d.Version
		}
	}
	return object
}

func (d Database) scheduleSettings() table {
	return table{"schedule": d.Backup.Schedule, "maxReservedTime": strconv.Itoa(24*d.Backup.RetentionDays) + "h"}
}

// BackupAddress is the folder that the schedule which was taken over writes its snapshots to.
func (o Origin) BackupAddress() string {
	for _, holder := range [][]string{{"spec", "backupTemplate"}, {"spec"}} {
		for _, store := range [][2]string{{"s3", "s3://"}, {"gcs", "gs://"}} {
			place, _ := plain.Convert[location](plain.At(o.Schedule, append(holder, store[0])...)) // The API server has checked it.
			if place.Bucket != "" {
				return strings.TrimSuffix(store[1]+place.Bucket+"/"+strings.Trim(place.Prefix, "/"), "/")
			}
		}
	}
	return ""
}
