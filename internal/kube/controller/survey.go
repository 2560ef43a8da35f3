package controller

import (
	"context"
	"path"
	"regexp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shoal-iac/shoal/internal/base/versions"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/kube/tidbapi"
)

// Both charts put these labels on their Deployments and pods.
const (
	chartLabel   = "app.kubernetes.io/name"
	releaseLabel = "app.kubernetes.io/instance"
)

// Survey is what a cluster runs of the controllers.
type Survey struct {
	deployments []appsv1.Deployment
	pods        []corev1.Pod
}

// Look surveys a cluster. It lists all Deployments, as someone else's may have any name and labels.
func Look(ctx context.Context, client *kubeapi.Client) (Survey, error) {
	deployments, err := client.AppsV1().Deployments("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return Survey{}, err
	}
	pods, err := client.CoreV1().Pods("").List(ctx, metav1.ListOptions{LabelSelector: chartLabel + " in (" + Operator.Chart + "," + CertManager.Chart + ")"})
	if err != nil {
		return Survey{}, err
	}
	return Survey{deployments.Items, pods.Items}, nil
}

// Installations finds the controller's Deployments. usual says that one is in the release that Shoal
// would make, which does not show who made it. others names the rest.
func (s Survey) Installations(c Controller) (usual bool, others []string) {
	for _, one := range s.deployments {
		switch {
		case one.DeletionTimestamp != nil:
		case c.released(one.ObjectMeta):
			usual = true
		case tidbapi.Manages(one.Labels): // Each database has a discovery service, which runs the operator's image.
		case one.Labels[chartLabel] == c.Chart || slices.ContainsFunc(one.Spec.Template.Spec.Containers, c.runsIn):
			others = append(others, one.Namespace+"/"+one.Name)
		}
	}
	return usual, others
}

// Version is the newest that the usual release runs, or empty. A version whose pods are not ready
// does not count, so that an upgrade that never started can be taken back.
func (s Survey) Version(c Controller) string {
	var newest string
	count := func(pod corev1.PodSpec) {
		if found := imageVersion.FindStringSubmatch(pod.Containers[0].Image); found != nil && versions.Older(newest, found[1]) {
			newest = found[1]
		}
	}
	for _, pod := range s.pods {
		if c.released(pod.ObjectMeta) && pod.DeletionTimestamp == nil && kubeapi.PodReady(pod) {
			count(pod.Spec)
		}
	}
	for _, one := range s.deployments {
		if paused := one.Spec.Replicas != nil && *one.Spec.Replicas == 0; paused && c.released(one.ObjectMeta) {
			count(one.Spec.Template.Spec)
		}
	}
	return newest
}

var imageVersion = regexp.MustCompile(`:(v\d+\.\d+\.\d+)[^/]*$`)

func (c Controller) released(object metav1.ObjectMeta) bool {
	return object.Namespace == c.Namespace && object.Labels[chartLabel] == c.Chart && object.Labels[releaseLabel] == c.Chart
}

func (c Controller) runsIn(container corev1.Container) bool {
	name, _ := versions.SplitImage(container.Image)
	return path.Base(name) == c.image
}
