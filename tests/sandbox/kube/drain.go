package kube

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shoal-iac/shoal/tests/sandbox/kube/internal/control"
)

// PodsOn returns the pods that a drain would have to move.
func (c *Cluster) PodsOn(ctx context.Context, node string) ([]corev1.Pod, error) {
	list, err := c.Client().CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + node})
	if err != nil {
		return nil, fmt.Errorf("listing the pods on %s: %w", node, err)
	}
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
		owner := metav1.GetControllerOf(&pod)
		return owner != nil && owner.Kind == "DaemonSet" || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	}), nil
}

// Cordon sets or lifts a cordon. A node that is gone needs neither.
func (c *Cluster) Cordon(ctx context.Context, node string, unschedulable bool) error {
	patch := fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, unschedulable)
	_, err := c.Client().CoreV1().Nodes().Patch(ctx, node, types.MergePatchType, patch, metav1.PatchOptions{})
	return control.IgnoreNotFound(err)
}

// Drain evicts a node's pods within their disruption budgets, and returns those left when the time is up.
func (c *Cluster) Drain(ctx context.Context, node string, timeout time.Duration) ([]corev1.Pod, error) {
	for deadline := time.Now().Add(timeout); ; time.Sleep(200 * time.Millisecond) {
		pods, err := c.PodsOn(ctx, node)
		if err != nil || len(pods) == 0 || time.Now().After(deadline) {
			return pods, err
		}
		for _, pod := range pods {
			if pod.DeletionTimestamp != nil {
				continue
			}
			// Any refusal is tried again. The client's own retries would sleep for ten seconds.
			eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{
				Namespace: pod.Namespace, Name: pod.Name,
			}, DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}}
			c.Client().CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).
				SubResource("eviction").Body(eviction).MaxRetries(0).Do(ctx)
		}
	}
}
