package tidbspec

import (
	"github.com/shoal-iac/shoal/internal/base/versions"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/problem"
)

// anyPart has the keys of every kind of part, so that one table serves them all.
type anyPart struct {
	role        Role
	internalTLS bool
	Component
	Version       string   `json:"version"`
	RetentionDays int      `json:"retentionDays"`
	Dashboard     bool     `json:"dashboard"`
	Expose        bool     `json:"expose"`
	Alertmanager  string   `json:"alertmanager"`
	RemoteWrite   []string `json:"remoteWrite"`
	Prometheus    string   `json:"prometheusVersion"`
	Grafana       string   `json:"grafanaVersion"`

	RemoteWriteAuth map[string]RemoteWriteAuth `json:"remoteWriteAuth"`
	Alerts          *Alerts                    `json:"alerts"`
}

func (c Cluster) flatten(part Part) anyPart {
	if part.Role == Monitor {
		m := c.Monitoring
		return anyPart{role: Monitor, Component: Component{Workload: m.Workload}, RetentionDays: m.RetentionDays,
			Dashboard: m.Dashboard, Expose: m.Expose, Alertmanager: m.Alertmanager, RemoteWrite: m.RemoteWrite,
			Prometheus: m.PrometheusVersion, Grafana: m.GrafanaVersion, RemoteWriteAuth: m.RemoteWriteAuth, Alerts: m.Alerts}
	}
	flat := anyPart{role: part.Role, internalTLS: c.TLS.Internal, Component: *part.Component}
	if part.Role == TiProxy {
		flat.Version = c.TiProxy.Version
	}
	return flat
}

// PartImpact says what editing each field of a component, or of monitoring, does.
func PartImpact() change.Table[anyPart] {
	alertLimit := change.Row[anyPart]{Impact: change.Rolling, Reason: monitorRolls}
	speed := change.Row[anyPart]{Impact: change.InPlace, Reason: "volumes are modified while in use, and their storage class is made again for later ones",
		Cases: "The preview refuses it while the cloud takes no further modification of a volume."}
	return change.Table[anyPart]{
		"replicas": {Impact: change.InPlace, Reason: "nodes are added before pods, and removed after them",
			Override: scales, Cases: "Reducing PD to fewer than 3 is refused. Reducing TiFlash gets a warning, and so does reducing TiProxy to 0. With `tls.internal`, taking TiProxy to or from 0 is `rolling`, because TiDB restarts."},
		"nodes": {Delegated: true},
		"pool": {Impact: change.Rolling, Reason: "pods move to the other nodes in turn",
			Cases: "The edit is refused if a volume could be left with no node in its zone."},
		"resources.cpu":    {Impact: change.Rolling, Reason: podsRoll},
		"resources.memory": {Impact: change.Rolling, Reason: podsRoll},
		"storage.size": {Impact: change.InPlace, Reason: "volumes grow while in use",
			Override: resizes, Cases: "A smaller size is refused, unless it takes back growth that never landed. Growth is refused if the storage class does not allow it. Any change is refused for local disks and for monitoring."},

		"storage.iops":          speed,
		"storage.throughput":    speed,
		"storage.encryptionKey": {Impact: change.Refused, Reason: "existing volumes would keep their key; " + viaRestore},
		"storage.class":         {Impact: change.Refused, Reason: "the operator would leave the existing volumes in their class; " + viaRestore},
		"storage.local":         {Impact: change.Refused, Reason: "data cannot move between local disks and volumes; " + viaRestore},

		"storageVolumes": {Impact: change.InPlace, Reason: "volumes grow while in use", Override: editsVolumes, Cases: volumesCases},

		"sortVolume": sortVolumeRow(), "sortVolume.size": sortVolumeRow(), "sortVolume.class": sortVolumeRow(),

		"config": {Impact: change.Rolling, Reason: podsRoll,
			Override: editsFirstStartSetting, Cases: firstStartCases},
		"guaranteed": {Impact: change.Rolling, Reason: podsRoll + ", unless they have that class already",
			Override: unsetsClass, Cases: "Removing the key leaves the pods as they are."},
		"prometheusVersion": monitorVersion(func(p anyPart) string { return p.Prometheus }),
		"grafanaVersion":    monitorVersion(func(p anyPart) string { return p.Grafana }),

		"version":       {Impact: change.Rolling, Reason: "TiProxy's " + podsRoll},
		"retentionDays": {Impact: change.Rolling, Reason: monitorRolls},
		"dashboard":     {Impact: change.InPlace, Reason: "the dashboard is added or removed"},
		"expose":        {Impact: change.InPlace, Reason: "load balancers are added or removed"},
		"alertmanager":  {Impact: change.Rolling, Reason: monitorRolls},
		"remoteWrite":   {Impact: change.Rolling, Reason: monitorRolls},

		"remoteWriteAuth": {Impact: change.Rolling, Reason: monitorRolls,
			Cases: "A new value of the secret restarts nothing. The key is refused for a TidbMonitor that was taken over."},
		"alerts": {Impact: change.Rolling, Reason: monitorRolls + "; alerts, and samples for remoteWrite, gain or lose the labels stack, site and database",
			Cases: "It is refused for a TidbMonitor that was taken over."},
		"alerts.backupOlderThan": alertLimit, "alerts.logBackupLag": alertLimit, "alerts.changefeedLag": alertLimit,
		"alerts.volumeUsedPercent": alertLimit, "alerts.certificateExpiresIn": alertLimit,
	}
}

func unsetsClass(_, now anyPart) change.Verdict {
	if now.Guaranteed == nil {
		return change.Is(change.InPlace, "the pods keep their class; to change it, set the key")
	}
	return change.Verdict{}
}

// monitorVersion leaves the refusal of an older version to the live check, so that one which never started can be
// taken back.
func monitorVersion(of func(anyPart) string) change.Row[anyPart] {
	return change.Row[anyPart]{
		Impact: change.Rolling, Reason: monitorRolls + ", unless it runs that version already",
		Cases: "A version that is older than one that has used the volume is refused. Removing the key keeps the deployed version.",
		Override: func(old, now anyPart) change.Verdict {
			switch {
			case of(now) == "":
				return change.Is(change.InPlace, "monitoring keeps %s; to change that, name a version", of(old))
			case versions.Older(of(now), of(old)):
				return change.Is(change.Rolling, "%s; the preview refuses this if %s has started, as an older version may not read its data", monitorRolls, of(old)).Warned()
			}
			return change.Verdict{}
		},
	}
}

func scales(old, now anyPart) change.Verdict {
	const cutOff = "clients are cut off from when TiProxy stops until the load balancer has moved to TiDB"
	// The operator gives TiDB the key that signs sessions only while TiProxy has replicas.
	signs := now.role == TiProxy && now.internalTLS
	switch from, to := *old.Replicas, *now.Replicas; {
	case signs && from == 0:
		return change.Is(change.Rolling, "TiProxy starts, and TiDB restarts in turn to gain the key that signs sessions")
	case signs && to == 0:
		return change.Is(change.Rolling, "TiDB restarts in turn to lose the key that signs sessions, and "+cutOff).Warned()
	case to >= from:
	case now.role == PD && to < 3:
		return change.Is(change.Refused, "with replicas set to %d, PD loses its quorum when one member fails; keep at least %d", to, min(from, 3))
	case now.role == TiFlash:
		return change.Is(change.InPlace, "TiFlash shrinks only if no table asks for more than %d replicas; first lower those tables' replicas, with ALTER TABLE ... SET TIFLASH REPLICA", to).Warned()
	case now.role == TiProxy && to == 0:
		return change.Is(change.InPlace, cutOff).Warned()
	}
	return change.Verdict{}
}

func resizes(old, now anyPart) change.Verdict {
	switch {
	case now.Storage.Size.MiB() < old.Storage.Size.MiB():
		return change.Is(change.Refused, "volumes cannot shrink, and the operator would ignore it; keep %s, or %s", old.Storage.Size, viaRestore)
	case old.Storage.Local:
		return change.Is(change.Refused, "a local disk cannot be resized; keep %s, and add replicas for more room", old.Storage.Size)
	case now.role == Monitor:
		return change.Is(change.Refused, "the operator does not resize this volume; keep %s here, and enlarge its claim with kubectl", old.Storage.Size)
	}
	return change.Verdict{}
}

// countRestarts adds to each rolling edit of a part how many pods restart. For TiProxy's replicas, those are TiDB's.
func (c Cluster) countRestarts(edits []change.Change, part Part, at problem.Path) []change.Change {
	for i, one := range edits {
		pods := part.Replicas()
		if part.Role == TiProxy && one.Path == at.Field("replicas") {
			pods = *c.TiDB.Replicas
		}
		change.Counted(edits[i:i+1], pods, "pod")
	}
	return edits
}
