package tidblive

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/versions"
	"github.com/shoal-iac/shoal/internal/kube/tidbapi"
	"github.com/shoal-iac/shoal/internal/tidb/tidbobject"
)

var componentPods = metav1.ListOptions{LabelSelector: tidbapi.ComponentLabel + " in (pd,tikv,tidb,tiflash,ticdc,tiproxy)"}

// releaseTag finds the version in an image's name, which may end in a digest.
var releaseTag = regexp.MustCompile(`:(v\d[^:/@]*)(@.*)?$`)

// podsOf picks out one database's pods.
func podsOf(database tidbobject.Ref, all []corev1.Pod) map[tidbspec.Role][]corev1.Pod {
	own := map[tidbspec.Role][]corev1.Pod{}
	for _, pod := range all {
		role, ours := tidbspec.Role(pod.Labels[tidbapi.ComponentLabel]), pod.Labels[tidbapi.InstanceLabel] == database.Name
		if database.Adopted() { // Its instance label may be a Helm release's name.
			ours = strings.TrimRight(pod.Name, "0123456789") == database.Name+"-"+string(role)+"-"
		}
		if ours && pod.Namespace == database.Namespace() {
			own[role] = append(own[role], pod)
		}
	}
	return own
}

// started gives the image of a pod's main container, once that has run. One that never ran wrote nothing.
func started(pod corev1.Pod) (image string, hasRun bool) {
	main := pod.Labels[tidbapi.ComponentLabel]
	i := slices.IndexFunc(pod.Spec.Containers, func(container corev1.Container) bool { return container.Name == main })
	if i < 0 {
		return "", false
	}
	return pod.Spec.Containers[i].Image, hasStarted(pod, main)
}

func hasStarted(pod corev1.Pod, container string) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		return status.Name == container && (status.State.Waiting == nil || status.LastTerminationState.Terminated != nil)
	})
}

func newestStarted(pods map[tidbspec.Role][]corev1.Pod) string {
	var found []string
	for _, pod := range slices.Concat(pods[tidbspec.PD], pods[tidbspec.TiKV], pods[tidbspec.TiDB], pods[tidbspec.TiFlash]) {
		image, hasRun := started(pod)
		if tag := releaseTag.FindStringSubmatch(image); hasRun && tag != nil {
			found = append(found, tag[1])
		}
	}
	return newest(found...)
}

func newest(all ...string) (version string) {
	for _, one := range all {
		if versions.Older(version, one) {
			version = one
		}
	}
	return version
}
