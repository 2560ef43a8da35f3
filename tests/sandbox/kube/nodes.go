package kube

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/shoal-iac/shoal/tests/sandbox/kube/internal/control"
)

// AddNode registers a machine. For one that exists it replaces the labels and taints given
// last time, and leaves a cordon and whatever else was set through Kubernetes.
func (c *Cluster) AddNode(ctx context.Context, machine Node) error {
	return c.putNode(ctx, machine, true)
}

// UpdateNode is AddNode for a machine whose Node, once deleted, stays away.
func (c *Cluster) UpdateNode(ctx context.Context, machine Node) error {
	return control.IgnoreNotFound(c.putNode(ctx, machine, false))
}

func (c *Cluster) putNode(ctx context.Context, machine Node, create bool) error {
	previous := c.machine(machine.Name)
	nodes := c.Client().CoreV1().Nodes()
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := nodes.Get(ctx, machine.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) && create {
			_, err = nodes.Create(ctx, machine.object(), metav1.CreateOptions{})
			return err
		}
		if err != nil {
			return err
		}
		maps.DeleteFunc(node.Labels, func(key, _ string) bool {
			_, given := previous.Labels[key]
			return given
		})
		node.Labels, node.Spec.ProviderID = control.Merge(node.Labels, machine.labels()), cmp.Or(node.Spec.ProviderID, machine.ProviderID)
		given := slices.Concat(previous.taints(), machine.taints())
		node.Spec.Taints = append(slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
			return slices.ContainsFunc(given, func(other corev1.Taint) bool { return other.MatchTaint(&taint) })
		}), machine.taints()...)
		if node, err = nodes.Update(ctx, node, metav1.UpdateOptions{}); err != nil {
			return err
		}
		node.Status = machine.object().Status
		_, err = nodes.UpdateStatus(ctx, node, metav1.UpdateOptions{})
		return err
	})
	if err != nil {
		return fmt.Errorf("add node %s: %w", machine.Name, err)
	}
	machine.Labels, machine.Taints = maps.Clone(machine.Labels), slices.Clone(machine.Taints)
	c.mu.Lock()
	c.machines[machine.Name] = machine
	c.mu.Unlock()
	c.env.Wake()
	return nil
}

// RemoveNode takes a machine away without draining it, so its pods die.
func (c *Cluster) RemoveNode(ctx context.Context, name string) error {
	err := c.Client().CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("remove node %s: %w", name, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.machines, name)
	return nil
}

func (c *Cluster) machine(name string) Node {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.machines[name]
}

func (n Node) labels() map[string]string {
	labels := map[string]string{corev1.LabelHostname: n.Name, corev1.LabelOSStable: "linux"}
	if n.Zone != "" {
		labels[corev1.LabelTopologyZone] = n.Zone
	}
	return control.Merge(labels, n.Labels)
}

func (n Node) taints() []corev1.Taint {
	if !n.NotReady {
		return n.Taints
	}
	return append(slices.Clone(n.Taints), corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule})
}

func (n Node) object() *corev1.Node {
	ready := corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", LastTransitionTime: metav1.Now()}
	if n.NotReady {
		ready.Status, ready.Reason = corev1.ConditionFalse, "KubeletNotReady"
	}
	capacity := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("110")}
	maps.Copy(capacity, n.Capacity)
	allocatable := maps.Clone(capacity)
	maps.Copy(allocatable, n.Allocatable)
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: n.labels()},
		Spec:       corev1.NodeSpec{ProviderID: n.ProviderID, Taints: n.taints()},
		Status: corev1.NodeStatus{
			Addresses:   []corev1.NodeAddress{n.kubeletAddress()},
			Capacity:    capacity,
			Allocatable: allocatable,
			Conditions:  []corev1.NodeCondition{ready},
			NodeInfo: corev1.NodeSystemInfo{
				KubeletVersion:  n.KubeletVersion,
				OperatingSystem: "linux",
				Architecture:    n.Labels[corev1.LabelArchStable],
			},
		},
	}
}

func nodeReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// Workload names the pods on a node that a drain would have moved. It is empty if the API is away.
func (c *Cluster) Workload(ctx context.Context, node string) []string {
	pods, err := c.Client().CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + node})
	if err != nil {
		return nil
	}
	var names []string
	for _, pod := range pods.Items {
		if owner := metav1.GetControllerOf(&pod); owner != nil && owner.Kind != "DaemonSet" && pod.Status.Phase == corev1.PodRunning {
			names = append(names, pod.Name)
		}
	}
	return names
}
