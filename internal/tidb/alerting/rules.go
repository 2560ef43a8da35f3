package alerting

import (
	"fmt"
	"time"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
)

// Rules is a rule file, and also the spec of a PrometheusRule.
type Rules struct {
	Groups []Group `json:"groups"`
}

// Group is rules that are evaluated together.
type Group struct {
	Name  string `json:"name"`
	Rules []Rule `json:"rules"`
}

// Rule is one alert.
type Rule struct {
	Alert       string            `json:"alert"`
	Expr        string            `json:"expr"`
	For         string            `json:"for"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

const (
	critical, warning = "critical", "warning"

	components = "pd|tikv|tidb|tiflash|ticdc|tiproxy"
)

// Rules takes valid limits.
func (s Subject) Rules(limits tidbspec.Alerts) Rules {
	certificates := s.certificateRules(limits)
	limits = limits.Defaulted()
	var rules []Rule
	for _, some := range [][]Rule{s.componentRules(), s.backupRules(limits), s.changefeedRules(limits), s.volumeRules(limits), certificates} {
		rules = append(rules, some...)
	}
	return Rules{[]Group{{"shoal-" + s.cluster(), rules}}}
}

// rule gives the urgency as level, which the stock rules use, and as severity, which most others do.
func (s Subject) rule(name, urgency, lasts, expr, summary string) Rule {
	return Rule{
		Alert: "Shoal" + name, Expr: expr, For: lasts,
		Labels:      plain.Union(s.Labels(), map[string]string{"level": urgency, "severity": urgency}),
		Annotations: map[string]string{"summary": summary},
	}
}

// series selects a metric of the database's own targets, since a Prometheus may scrape several databases.
func (s Subject) series(metric string, matchers ...string) string {
	selector := fmt.Sprintf("%s=%q", clusterLabel, s.cluster())
	for _, matcher := range matchers {
		selector += "," + matcher
	}
	return metric + "{" + selector + "}"
}

// object selects a metric of the exporter, which also sees the neighbours in a shared namespace.
func (s Subject) object(metric string, matchers ...string) string {
	return s.series(metric, append([]string{fmt.Sprintf("%s=%q", ownerLabel, s.Name)}, matchers...)...)
}

func seconds(length string) int {
	parsed, _ := time.ParseDuration(length) // Validation has parsed it.
	return int(parsed.Seconds())
}

func (s Subject) componentRules() []Rule {
	const own = `component=~"` + components + `"`
	// A TiFlash pod is two targets. A pod that is pending or gone is none, and so has no "up" to be 0.
	pods := fmt.Sprintf("min by (component, instance) (%s)", s.series("up", own))
	wanted := fmt.Sprintf("max by (component) (%s)", s.object(replicasMetric, own))
	return []Rule{
		s.rule("ComponentDown", critical, "5m", pods+" == 0", "{{ $labels.instance }} does not answer"),
		s.rule("PodsMissing", critical, "15m", fmt.Sprintf("%s - (count by (component) (%s) or 0 * %[1]s) > 0", wanted, pods),
			"{{ $labels.component }} lacks {{ $value }} of its pods"),
		s.rule("ExporterSilent", critical, "15m", fmt.Sprintf("max(absent(%s))", s.object(createdMetric)),
			"The exporter gives no metrics, so the alerts for missing pods, backups and certificates cannot fire"),
	}
}

func (s Subject) backupRules(limits tidbspec.Alerts) []Rule {
	age := seconds(limits.BackupOlderThan)
	// Backup objects go with their schedule, so the rule looks back. A database with no snapshot counts from its creation.
	newest := fmt.Sprintf("max(max_over_time(%s[%ds]) or %s)",
		s.object(completedMetric, `phase="Complete"`, `mode!="log"`, fmt.Sprintf("filter!=%q", NoTables)), age, s.object(createdMetric))
	logs := s.object(createdMetric, `log="true"`)
	// 1 is paused and 2 is failed, in TiKV's components/backup-stream/src/metrics.rs.
	stopped := fmt.Sprintf("max(%s) > 0", s.series("tikv_log_backup_task_status"))
	// The checkpoint is milliseconds, shifted by 18 bits. A TiDB that no longer advances it keeps its last value.
	current := fmt.Sprintf("time() - max(%s) / 262144000 <= %d", s.series("tidb_log_backup_last_checkpoint"), seconds(limits.LogBackupLag))
	return []Rule{
		s.rule("NoRecentSnapshot", critical, "5m", fmt.Sprintf("time() - %s > %d and on () %s", newest, age, s.object(createdMetric, `snapshots="true"`)),
			"No snapshot has completed in "+limits.BackupOlderThan),
		s.rule("LogBackupStopped", critical, "5m", stopped, "The log backup {{ if eq $value 1.0 }}is paused{{ else }}has failed{{ end }}"),
		s.rule("LogBackupBehind", critical, "15m", fmt.Sprintf("max(%s) unless (%s) unless (%s)", logs, current, stopped),
			"The log backup is gone, or more than "+limits.LogBackupLag+" behind"),
	}
}

// changefeedRules follow FeedState.ToInt in TiCDC: 0 normal, 1 pending, 2 failed, 3 stopped, 4 finished, 5 removed,
// 6 warning. A feed that does not run may report no lag.
func (s Subject) changefeedRules(limits tidbspec.Alerts) []Rule {
	state := fmt.Sprintf("max by (changefeed) (%s)", s.series("ticdc_owner_status"))
	lag := fmt.Sprintf("max by (changefeed) (%s)", s.series("ticdc_owner_checkpoint_ts_lag"))
	return []Rule{
		s.rule("ChangefeedFailed", critical, "1m", state+" == 2", "The changefeed {{ $labels.changefeed }} has failed"),
		s.rule("ChangefeedMissing", critical, "15m", fmt.Sprintf("max by (changefeed) (%s) unless %s", s.object("", `__name__=~"`+feedMetric+`[0-9]+"`), state),
			"TiCDC does not report the changefeed {{ $labels.changefeed }}"),
		s.rule("ChangefeedStalled", critical, "15m", fmt.Sprintf("%s == 1 or %[1]s == 6", state),
			"The changefeed {{ $labels.changefeed }} keeps retrying after an error"),
		// A pause may be meant, but TiCDC keeps the changes for only so long.
		s.rule("ChangefeedPaused", warning, "1h", state+" == 3", "The changefeed {{ $labels.changefeed }} is paused"),
		s.rule("ChangefeedLagging", critical, "5m", fmt.Sprintf("%s > %d unless (%s >= 2 <= 5)", lag, seconds(limits.ChangefeedLag), state),
			"The changefeed {{ $labels.changefeed }} is more than "+limits.ChangefeedLag+" behind"),
	}
}

func (s Subject) volumeRules(limits tidbspec.Alerts) []Rule {
	claims := fmt.Sprintf(`{namespace=%q,persistentvolumeclaim=~".+-%s-(%s|monitor|tidb-dashboard)-[0-9]+"}`, s.Namespace, s.Name, components)
	return []Rule{
		s.rule("VolumeFillingUp", critical, "5m",
			fmt.Sprintf("max by (persistentvolumeclaim) (100 - 100 * %s%s / (%s%[2]s > 0)) > %[4]d", availableMetric, claims, capacityMetric, limits.VolumeUsedPercent),
			`The volume of {{ $labels.persistentvolumeclaim }} is {{ printf "%.0f" $value }}% full`),
		s.rule("VolumesUnwatched", warning, "30m", fmt.Sprintf("max(absent(%s%s))", capacityMetric, claims),
			"The kubelets report on none of the volumes, so ShoalVolumeFillingUp cannot fire"),
	}
}

// certificateRules takes the limits as they were written.
func (s Subject) certificateRules(limits tidbspec.Alerts) []Rule {
	secrets := fmt.Sprintf(`secret=~"%s-((%s)-cluster|cluster-client|tidb-server|tidb-client)-secret"`, s.Name, components)
	issued := s.series(notBeforeMetric, fmt.Sprintf(`secret="%s-tidb-server-secret"`, s.Name))
	end, limit := fmt.Sprintf("min by (secret) (%s > 0)", s.series(notAfterMetric, secrets)), limits.Defaulted().CertificateExpiresIn
	near := fmt.Sprintf("%s - time() < %d", end, seconds(limit))
	if limits.CertificateExpiresIn == "" { // cert-manager renews with a third left, so a short certificate is not late before that.
		near += fmt.Sprintf(" < (%s - min by (secret) (%s)) / 4", end, s.series(notBeforeMetric, secrets))
	}
	return []Rule{
		s.rule("CertificateExpiring", critical, "15m", near, "The certificate in {{ $labels.secret }} has less than "+limit+" left"),
		// TiDB goes on showing clients the certificate that it started with, whose end cert-manager no longer reports.
		s.rule("CertificateNotLoaded", warning, "1h",
			fmt.Sprintf("max by (instance) (%s) < on () group_left () max(%s)", s.series("process_start_time_seconds", `component="tidb"`), issued),
			"{{ $labels.instance }} started before its certificate for clients was renewed; restart it"),
	}
}

// Wanted reports whether any Prometheus evaluates Shoal's alerts for the database.
func Wanted(spec tidbspec.Cluster) bool {
	return spec.PrometheusOperator != nil || spec.Monitoring != nil && spec.Monitoring.Alerts != nil
}
