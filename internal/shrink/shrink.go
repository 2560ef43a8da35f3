package shrink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/shoal-iac/shoal/internal/drain"
	"github.com/shoal-iac/shoal/internal/sizing"
	"github.com/shoal-iac/shoal/internal/tidbapi"
	"github.com/shoal-iac/shoal/internal/wait"
)

// Machine is an instance with what runs on it.
type Machine struct {
	ID string
	// Group is an index into the Holding that it came from.
	Group int
	// node is nil for an instance that has not joined.
	node *corev1.Node

	pods, databasePods, volumePods int
}

// Shrink drains the retired groups, which the provider then deletes, and drains and removes the
// machines that the pool has too many of. Nothing is removed unless every drain succeeds.
// The plan has no groups for a pool that is gone.
func (p Pool) Shrink(ctx context.Context, plan Plan, retired []string) error {
	var held Holding
	var surplus []Machine
	err := wait.Until(ctx, p.Timeout, p.Progress, func(ctx context.Context) (err error) {
		if held, surplus, err = p.surplus(ctx, plan); err != nil {
			return wait.Hopeless(err)
		}
		if i := slices.IndexFunc(surplus, func(m Machine) bool { return m.databasePods > 0 }); plan.Dedicated && i >= 0 {
			return fmt.Errorf("the pool has more nodes than replicas, but %s still runs a database pod, and only emptied nodes are removed", surplus[i].node.Name)
		}
		return nil
	})
	if err != nil {
		return err
	}
	leaving, err := p.leaving(ctx, surplus, retired)
	if err != nil {
		return err
	}
	if err := p.release(ctx, plan.Groups, leaving); err != nil {
		return err
	}
	if err := p.Drain(ctx, leaving); err != nil {
		return err
	}
	if len(plan.Groups) == 0 {
		return nil
	}
	return held.Remove(ctx, surplus, p.Progress)
}

// ForeseeShrink warns of what would block Shrink. It changes nothing.
func (p Pool) ForeseeShrink(ctx context.Context, plan Plan, retired []string) error {
	var surplus []Machine
	// Groups that are yet to be made have no surplus, and dedicated nodes are empty by the time they go.
	if !plan.Dedicated {
		var err error
		if _, surplus, err = p.surplus(ctx, plan); err != nil && !errors.Is(err, ErrMissing) {
			return err
		}
	}
	leaving, err := p.leaving(ctx, surplus, retired)
	if err != nil {
		return err
	}
	return p.Foresee(ctx, leaving)
}

func (p Pool) leaving(ctx context.Context, surplus []Machine, retired []string) ([]corev1.Node, error) {
	nodes, err := p.Nodes(ctx, retired...)
	for _, one := range surplus {
		if one.node != nil {
			nodes = append(nodes, *one.node)
		}
	}
	return nodes, err
}

// release uncordons nodes that an interrupted update meant to remove, and that now stay.
func (p Pool) release(ctx context.Context, groups []string, leaving []corev1.Node) error {
	nodes, err := p.Nodes(ctx, groups...)
	if err != nil {
		return err
	}
	return p.Uncordon(ctx, slices.DeleteFunc(nodes, func(node corev1.Node) bool {
		return !drain.Cordoned(node) || slices.ContainsFunc(leaving, func(n corev1.Node) bool { return n.Name == node.Name })
	}))
}

func (p Pool) surplus(ctx context.Context, plan Plan) (Holding, []Machine, error) {
	if len(plan.Groups) == 0 {
		return Holding{}, nil, nil
	}
	held, err := p.Cloud.Inspect(ctx, plan)
	if err != nil {
		return held, nil, err
	}
	counts := held.Counts
	if slices.Equal(counts, plan.Wanted(counts, nil)) && sizing.Sum(counts) <= plan.Max {
		return held, nil, nil
	}
	machines, err := p.machines(ctx, held, plan.Groups)
	return held, choose(plan.Shape, counts, machines), err
}

// choose picks the machines that are cheapest to lose.
func choose(shape sizing.Shape, counts []int, machines []Machine) []Machine {
	slices.SortFunc(machines, func(a, b Machine) int {
		return cmp.Or(a.volumePods-b.volumePods, a.databasePods-b.databasePods, a.pods-b.pods, strings.Compare(a.ID, b.ID))
	})
	// Counting machines and not the groups' wishes spares running ones for those that never started.
	present, load := make([]int, len(counts)), make([]int, len(counts))
	for _, one := range machines {
		present[one.Group]++
		load[one.Group] += one.volumePods
	}
	if shape.Dedicated || shape.Floating {
		return machines[:max(0, len(machines)-shape.Max)]
	}
	wanted := shape.Wanted(counts, load)
	var chosen []Machine
	for _, one := range machines {
		if present[one.Group] > wanted[one.Group] {
			present[one.Group]--
			chosen = append(chosen, one)
		}
	}
	return chosen
}

func (p Pool) machines(ctx context.Context, held Holding, names []string) ([]Machine, error) {
	nodes, err := p.Nodes(ctx, names...)
	if err != nil {
		return nil, err
	}
	var machines []Machine
	for index, instances := range held.Instances {
		for _, id := range instances {
			one := Machine{ID: id, Group: index}
			if i := slices.IndexFunc(nodes, func(n corev1.Node) bool { return strings.HasSuffix(n.Spec.ProviderID, "/"+id) }); i >= 0 {
				one.node = &nodes[i]
				pods, err := p.Pods(ctx, nodes[i])
				if err != nil {
					return nil, err
				}
				one.count(pods)
			}
			machines = append(machines, one)
		}
	}
	return machines, nil
}

func (m *Machine) count(pods []corev1.Pod) {
	m.pods = len(pods)
	for _, pod := range pods {
		if tidbapi.Manages(pod.Labels) {
			m.databasePods++
		}
		if slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil }) {
			m.volumePods++
		}
	}
}
