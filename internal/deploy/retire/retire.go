// Package retire drains nodes before their machines are deleted. It knows no platform.
package retire

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	corev1 "k8s.io/api/core/v1"

	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/drain"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
)

// Queue takes nodes out of one cluster, one removal at a time. It tries no more after a removal fails.
type Queue struct {
	Run *step.Run
	// Cluster is the cluster's name in messages.
	Cluster string
	// DrainsOnDestroy is for a cluster that outlives the stack.
	// Any other cluster goes with its nodes, so its teardown waits for no budget.
	DrainsOnDestroy bool

	// mutex is held for a whole removal, because two at once would move pods to each other's nodes.
	mutex  sync.Mutex
	failed bool

	skipping sync.Once
}

// Removal is a platform's part in taking nodes out.
type Removal struct {
	Kube kubeapi.Connection
	// Under is the resource that shows the messages. Nil means the stack.
	Under pulumi.Resource
	// Timeout is how long each node may take to drain.
	Timeout time.Duration
	// Nodes lists the nodes to drain. It changes nothing in a preview.
	Nodes func(context.Context, drain.Drainer) ([]corev1.Node, error)
	// CleanUp runs once those nodes are empty. It never runs in a preview.
	CleanUp func(ctx context.Context, drainer drain.Drainer, drained []corev1.Node) error
}

// Remove drains the removal's nodes and then cleans up. A preview only warns of what would block the drain.
func (q *Queue) Remove(removal Removal) error {
	if q.Run.Destroying() && !q.DrainsOnDestroy {
		// The program cannot tell a targeted destroy, after which the cluster stays.
		q.skipping.Do(func() {
			q.Run.Warnings(nil)("a destroy deletes the nodes of " + q.Cluster + " without a drain; to take a pool out of a cluster that stays, remove the pool and run `pulumi up` instead")
		})
		return nil
	}
	if q.Run.DryRun() {
		return q.WarnInPreview(removal.Under, q.remove(removal))
	}
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.failed {
		return fmt.Errorf("not tried, as an earlier drain on %s failed", q.Cluster)
	}
	err := q.remove(removal)
	q.failed = err != nil
	return err
}

func (q *Queue) remove(removal Removal) error {
	ctx := q.Run.Lifetime()
	client, err := removal.Kube()
	if err != nil {
		return err
	}
	drainer := q.Drainer(client, removal.Under, removal.Timeout)
	nodes, err := removal.Nodes(ctx, drainer)
	if err != nil {
		return err
	}
	if q.Run.DryRun() {
		return drainer.PreviewDrain(ctx, nodes)
	}
	if err := drainer.Drain(ctx, nodes); err != nil {
		return err
	}
	return removal.CleanUp(ctx, drainer, nodes)
}

// Drainer shows its progress and its warnings under a resource.
func (q *Queue) Drainer(client *kubeapi.Client, under pulumi.Resource, timeout time.Duration) drain.Drainer {
	return drain.Drainer{Client: client, Custom: client.Custom, Timeout: timeout, Progress: q.Run.Progress(under), Warn: q.Run.Warnings(under)}
}

// WarnInPreview turns an error into a warning in a preview, which a cluster that is away must not stop.
// In an update it returns the error.
func (q *Queue) WarnInPreview(under pulumi.Resource, err error) error {
	if err == nil || !q.Run.DryRun() {
		return err
	}
	if !errors.Is(err, kubeapi.ErrNoCluster) {
		q.Run.Warnings(under)(fmt.Sprintf("could not check the disruption budgets on %s: %v", q.Cluster, err))
	}
	return nil
}
