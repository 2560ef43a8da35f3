package kubeapi

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// PodReady goes by the pod's condition, which may still hold while it is being deleted.
func PodReady(pod corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
}
