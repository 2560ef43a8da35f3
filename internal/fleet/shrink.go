package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/shoal-iac/shoal/internal/drain"
	"github.com/shoal-iac/shoal/internal/sizing"
	"github.com/shoal-iac/shoal/internal/tidbapi"
	"github.com/shoal-iac/shoal/internal/wait"
)

// machine is an instance with what runs on it.
type machine struct {
	id    string
	group int
	// node is nil for an instance that has not joined.
	node *corev1.Node

	pods, databasePods, volumePods int
}

// Shrink drains the retired groups, which the provider then deletes, and drains and removes the
// machines that the pool has too many of. Nothing is removed unless every drain succeeds.
// The settings have no groups for a pool that is gone.
func (p Pool) Shrink(ctx context.Context, settings Settings, retired []string) error {
	var groups []Group
	var surplus []machine
	err := wait.Until(ctx, p.Timeout, p.Progress, func(ctx context.Context) (err error) {
		if groups, surplus, err = p.surplus(ctx, settings); err != nil {
			return wait.Hopeless(err)
		}
		if i := slices.IndexFunc(surplus, func(m machine) bool { return m.databasePods > 0 }); settings.Dedicated && i >= 0 {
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
	if err := p.release(ctx, settings.Groups, leaving); err != nil {
		return err
	}
	if err := p.Drain(ctx, leaving); err != nil {
		return err
	}
	return p.remove(ctx, settings, groups, surplus)
}

// ForeseeShrink warns of what would block Shrink. It changes nothing.
func (p Pool) ForeseeShrink(ctx context.Context, settings Settings, retired []string) error {
	survey, err := p.Survey(ctx)
	if err != nil {
		return err
	}
	var surplus []machine
	// Groups that are yet to be made have no surplus, and dedicated nodes are empty by the time they go.
	if _, missing := survey.Pick(settings.Groups); missing == nil && !settings.Dedicated {
		if _, surplus, err = p.surplus(ctx, settings); err != nil {
			return err
		}
	}
	leaving, err := p.leaving(ctx, surplus, retired)
	if err != nil {
		return err
	}
	return p.Foresee(ctx, leaving)
}

func (p Pool) leaving(ctx context.Context, surplus []machine, retired []string) ([]corev1.Node, error) {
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

func (p Pool) surplus(ctx context.Context, settings Settings) ([]Group, []machine, error) {
	if len(settings.Groups) == 0 {
		return nil, nil, nil
	}
	groups, err := p.groups(ctx, settings.Groups)
	if err != nil {
		return nil, nil, err
	}
	counts := sizing.Counts(scalingsOf(groups))
	if slices.Equal(counts, settings.Wanted(counts, nil)) && sizing.Sum(counts) <= settings.Max {
		return groups, nil, nil
	}
	machines, err := p.machines(ctx, groups, settings.Groups)
	return groups, choose(settings.Shape, counts, machines), err
}

// choose picks the machines that are cheapest to lose.
func choose(shape sizing.Shape, counts []int, machines []machine) []machine {
	slices.SortFunc(machines, func(a, b machine) int {
		return cmp.Or(a.volumePods-b.volumePods, a.databasePods-b.databasePods, a.pods-b.pods, strings.Compare(a.id, b.id))
	})
	// Counting machines and not the groups' wishes spares running ones for those that never started.
	present, load := make([]int, len(counts)), make([]int, len(counts))
	for _, one := range machines {
		present[one.group]++
		load[one.group] += one.volumePods
	}
	if shape.Dedicated {
		return machines[:max(0, len(machines)-shape.Max)]
	}
	wanted := shape.Wanted(counts, load)
	var chosen []machine
	for _, one := range machines {
		if present[one.group] > wanted[one.group] {
			present[one.group]--
			chosen = append(chosen, one)
		}
	}
	return chosen
}

func (p Pool) machines(ctx context.Context, groups []Group, names []string) ([]machine, error) {
	nodes, err := p.Nodes(ctx, names...)
	if err != nil {
		return nil, err
	}
	var machines []machine
	for index, group := range groups {
		for _, member := range group.instances {
			one := machine{id: member.id, group: index}
			if i := slices.IndexFunc(nodes, func(n corev1.Node) bool { return strings.HasSuffix(n.Spec.ProviderID, "/"+member.id) }); i >= 0 {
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

func (m *machine) count(pods []corev1.Pod) {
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

func (p Pool) remove(ctx context.Context, settings Settings, groups []Group, surplus []machine) error {
	if len(groups) == 0 {
		return nil
	}
	// What each group keeps: its running machines, and of those yet to start only as many as are wanted.
	kept := make([]int, len(groups))
	for i, group := range groups {
		kept[i] = min(len(group.instances), group.Desired)
	}
	for _, one := range surplus {
		kept[one.group] = max(0, kept[one.group]-1)
	}
	for i, final := range settings.Grown(kept) {
		group := groups[i]
		for _, one := range slices.DeleteFunc(slices.Clone(surplus), func(m machine) bool { return m.group != i }) {
			lowered := sizing.Scaling{Min: min(group.Min, final.Min), Max: group.Max, Desired: group.Desired}
			if err := p.scale(ctx, group, lowered, p.Progress); err != nil {
				return err
			}
			p.Progress("removing " + one.id)
			if err := p.terminate(ctx, one.id); err != nil {
				return fmt.Errorf("removing %s: %w", one.id, err)
			}
			group.Scaling = lowered
			group.Desired--
		}
		if settings.Autoscaled && group.Desired <= final.Max { // Machines that the autoscaler has asked for stay asked for.
			final.Desired = max(group.Desired, final.Min)
		}
		if err := p.scale(ctx, group, final, p.Progress); err != nil {
			return err
		}
	}
	return nil
}
