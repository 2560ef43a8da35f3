package tidbspec

import (
	"cmp"
	"time"

	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/problem"
)

// Alerts sets when Shoal's alerts fire.
type Alerts struct {
	// BackupOlderThan is how old the newest complete snapshot may get. It must be longer than the longest gap in the
	// backup schedule. Default: 26h.
	BackupOlderThan string `json:"backupOlderThan,omitempty"`
	// LogBackupLag is how far the log backup may fall behind. Default: 15m.
	LogBackupLag string `json:"logBackupLag,omitempty"`
	// ChangefeedLag is how far a changefeed may fall behind. Default: 10m.
	ChangefeedLag string `json:"changefeedLag,omitempty"`
	// VolumeUsedPercent is how full a volume may get. Default: 85.
	VolumeUsedPercent int `json:"volumeUsedPercent,omitempty"`
	// CertificateExpiresIn is how near its end a certificate may get. Default: 336h, or a quarter of its life if that
	// is less.
	CertificateExpiresIn string `json:"certificateExpiresIn,omitempty"`
}

// PrometheusOperator has a Prometheus of your own scrape the database, and evaluate Shoal's alerts.
type PrometheusOperator struct {
	// Labels are put on the PodMonitors and the PrometheusRule, so that your Prometheus selects them.
	Labels map[string]string `json:"labels,omitempty"`
	// Alerts sets when the alerts fire.
	Alerts Alerts `json:"alerts,omitzero"`
}

// Defaulted is a copy with the defaults filled in. A Cluster's Defaulted leaves them out, so that the rules can tell
// which limits were asked for.
func (a Alerts) Defaulted() Alerts {
	return Alerts{
		BackupOlderThan: cmp.Or(a.BackupOlderThan, "26h"), LogBackupLag: cmp.Or(a.LogBackupLag, "15m"), ChangefeedLag: cmp.Or(a.ChangefeedLag, "10m"),
		VolumeUsedPercent: cmp.Or(a.VolumeUsedPercent, 85), CertificateExpiresIn: cmp.Or(a.CertificateExpiresIn, "336h"),
	}
}

func (c Cluster) validateAlerts(at problem.Path, problems *problem.List) {
	if m := c.Monitoring; m != nil {
		m.validateRemoteWriteAuth(at.Field("monitoring.remoteWriteAuth"), problems)
		if m.Alerts != nil {
			c.validateLimits(at.Field("monitoring.alerts"), *m.Alerts, problems)
		}
		if m.Alerts != nil && m.Alertmanager == "" {
			problems.Warn(at.Field("monitoring.alerts"), "page nobody, and show only in Prometheus; set monitoring.alertmanager")
		}
	}
	if c.PrometheusOperator == nil {
		return
	}
	at = at.Field("prometheusOperator")
	c.validateLimits(at.Field("alerts"), c.PrometheusOperator.Alerts, problems)
	for _, key := range plain.Keys(c.PrometheusOperator.Labels) {
		if len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(c.PrometheusOperator.Labels[key])) > 0 {
			problems.Add(at.Field("labels").Key(key), `is not a Kubernetes label; write it like release: "kube-prometheus-stack"`)
		}
	}
}

func (c Cluster) validateLimits(at problem.Path, given Alerts, problems *problem.List) {
	limits, secured := given.Defaulted(), c.TLS.Internal || c.TLS.Clients
	for _, limit := range []struct {
		key, given, least, needs string
		applies                  bool
	}{
		{"backupOlderThan", given.BackupOlderThan, "5m", "backup", c.Backup != nil},
		// TiKV flushes its log every three minutes.
		{"logBackupLag", given.LogBackupLag, "5m", "backup.log", c.Backup != nil && c.Backup.Log},
		{"changefeedLag", given.ChangefeedLag, "10s", "ticdc", c.TiCDC != nil},
		{"certificateExpiresIn", given.CertificateExpiresIn, "5m", "tls", secured},
	} {
		least, _ := time.ParseDuration(limit.least)
		switch length, err := time.ParseDuration(limit.given); {
		case limit.given == "":
		case err != nil:
			problems.Duration(at.Field(limit.key), limit.given)
		case length < least || length > 10*365*24*time.Hour:
			problems.Add(at.Field(limit.key), "%s is not a usable limit; use from %s to ten years", limit.given, limit.least)
		case !limit.applies && c.Adopt == nil: // An adopted database may run more than its spec says.
			problems.Warn(at.Field(limit.key), "has no effect until the database has %s", limit.needs)
		}
	}
	problems.Between(at.Field("volumeUsedPercent"), limits.VolumeUsedPercent, 1, 99)
	if age, err := time.ParseDuration(limits.BackupOlderThan); err == nil && c.Backup != nil && !problems.Has(at.Field("backupOlderThan")) {
		if gap := longestGap(c.Backup.Schedule); age <= gap {
			problems.Add(at.Field("backupOlderThan"), `the schedule can leave %.3g hours between snapshots, so %s would page while all is well; set it to "%dh" or more`,
				gap.Hours(), limits.BackupOlderThan, int(gap.Hours())+2)
		}
	}
	if c.Adopt != nil && secured {
		problems.Warn(at, "watch only the certificates that cert-manager issues; watch any others of the adopted database yourself")
	}
}

// longestGap is the longest time between two runs of a schedule, or 0 if it has none. Four fixed years stand for all
// time. A schedule is the same on each of its days, so only the first is gone through run by run.
func longestGap(text string) time.Duration {
	schedule, err := cron.ParseStandard(text)
	if err != nil {
		return 0
	}
	if every, is := schedule.(cron.ConstantDelaySchedule); is {
		return every.Delay
	}
	first := schedule.Next(time.Date(2024, time.December, 31, 23, 59, 59, 0, time.UTC))
	const day = 24 * time.Hour
	var longest time.Duration
	last := first
	for next := schedule.Next(last); !next.IsZero() && next.Truncate(day).Equal(first.Truncate(day)); next = schedule.Next(last) {
		longest, last = max(longest, next.Sub(last)), next
	}
	for span := last.Sub(first); !first.IsZero() && last.Year() < 2029; {
		next := schedule.Next(last)
		if next.IsZero() {
			break
		}
		longest, last = max(longest, next.Sub(last)), next.Add(span)
	}
	return longest
}
