package tidblive

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/release"
	"github.com/shoal-iac/shoal/internal/tidbapi"
	"github.com/shoal-iac/shoal/internal/tidbdoc"
)

// The namespace remembers what wrote its volumes, as it outlives a database that is removed.
const versionMark, tlsMark = "shoal/version", "shoal/internal-tls"

// Remember notes a goal that has been met.
func (d Database) Remember(ctx context.Context, goal tidbdoc.Goal) error {
	patch := fmt.Sprintf(`{"metadata":{"annotations":{%q:%q,%q:"%t"}}}`, versionMark, goal.Version, tlsMark, goal.InternalTLS)
	_, err := d.Client.CoreV1().Namespaces().Patch(ctx, d.namespace(), types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return err
}

// Conflicts finds what the stack's records cannot know: an upgrade that stopped half-way, and the
// volumes of a database that was removed. The error is for being unable to check.
func (d Database) Conflicts(ctx context.Context, goal tidbdoc.Goal) (*problem.List, error) {
	problems := &problem.List{}
	namespace, err := d.Client.CoreV1().Namespaces().Get(ctx, d.namespace(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return problems, nil
	} else if err != nil {
		return nil, err
	}
	newest, err := d.newestStarted(ctx, namespace.Annotations[versionMark])
	if err != nil {
		return nil, err
	}
	if verdict := tidbspec.Downgrade(newest, goal.Version); verdict.Impact != "" {
		problems.Add("version", "%s", verdict.Reason)
	}
	if had, err := strconv.ParseBool(namespace.Annotations[tlsMark]); err == nil && had != goal.InternalTLS {
		problems.Add("tls.internal", "the volumes in %s were written with it set to %t; set it so, or choose another name", d.namespace(), had)
	}
	if exists, err := d.Exists(ctx); exists || err != nil {
		return problems, err
	}
	return problems, d.checkKeptVolumes(ctx, goal, problems)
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
			if container.Name == pod.Labels[tidbapi.ComponentLabel] && slices.ContainsFunc(pod.Status.ContainerStatuses, hasRun) && release.Older(newest, version) {
				newest = version
			}
		}
	}
	return newest, nil
}

func (d Database) checkKeptVolumes(ctx context.Context, goal tidbdoc.Goal, problems *problem.List) error {
	for _, set := range goal.Sets {
		claims, err := d.Client.CoreV1().PersistentVolumeClaims(d.namespace()).List(ctx, d.of(set.Component))
		if err != nil {
			return err
		}
		for _, claim := range claims.Items {
			at, size := problem.Path(set.Component).Field("storage"), nodespec.Quantity(claim.Spec.Resources.Requests.Storage().String())
			if class := claim.Spec.StorageClassName; set.Size != "" && (size.MiB() > set.Size.MiB() || (class != nil && *class != set.Class)) {
				problems.Add(at, "%s has kept volumes of %s in another size or class, which would be used as they are; declare them as they were, or delete the namespace to start empty", d.namespace(), size)
			}
		}
	}
	return nil
}
