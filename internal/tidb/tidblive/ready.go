package tidblive

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/kube/tidbapi"
	"github.com/shoal-iac/shoal/internal/tidb/tidbobject"
)

// Reached is nil once the goal is met, and otherwise says what is missing. The Ready condition is
// asked last, as on its own it may be left over from before the edit.
func (d Database) Reached(ctx context.Context, goal tidbobject.Goal) error {
	cluster, err := tidbapi.Get(ctx, d.Client.Custom, d.namespace(), d.Name)
	if err != nil {
		return err
	}
	stores := map[string]tidbapi.Stores{"tikv": cluster.Status.TiKV, "tiflash": cluster.Status.TiFlash}
	var missing []string
	for _, set := range goal.Sets {
		err := d.rolledOut(ctx, set)
		if own, hasStores := stores[set.Component]; hasStores {
			if leaving := storesSettled(own, set.Replicas); err == nil || errors.Is(leaving, errLeaving) {
				err = leaving
			}
		}
		if err == nil && set.Size != "" {
			err = d.volumesGrown(ctx, set)
		}
		if err == nil && len(set.Volumes) > 0 {
			err = d.extraVolumesGrown(ctx, set)
		}
		if err != nil {
			missing = append(missing, set.Component+": "+err.Error())
		}
	}
	if len(missing) > 0 {
		return errors.New(strings.Join(missing, "; "))
	}
	if ready, why := cluster.Is("Ready"); !ready {
		return fmt.Errorf("the cluster is not ready: %s", why)
	}
	return d.passwordSet(cluster)
}

// Secured is nil once root has a password.
func (d Database) Secured(ctx context.Context) error {
	cluster, err := tidbapi.Get(ctx, d.Client.Custom, d.namespace(), d.Name)
	if err != nil {
		return err
	}
	return d.passwordSet(cluster)
}

// passwordSet takes the password of an adopted database as it is.
func (d Database) passwordSet(cluster tidbapi.Object) error {
	if !d.ref().Adopted() && !cluster.Status.TiDB.PasswordInitialized {
		return errors.New("the operator has not set the root password yet")
	}
	return nil
}

func (d Database) rolledOut(ctx context.Context, goal tidbobject.SetGoal) error {
	set, err := d.Client.AppsV1().StatefulSets(d.namespace()).Get(ctx, d.Name+"-"+goal.Component, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) && goal.Replicas == 0:
		return nil
	case apierrors.IsNotFound(err):
		return errors.New("not started yet")
	case err != nil:
		return err
	case goal.Replicas > 0 && set.Spec.Template.Annotations[tidbobject.TemplateAnnotation] != goal.Template:
		return errors.New("the operator has not begun this edit")
	}
	status, wanted := set.Status, int32(goal.Replicas)
	if status.ObservedGeneration < set.Generation || *set.Spec.Replicas != wanted ||
		status.Replicas != wanted || status.UpdatedReplicas != wanted || status.ReadyReplicas != wanted {
		return fmt.Errorf("%d pods wanted, %d exist, %d up to date, %d ready%s", wanted, status.Replicas, status.UpdatedReplicas, status.ReadyReplicas, d.trouble(ctx, goal))
	}
	return nil
}

// trouble says why a pod does not run, if one says so itself.
func (d Database) trouble(ctx context.Context, goal tidbobject.SetGoal) string {
	pods, err := d.Client.CoreV1().Pods(d.namespace()).List(ctx, d.of(goal.Component))
	if err != nil {
		return ""
	}
	for _, pod := range pods.Items {
		for _, condition := range pod.Status.Conditions {
			if condition.Reason == corev1.PodReasonUnschedulable {
				return fmt.Sprintf(" (%s: %s)", pod.Name, condition.Message)
			}
		}
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if waiting := container.State.Waiting; waiting != nil && pod.Annotations[tidbobject.TemplateAnnotation] != goal.Template {
				// The operator asks a store for its leaders before restarting it, and waits a day for a dead one.
				return fmt.Sprintf(" (%s: %s, from an earlier edit; if that lasts, delete the pod)", pod.Name, waiting.Reason)
			} else if waiting != nil {
				return fmt.Sprintf(" (%s: %s)", pod.Name, waiting.Reason)
			}
		}
	}
	return ""
}

var errLeaving = errors.New("is moving its data away")

func storesSettled(stores tidbapi.Stores, wanted int) error {
	up := 0
	for _, id := range plain.Keys(stores.Stores) {
		switch store := stores.Stores[id]; store.State {
		case tidbapi.StoreUp:
			up++
		case "Offline":
			return fmt.Errorf("%s %w", store.PodName, errLeaving)
		}
	}
	if up != wanted {
		return fmt.Errorf("%d stores wanted, %d up", wanted, up)
	}
	return nil
}

// volumesGrown skips the claims that a scale-in left behind, which no pod uses.
func (d Database) volumesGrown(ctx context.Context, goal tidbobject.SetGoal) error {
	claims, err := d.Client.CoreV1().PersistentVolumeClaims(d.namespace()).List(ctx, d.of(goal.Component))
	if err != nil {
		return err
	}
	for _, claim := range claims.Items {
		if template, _, _ := strings.Cut(claim.Name, "-"+d.Name+"-"+goal.Component+"-"); template != templates[goal.Component] && extraTemplate.MatchString(template) {
			continue // It has a size of its own.
		}
		var ordinal int
		_, err := fmt.Sscanf(claim.Name[strings.LastIndex(claim.Name, "-")+1:], "%d", &ordinal)
		if has := claim.Status.Capacity.Storage(); err == nil && ordinal < goal.Replicas && nodespec.Quantity(has.String()).MiB() < goal.Size.MiB() {
			return fmt.Errorf("volume %s has %s of %s", claim.Name, has, goal.Size)
		}
	}
	return nil
}
