package tidbobject

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/names"
)

type image struct {
	BaseImage string `json:"baseImage"`
	Version   string `json:"version"`
}

type clusterRef struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

type remoteWrite struct {
	URL string `json:"url"`
}

// MonitorSpec is the spec of a TidbMonitor.
type MonitorSpec struct {
	scheduling
	Clusters         []clusterRef `json:"clusters"`
	Persistent       bool         `json:"persistent"`
	Storage          string       `json:"storage"`
	StorageClassName string       `json:"storageClassName"`
	PVReclaimPolicy  string       `json:"pvReclaimPolicy"`
	AlertmanagerURL  string       `json:"alertmanagerURL,omitempty"`
	EnableAlertRules bool         `json:"enableAlertRules"`
	Prometheus       struct {
		image
		resources
		RetentionTime string        `json:"retentionTime"`
		RemoteWrite   []remoteWrite `json:"remoteWrite,omitempty"`
	} `json:"prometheus"`
	Grafana struct {
		image
		resources
		UsernameSecret corev1.SecretKeySelector `json:"usernameSecret"`
		PasswordSecret corev1.SecretKeySelector `json:"passwordSecret"`
	} `json:"grafana"`
	Reloader           image `json:"reloader"`
	Initializer        image `json:"initializer"`
	PrometheusReloader image `json:"prometheusReloader"`
}

// sideResources is for each of Grafana and the dashboard.
var sideResources = resources{Requests: guaranteed(tidbspec.Resources{CPU: "250m", Memory: "512Mi"}).Requests}

// Monitor is Prometheus and Grafana, in the versions that the operator's dashboards are made for.
func (d Database) Monitor() Object[MonitorSpec] {
	m := d.Monitoring
	spec := MonitorSpec{
		scheduling: d.scheduling(tidbspec.Monitor), Clusters: []clusterRef{{d.Name, d.Namespace()}},
		Persistent: true, Storage: string(m.Storage.Size), StorageClassName: d.Placements[tidbspec.Monitor].StorageClass, PVReclaimPolicy: "Retain",
		AlertmanagerURL: m.Alertmanager, EnableAlertRules: true,
		Reloader:           image{d.image("pingcap/tidb-monitor-reloader"), "v1.0.1"},
		Initializer:        image{d.image("pingcap/tidb-monitor-initializer"), d.Version},
		PrometheusReloader: image{"quay.io/prometheus-operator/prometheus-config-reloader", "v0.49.0"},
	}
	if d.ImageRegistry != "" {
		spec.PrometheusReloader.BaseImage = d.image("prometheus-operator/prometheus-config-reloader")
	}
	spec.Prometheus.image, spec.Prometheus.resources = image{d.image("prom/prometheus"), "v2.27.1"}, guaranteed(m.Resources)
	spec.Prometheus.RetentionTime = strconv.Itoa(m.RetentionDays) + "d"
	for _, address := range m.RemoteWrite {
		spec.Prometheus.RemoteWrite = append(spec.Prometheus.RemoteWrite, remoteWrite{address})
	}
	secret := corev1.LocalObjectReference{Name: d.CredentialsSecret()}
	spec.Grafana.image, spec.Grafana.resources = image{d.image("grafana/grafana"), "7.5.11"}, sideResources
	spec.Grafana.UsernameSecret = corev1.SecretKeySelector{LocalObjectReference: secret, Key: GrafanaUser}
	spec.Grafana.PasswordSecret = corev1.SecretKeySelector{LocalObjectReference: secret, Key: GrafanaPassword}
	spec.Annotations[TemplateAnnotation] = names.Hash(spec)
	return Object[MonitorSpec]{pingcap("TidbMonitor"), d.meta(d.Name), spec}
}

// DashboardSpec is the spec of a TidbDashboard.
type DashboardSpec struct {
	image
	resources
	scheduling
	Clusters         []clusterRef `json:"clusters"`
	StorageClassName string       `json:"storageClassName"`
	PVReclaimPolicy  string       `json:"pvReclaimPolicy"`
	Service          typed        `json:"service"`
}

// Dashboard runs where monitoring does.
func (d Database) Dashboard() Object[DashboardSpec] {
	spec := DashboardSpec{
		image: image{d.image("pingcap/tidb-dashboard"), d.Version}, scheduling: d.scheduling(tidbspec.Monitor),
		resources: resources{Requests: sideResources.Requests.DeepCopy()},
		Clusters:  []clusterRef{{d.Name, d.Namespace()}}, Service: typed{"ClusterIP"},
		StorageClassName: d.Placements[tidbspec.Monitor].StorageClass, PVReclaimPolicy: "Retain",
	}
	spec.Requests[corev1.ResourceStorage] = quantity("10Gi")
	spec.Annotations[TemplateAnnotation] = names.Hash(spec)
	return Object[DashboardSpec]{pingcap("TidbDashboard"), d.meta(d.Name), spec}
}
