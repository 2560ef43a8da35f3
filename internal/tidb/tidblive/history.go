package tidblive

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/base/versions"
	"github.com/shoal-iac/shoal/internal/kube/tidbapi"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/tidb/tidbobject"
)

// goalMark on the namespace is the last goal that was met. It outlives a database that is removed.
const goalMark = "shoal/goal"

// Remember notes a goal that has been met.
func (d Database) Remember(ctx context.Context, goal tidbobject.Goal) error {
	patch := fmt.Sprintf(`{"metadata":{"annotations":{%q:%s}}}`, goalMark, plain.JSON(plain.JSON(goal)))
	_, err := d.Client.CoreV1().Namespaces().Patch(ctx, d.namespace(), types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return err
}

// Conflicts finds what the stack's records cannot know: an upgrade that stopped half-way, and the
// volumes of a database or a part that was removed. The error is for being unable to check.
func (d Database) Conflicts(ctx context.Context, goal tidbobject.Goal) (*problem.List, error) {
	problems := &problem.List{}
	namespace, err := d.Client.CoreV1().Namespaces().Get(ctx, d.namespace(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return problems, nil
	} else if err != nil {
		return nil, err
	}
	last, unmarked := plain.Decode[tidbobject.Goal](namespace.Annotations[goalMark])
	newest, err := d.newestStarted(ctx, last.Version)
	if err != nil {
		return nil, err
	}
	if verdict := tidbspec.Downgrade(newest, goal.Version); verdict.Impact != "" {
		problems.Add("version", "%s", verdict.Reason)
	}
	exists, err := d.Exists(ctx)
	if err != nil {
		return nil, err
	}
	if unmarked == nil && !exists {
		d.checkReturn(last, goal, problems)
	}
	for _, set := range goal.Sets {
		if err := d.checkKeptVolumes(ctx, set, problems); err != nil {
			return nil, err
		}
	}
	return problems, nil
}

// checkReturn holds a database that is declared again against what it was when it was removed.
func (d Database) checkReturn(last, goal tidbobject.Goal, problems *problem.List) {
	const orAfresh = "or choose another name, or delete that namespace to start empty"
	if last.InternalTLS != goal.InternalTLS {
		problems.Add("tls.internal", "the volumes kept in %s were written with it set to %t; use that value, %s", d.namespace(), last.InternalTLS, orAfresh)
	}
	if goal.Restores {
		problems.Add("restore", "the volumes kept in %s already hold data; remove restore to use them, %s", d.namespace(), orAfresh)
	}
	for _, had := range last.Sets {
		enough := func(set tidbobject.SetGoal) bool {
			return set.Component == had.Component && set.Replicas >= had.Replicas
		}
		if had.Size != "" && had.Replicas > 0 && had.Component != tidbobject.MonitorComponent && !slices.ContainsFunc(goal.Sets, enough) {
			problems.Add(problem.Path(had.Component).Field("replicas"), "the data kept in %s is on %d members; start with that many replicas and reduce them afterwards, %s", d.namespace(), had.Replicas, orAfresh)
		}
	}
}

// Exists reports whether there is a TidbCluster.
func (d Database) Exists(ctx context.Context) (bool, error) {
	_, err := tidbapi.Get(ctx, d.Client.Custom, d.namespace(), d.Name)
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// newestStarted counts a version once a container of it has run: one that never did wrote nothing.
func (d Database) newestStarted(ctx context.Context, newest string) (string, error) {
	pods, err := d.Client.CoreV1().Pods(d.namespace()).List(ctx, metav1.ListOptions{
		LabelSelector: tidbapi.InstanceLabel + "=" + d.Name + "," + tidbapi.ComponentLabel + " in (pd,tikv,tidb,tiflash)",
	})
	if err != nil {
		return "", err
	}
	for _, pod := range pods.Items {
		for _, container := range pod.Spec.Containers {
			hasRun := func(status corev1.ContainerStatus) bool {
				return status.Name == container.Name && (status.State.Waiting == nil || status.LastTerminationState.Terminated != nil)
			}
			version := container.Image[strings.LastIndex(container.Image, ":")+1:]
			if container.Name == pod.Labels[tidbapi.ComponentLabel] && slices.ContainsFunc(pod.Status.ContainerStatuses, hasRun) && versions.Older(newest, version) {
				newest = version
			}
		}
	}
	return newest, nil
}

// checkKeptVolumes looks at the claims that a new StatefulSet would take over as they are.
func (d Database) checkKeptVolumes(ctx context.Context, set tidbobject.SetGoal, problems *problem.List) error {
	if set.Size == "" {
		return nil
	}
	if _, err := d.Client.AppsV1().StatefulSets(d.namespace()).Get(ctx, d.Name+"-"+set.Component, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	claims, err := d.Client.CoreV1().PersistentVolumeClaims(d.namespace()).List(ctx, d.of(set.Component))
	if err != nil {
		return err
	}
	for _, claim := range claims.Items {
		size := nodespec.Quantity(claim.Spec.Resources.Requests.Storage().String())
		misfits := size.MiB() > set.Size.MiB() || (set.Component == tidbobject.MonitorComponent && size.MiB() != set.Size.MiB())
		if class := claim.Spec.StorageClassName; misfits || (class != nil && *class != set.Class) {
			problems.Add(problem.Path(set.Component).Field("storage"),
				"%s has kept volumes of %s, which differ in size or kind from this storage and would be reused unchanged; declare storage as it was, or delete their claims to start empty", d.namespace(), size)
		}
	}
	return nil
}
