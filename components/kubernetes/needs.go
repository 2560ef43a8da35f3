package kubernetes

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/kube/fitness"
	"github.com/shoal-iac/shoal/internal/kube/tidbapi"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/databaseform"
	"github.com/shoal-iac/shoal/internal/tidb/alerting"
	"github.com/shoal-iac/shoal/internal/tidb/tidbobject"
)

// needs is all that a database asks of the cluster. It has no paths, which a stack file and a program spell differently.
type needs struct {
	Namespace   string   `json:"namespace"`
	Name        string   `json:"name"`
	Adopted     bool     `json:"adopted,omitempty"`
	Operator    bool     `json:"operator,omitempty"`
	CertManager bool     `json:"certManager,omitempty"`
	TLS         bool     `json:"tls,omitempty"`
	Backups     bool     `json:"backups,omitempty"`
	Monitoring  bool     `json:"monitoring,omitempty"`
	Changefeeds bool     `json:"changefeeds,omitempty"`
	Volumes     []volume `json:"volumes,omitempty"`
	Pods        []pods   `json:"pods,omitempty"`

	Alerts             bool `json:"alerts,omitempty"`
	PrometheusOperator bool `json:"prometheusOperator,omitempty"`
	RemoteWriteAuth    bool `json:"remoteWriteAuth,omitempty"`
}

// volume is one use of a storage class. Key is where the database names it.
type volume struct {
	Key   string `json:"key"`
	Class string `json:"class"`
}

// pods are those of one component.
type pods struct {
	// Key is the component's in the database, and Component is the operator's name for it.
	Key       string               `json:"key,omitempty"`
	Component string               `json:"component"`
	Replicas  int                  `json:"replicas"`
	MilliCPU  int                  `json:"milliCpu,omitempty"`
	MiB       int                  `json:"mib,omitempty"`
	Selector  map[string]string    `json:"selector,omitempty"`
	Taints    []nodespec.Taint     `json:"taints,omitempty"`
	Affinity  *corev1.NodeAffinity `json:"affinity,omitempty"`
	// Tolerations are a patch's, which take the place of those for the Taints.
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
	// Apart says that each needs a node of its own, and OverZones that a patch makes their spread over zones strict.
	Apart     bool `json:"apart,omitempty"`
	OverZones bool `json:"overZones,omitempty"`
}

// The requests of Grafana, and of the dashboard.
const sideMilliCPU, sideMiB = 250, 512

func needsOf(database tidb.TidbClusterArgs) needs {
	spec, ref := database.Spec, tidbobject.RefOf(database.Name, database.Spec)
	n := needs{
		Namespace: ref.Namespace(), Name: ref.Name, Adopted: ref.Adopted(),
		Backups: spec.Backup != nil || spec.Restore != nil, Monitoring: spec.Monitoring != nil,
	}
	// An adopted database keeps its certificates, and gets others only from an issuer that it names.
	n.TLS = spec.TLS.Issuer != nil || !n.Adopted && (spec.TLS.Internal || spec.TLS.Clients)
	n.PrometheusOperator = spec.PrometheusOperator != nil
	if m := spec.Monitoring; m != nil {
		n.Alerts, n.RemoteWriteAuth = m.Alerts != nil, len(m.RemoteWriteAuth) > 0
	}
	n.Changefeeds = len(spec.Changefeeds) > 0
	if operator := database.Operator; operator != nil {
		n.Operator, n.CertManager = operator.Release != nil, operator.CertManager != nil
	}
	if !n.Adopted {
		n.Pods = []pods{{Component: "discovery", Replicas: 1}} // Like the operator, it tolerates no taint.
	}
	if alerting.Wanted(spec) {
		n.Pods = append(n.Pods, pods{Component: "exporter", Replicas: 1}) // It tolerates no taint either.
	}
	for _, part := range spec.Parts() {
		placement := database.Placements[part.Role]
		n.addVolumes(part, placement)
		// What an adopted database leaves out is as it runs, so only a part that gives its nodes and its count can be judged.
		if !n.Adopted || len(placement.NodeSelector)+len(placement.Taints) > 0 && part.Component != nil && part.Component.Replicas != nil {
			n.addPods(spec, part, placement)
		}
	}
	return n
}

func (n *needs) addVolumes(part tidbspec.Part, placement tidbspec.Placement) {
	at := problem.Path(part.Role)
	if part.Role.HasVolumes() && placement.StorageClass != "" {
		n.Volumes = append(n.Volumes, volume{string(at.Field("storage.class")), placement.StorageClass})
	}
	if part.Component != nil && part.Component.SortVolume != nil && part.Component.SortVolume.Class != "" {
		n.Volumes = append(n.Volumes, volume{string(at.Field("sortVolume.class")), part.Component.SortVolume.Class})
	}
	for i, extra := range part.ExtraVolumes() {
		if extra.Class != "" {
			n.Volumes = append(n.Volumes, volume{string(at.Field("storageVolumes").Index(i).Field("class")), extra.Class})
		}
	}
}

func (n *needs) addPods(spec tidbspec.Cluster, part tidbspec.Part, placement tidbspec.Placement) {
	role := string(part.Role)
	one := pods{
		Key: role, Component: role, Replicas: part.Replicas(), MilliCPU: part.Resources.CPU.Milli(), MiB: part.Resources.Memory.MiB(),
		Selector: placement.NodeSelector, Taints: placement.Taints,
	}
	if part.Role == tidbspec.Monitor {
		dashboard := one
		dashboard.Key, dashboard.Component, dashboard.MilliCPU, dashboard.MiB = role+".dashboard", "tidb-dashboard", sideMilliCPU, sideMiB
		one.Component, one.MilliCPU, one.MiB = tidbobject.MonitorComponent, one.MilliCPU+sideMilliCPU, one.MiB+sideMiB
		if n.Pods = append(n.Pods, one); spec.Monitoring.Dashboard {
			n.Pods = append(n.Pods, dashboard)
		}
		return
	}
	one.Apart = !n.Adopted
	guaranteed := !n.Adopted
	if said := part.Component.Guaranteed; said != nil {
		guaranteed = *said
	}
	if guaranteed && databaseform.Pinnable(part.Resources.CPU) {
		one.MilliCPU += databaseform.Sidecars(role) * databaseform.SidecarMilliCPU
	}
	// Validation has checked the patch's shape.
	patched, _ := plain.Convert[struct {
		Affinity                  corev1.Affinity
		Tolerations               []corev1.Toleration
		TopologySpreadConstraints []corev1.TopologySpreadConstraint
	}](plain.At(spec.Patch, "spec", role))
	one.Affinity = patched.Affinity.NodeAffinity
	if patched.Tolerations != nil {
		one.Taints, one.Tolerations = nil, patched.Tolerations
	}
	one.OverZones = slices.ContainsFunc(patched.TopologySpreadConstraints, func(spread corev1.TopologySpreadConstraint) bool {
		return spread.TopologyKey == corev1.LabelTopologyZone && spread.MaxSkew <= 1
	})
	n.Pods = append(n.Pods, one)
}

func (n needs) work() fitness.Work {
	return fitness.Work{
		InstallsOperator: n.Operator, InstallsCertManager: n.CertManager,
		Databases: []fitness.Database{{Namespace: n.Namespace, Adopted: n.Adopted, TLS: n.TLS, Backups: n.Backups, Monitoring: n.Monitoring,
			Alerts: n.Alerts, PrometheusOperator: n.PrometheusOperator, RemoteWriteAuth: n.RemoteWriteAuth, Changefeeds: n.Changefeeds}},
	}
}

// workloads takes the database's path.
func (n needs) workloads(at problem.Path) []fitness.Workload {
	var all []fitness.Workload
	for _, one := range n.Pods {
		path := at
		if one.Key != "" {
			path = at.Field(one.Key)
		}
		all = append(all, fitness.Workload{
			At: path, Namespace: n.Namespace, Labels: map[string]string{tidbapi.InstanceLabel: n.Name, tidbapi.ComponentLabel: one.Component},
			Replicas: one.Replicas,
			Requests: corev1.ResourceList{
				corev1.ResourceCPU:    *resource.NewMilliQuantity(int64(one.MilliCPU), resource.DecimalSI),
				corev1.ResourceMemory: *resource.NewQuantity(int64(one.MiB)<<20, resource.BinarySI),
			},
			NodeSelector: one.Selector, NodeAffinity: one.Affinity, Tolerations: append(fitness.Tolerations(one.Taints), one.Tolerations...),
			OnePerNode: one.Apart, OverZones: one.OverZones, PrefersZones: one.Apart && !one.OverZones,
		})
	}
	return all
}
