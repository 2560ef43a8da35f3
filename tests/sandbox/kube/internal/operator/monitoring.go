package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shoal-iac/shoal/tests/sandbox/kube/internal/control"
)

type (
	tidbMonitor   = control.Object[monitorSpec, workloadStatus]
	tidbDashboard = control.Object[dashboardSpec, workloadStatus]
)

type clusterRef struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

type monitorSpec struct {
	podSettings

	Clusters         []clusterRef                         `json:"clusters"`
	Replicas         *int32                               `json:"replicas"`
	Persistent       bool                                 `json:"persistent"`
	Storage          resource.Quantity                    `json:"storage"`
	StorageClassName *string                              `json:"storageClassName"`
	PVReclaimPolicy  corev1.PersistentVolumeReclaimPolicy `json:"pvReclaimPolicy"`
	Prometheus       *monitorContainer                    `json:"prometheus"`
	Reloader         *monitorContainer                    `json:"reloader"`
	Grafana          *monitorContainer                    `json:"grafana"`
}

type monitorContainer struct {
	corev1.ResourceRequirements

	BaseImage      string                    `json:"baseImage"`
	Version        string                    `json:"version"`
	Service        serviceSpec               `json:"service"`
	UsernameSecret *corev1.SecretKeySelector `json:"usernameSecret"`
	PasswordSecret *corev1.SecretKeySelector `json:"passwordSecret"`
}

type dashboardSpec struct {
	componentSpec

	Clusters        []clusterRef                         `json:"clusters"`
	PVReclaimPolicy corev1.PersistentVolumeReclaimPolicy `json:"pvReclaimPolicy"`
}

type workloadStatus struct {
	Synced      bool                      `json:"synced,omitempty"`
	Phase       string                    `json:"phase,omitempty"`
	StatefulSet *appsv1.StatefulSetStatus `json:"statefulSet,omitempty"`
}

// target returns the first of the clusters once it has been ready, and nil until then.
func (o *Operator) target(namespace string, clusters ...clusterRef) *tidbCluster {
	if len(clusters) == 0 {
		return nil
	}
	return o.ready[types.NamespacedName{Namespace: cmp.Or(clusters[0].Namespace, namespace), Name: clusters[0].Name}]
}

// clusterSecrets lists what a client of the cluster's internal ports mounts.
func clusterSecrets(tc *tidbCluster) []string {
	if !tc.Spec.TLSCluster.Enabled {
		return nil
	}
	return []string{clusterClientSecret(tc.Name)}
}

func (o *Operator) syncMonitor(ctx context.Context, tm *tidbMonitor) error {
	tc := o.target(tm.Namespace, tm.Spec.Clusters...)
	if tc == nil {
		return nil
	}
	labels, secrets := selector("tidb-cluster", tm.Name, "monitor"), clusterSecrets(tc)
	var containers []corev1.Container
	var services []*corev1.Service
	for _, part := range []struct {
		name, service string
		port          int32
		spec          *monitorContainer
	}{
		{"prometheus", "prometheus", 9090, tm.Spec.Prometheus},
		{"reloader", "monitor-reloader", 9089, tm.Spec.Reloader},
		{"grafana", "grafana", 3000, tm.Spec.Grafana},
	} {
		if part.spec == nil {
			continue
		}
		containers = append(containers, container(part.name, image(part.spec.BaseImage, part.spec.Version), part.spec.ResourceRequirements))
		services = append(services, newService(metadata(tm, tm.Name+"-"+part.service, labels), part.port, part.spec.Service))
		for _, credential := range []*corev1.SecretKeySelector{part.spec.UsernameSecret, part.spec.PasswordSecret} {
			if credential != nil {
				secrets = append(secrets, credential.Name)
			}
		}
	}
	var claims []corev1.PersistentVolumeClaim
	if tm.Spec.Persistent {
		claims = append(claims, claimTemplate("tidbmonitor", tm.Spec.StorageClassName, tm.Spec.Storage))
	}
	want := newStatefulSet(metadata(tm, tm.Name+"-monitor", labels), *cmp.Or(tm.Spec.Replicas, new(int32(1))),
		tm.Spec.template(labels, secrets, containers...), claims)
	observed, err := o.syncWorkload(ctx, want, tm.Spec.PVReclaimPolicy, services...)
	return errors.Join(err, control.SaveStatus(ctx, o.env, tidbMonitors, tm, workloadStatus{StatefulSet: observed}))
}

func (o *Operator) syncDashboard(ctx context.Context, td *tidbDashboard) error {
	const name = "tidb-dashboard"
	tc := o.target(td.Namespace, td.Spec.Clusters...)
	if tc == nil {
		return nil
	}
	labels, secrets := selector(name, td.Name, name), clusterSecrets(tc)
	if connectsWithTLS(tc) {
		secrets = append(secrets, sqlClientSecret(tc.Name))
	}
	main := container(name, image(cmp.Or(td.Spec.BaseImage, "pingcap/"+name), td.Spec.Version), td.Spec.ResourceRequirements)
	claim := claimTemplate(name+"-data", td.Spec.StorageClassName, *td.Spec.Requests.Storage())
	want := newStatefulSet(metadata(td, td.Name+"-"+name, labels), 1, td.Spec.template(labels, secrets, main), []corev1.PersistentVolumeClaim{claim})
	service := newService(metadata(td, want.Name+"-exposed", labels), 12333, *cmp.Or(td.Spec.Service, &serviceSpec{}))
	observed, err := o.syncWorkload(ctx, want, td.Spec.PVReclaimPolicy, service)
	status := workloadStatus{Synced: true, Phase: "Normal", StatefulSet: observed}
	return errors.Join(err, control.SaveStatus(ctx, o.env, tidbDashboards, td, status, "status"))
}

// syncWorkload keeps up a StatefulSet that Kubernetes may roll by itself, and returns its status.
func (o *Operator) syncWorkload(ctx context.Context, want *appsv1.StatefulSet, policy corev1.PersistentVolumeReclaimPolicy,
	services ...*corev1.Service,
) (*appsv1.StatefulSetStatus, error) {
	errs := []error{control.Each(ctx, services, o.applyService)}
	set := o.env.StatefulSets.Get(want.Namespace, want.Name)
	if set == nil {
		return nil, errors.Join(append(errs, o.createSet(ctx, want))...)
	}
	if templateChanged(set, want) || *set.Spec.Replicas != *want.Spec.Replicas {
		errs = append(errs, o.updateSet(ctx, set, func(set *appsv1.StatefulSet) {
			setTemplate(set, want)
			set.Spec.Replicas = want.Spec.Replicas
		}))
	}
	for _, template := range set.Spec.VolumeClaimTemplates {
		for ordinal := range *set.Spec.Replicas {
			if claim := o.env.Claims.Get(set.Namespace, fmt.Sprintf("%s-%s-%d", template.Name, set.Name, ordinal)); claim != nil {
				errs = append(errs, o.markVolume(ctx, claim, policy))
			}
		}
	}
	return &set.Status, errors.Join(errs...)
}
