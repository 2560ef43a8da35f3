package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/klog/v2"

	"github.com/shoal-iac/shoal/tests/sandbox/kube/internal/charts"
	"github.com/shoal-iac/shoal/tests/sandbox/kube/internal/control"
)

// localDiskGiB is large enough for any claim, since Node does not give the size of its disks.
const localDiskGiB = 16 * 1024

type localValues struct {
	Classes []struct {
		Name string `json:"name"`
	} `json:"classes"`
	NodeSelector map[string]string   `json:"nodeSelector"`
	Tolerations  []corev1.Toleration `json:"tolerations"`
}

// provisionLocalDisks stands in for the local static provisioner.
func (c *Cluster) provisionLocalDisks(ctx context.Context) error {
	return control.Each(ctx, c.env.Releases(charts.LocalProvisioner), func(ctx context.Context, release *appsv1.Deployment) error {
		settings := c.env.ConfigMaps.Get(release.Namespace, release.Labels[control.LabelInstance]+"-values")
		if settings == nil {
			return nil
		}
		var values localValues
		if err := json.Unmarshal([]byte(settings.Data["values.json"]), &values); err != nil {
			return fmt.Errorf("read %s: %w", settings.Name, err)
		}
		var errs []error
		for _, node := range c.env.Nodes.List() {
			if len(values.Classes) == 0 || !values.runsOn(node) {
				continue
			}
			for disk := range c.machine(node.Name).LocalDisks {
				errs = append(errs, c.offerLocalDisk(ctx, node, disk, values.Classes[0].Name))
			}
		}
		return errors.Join(errs...)
	})
}

// runsOn reports whether the real chart's DaemonSet would have a pod on the node.
func (v localValues) runsOn(node *corev1.Node) bool {
	for _, taint := range node.Spec.Taints {
		tolerates := func(t corev1.Toleration) bool { return t.ToleratesTaint(klog.Logger{}, &taint, false) }
		if taint.Effect != corev1.TaintEffectPreferNoSchedule && !slices.ContainsFunc(v.Tolerations, tolerates) {
			return false
		}
	}
	return labels.SelectorFromSet(v.NodeSelector).Matches(labels.Set(node.Labels))
}

func (c *Cluster) offerLocalDisk(ctx context.Context, node *corev1.Node, disk int, className string) error {
	name := "local-pv-" + control.Hash(node.UID, disk)
	if volume := c.env.Volumes.Get("", name); volume != nil {
		if reclaimable(volume) {
			return c.deleteVolume(ctx, volume)
		}
		return nil
	}
	class := c.env.StorageClasses.Get("", className)
	if class == nil {
		return nil
	}
	return control.IgnoreExists(c.Client().CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{annotationProvisionedBy: "local-volume-provisioner-" + node.Name}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:                      storageOf(localDiskGiB),
			AccessModes:                   []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			StorageClassName:              className,
			PersistentVolumeReclaimPolicy: *class.ReclaimPolicy,
			NodeAffinity:                  volumeAffinity(corev1.LabelHostname, node.Labels[corev1.LabelHostname]),
			PersistentVolumeSource:        corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: fmt.Sprint("/mnt/disks/", disk)}},
		},
	}, metav1.CreateOptions{}))
}
