package drain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shoal-iac/shoal/internal/base/wait"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/kube/tidbapi"
)

// TiDB Operator moves a store's leaders away while its pod has these, and "none" leaves the pod running.
const leaderPatch = `{"metadata":{"annotations":{"tidb.pingcap.com/evict-leader":%s,"tidb.pingcap.com/tikv-evict-leader-expiration-time":%s}}}`

// HandOverLeaders has the TiKV stores on the nodes give up their region leaders, which an eviction
// alone would leave to time out. The stores take leaders again once they restart, or after hold.
func (d Drainer) HandOverLeaders(ctx context.Context, nodes []corev1.Node, hold time.Duration) error {
	stores, err := d.stores(ctx, nodes...)
	if err != nil || len(stores) == 0 {
		return err
	}
	expiry := fmt.Sprintf("%q", time.Now().Add(d.Timeout+hold).UTC().Format(time.RFC3339))
	for _, pod := range stores {
		d.Progress("moving the leaders off " + nameOf(&pod))
		if err := d.patchPod(ctx, pod, fmt.Sprintf(leaderPatch, `"none"`, expiry)); err != nil {
			return err
		}
	}
	err = wait.Until(ctx, d.Timeout, d.Progress, func(ctx context.Context) error { return d.leadersLeft(ctx, stores) })
	// Raft elects new leaders by itself, so this costs a pause and no data.
	if err != nil && ctx.Err() == nil {
		d.Warn(fmt.Sprintf("continuing although TiKV has not handed over all its leaders, so some queries may pause: %v", err))
	}
	return ctx.Err()
}

func (d Drainer) leadersLeft(ctx context.Context, leaving []corev1.Pod) error {
	for _, pod := range leaving {
		cluster, err := tidbapi.Get(ctx, d.Custom, pod.Namespace, pod.Labels[tidbapi.InstanceLabel])
		if err != nil {
			return kubeapi.IgnoreGone(err)
		}
		leaders, takers := 0, 0
		for _, store := range cluster.Status.TiKV.Stores {
			if store.PodName == pod.Name {
				leaders = store.LeaderCount
			}
			if store.State == tidbapi.StoreUp && !slices.ContainsFunc(leaving, func(p corev1.Pod) bool { return p.Name == store.PodName }) {
				takers++
			}
		}
		if leaders > 0 && takers == 0 {
			return wait.Permanent(fmt.Errorf("no other store can take the leaders of %s", nameOf(&pod)))
		}
		if leaders > 0 {
			return fmt.Errorf("%s still has %d leaders", nameOf(&pod), leaders)
		}
	}
	return nil
}

// keepLeaders calls off a hand-over.
func (d Drainer) keepLeaders(ctx context.Context, node corev1.Node) error {
	stores, err := d.stores(ctx, node)
	for _, pod := range stores {
		err = errors.Join(err, d.patchPod(ctx, pod, fmt.Sprintf(leaderPatch, "null", "null")))
	}
	return err
}

func (d Drainer) stores(ctx context.Context, nodes ...corev1.Node) ([]corev1.Pod, error) {
	pods, err := d.Pods(ctx, nodes...)
	return slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		return !tidbapi.Manages(pod.Labels) || pod.Labels[tidbapi.ComponentLabel] != "tikv"
	}), err
}

func (d Drainer) patchPod(ctx context.Context, pod corev1.Pod, patch string) error {
	_, err := d.Client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return kubeapi.IgnoreGone(err)
}
