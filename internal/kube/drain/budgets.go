package drain

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

type budget = policyv1.PodDisruptionBudget

func (d Drainer) budgets(ctx context.Context, namespace string) ([]budget, error) {
	list, err := d.Client.PolicyV1().PodDisruptionBudgets(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

func covering(pod corev1.Pod, budgets []budget) []budget {
	return slices.DeleteFunc(slices.Clone(budgets), func(b budget) bool {
		selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector)
		return err != nil || b.Namespace != pod.Namespace || !selector.Matches(labels.Set(pod.Labels))
	})
}

// explain names the budget behind a refused eviction.
func (d Drainer) explain(ctx context.Context, pod corev1.Pod, refusal error) error {
	budgets, _ := d.budgets(ctx, pod.Namespace) // Without them, the refusal itself has to do.
	if own := covering(pod, budgets); len(own) > 0 {
		return fmt.Errorf("pod %s is held by the disruption budget %s, which needs %d healthy pods and has %d",
			nameOf(&pod), nameOf(&own[0]), own[0].Status.DesiredHealthy, own[0].Status.CurrentHealthy)
	}
	return fmt.Errorf("pod %s cannot be evicted: %w", nameOf(&pod), refusal)
}

// PreviewDrain warns of what would block or be lost in a drain of the nodes. It changes nothing.
func (d Drainer) PreviewDrain(ctx context.Context, nodes []corev1.Node) error {
	pods, err := d.Pods(ctx, nodes...)
	if err != nil || len(pods) == 0 {
		return err
	}
	budgets, err := d.budgets(ctx, metav1.NamespaceAll)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		switch own := covering(pod, budgets); {
		case len(own) > 1:
			d.Warn(fmt.Sprintf("pod %s is under both the disruption budgets %s and %s, so it can never be evicted; remove one of them",
				nameOf(&pod), own[0].Name, own[1].Name))
		case len(own) == 1 && own[0].Status.ExpectedPods > 0 && own[0].Status.DesiredHealthy >= own[0].Status.ExpectedPods:
			d.Warn(fmt.Sprintf("the disruption budget %s can never allow an eviction, so pod %s will block this update; give it maxUnavailable: 1, or add a replica",
				nameOf(&own[0]), nameOf(&pod)))
		case metav1.GetControllerOf(&pod) == nil:
			d.Warn(fmt.Sprintf("pod %s has no controller, so nothing will start it again once it is evicted", nameOf(&pod)))
		}
	}
	return nil
}
