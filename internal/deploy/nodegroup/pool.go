// Package nodegroup shares a pool's machines among its groups, and takes out the surplus after a
// drain. It knows no cloud.
package nodegroup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shoal-iac/shoal/internal/base/wait"
	"github.com/shoal-iac/shoal/internal/kube/drain"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
)

// DefaultDrainTimeout is how long one node may take to drain, unless its pool says otherwise.
const DefaultDrainTimeout = 15 * time.Minute

const joinTimeout = 20 * time.Minute

// ErrMissing follows the name of a group that the cloud does not have.
var ErrMissing = errors.New("no longer exists; run `pulumi up --refresh` to make it again")

// Plan is the groups and machines that a pool keeps.
type Plan struct {
	Groups []string `json:"groups"`
	Shape
	DrainTimeout string `json:"drainTimeout"`
}

// Cloud is one cluster's groups of machines.
type Cloud interface {
	// GroupLabel is the node label that holds a group's name.
	GroupLabel() string
	Inspect(ctx context.Context, plan Plan) (LiveGroups, error)
}

// LiveGroups is a pool's machines, by the units that the cloud scales.
type LiveGroups struct {
	// Counts are what each unit asks for, and Instances the IDs of what it has.
	Counts    []int
	Instances [][]string
	// Remove deletes machines that have been drained.
	Remove func(ctx context.Context, surplus []Machine, progress wait.Report) error
}

// Pool works on the machines of one pool.
type Pool struct {
	Cloud Cloud
	drain.Drainer
}

// Nodes lists the nodes of the named groups.
func (p Pool) Nodes(ctx context.Context, groups ...string) ([]corev1.Node, error) {
	if len(groups) == 0 {
		return nil, nil
	}
	list, err := p.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: p.Cloud.GroupLabel() + " in (" + strings.Join(groups, ",") + ")"})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// AwaitReady waits for the fewest nodes that the plan asks for. see is where to look if they stay away.
func (p Pool) AwaitReady(ctx context.Context, plan Plan, see string) error {
	return wait.Until(ctx, joinTimeout, p.Progress, func(ctx context.Context) error {
		nodes, err := p.Nodes(ctx, plan.Groups...)
		if ready := len(slices.DeleteFunc(nodes, notReady)); err == nil && ready < plan.Min {
			return fmt.Errorf("%d of %d nodes are ready; if that lasts, see %s", ready, plan.Min, see)
		}
		return err
	})
}

func notReady(node corev1.Node) bool { return !kubeapi.Ready(node) }
