package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shoal-iac/shoal/internal/drain"
	"github.com/shoal-iac/shoal/internal/plain"
	"github.com/shoal-iac/shoal/internal/sizing"
	"github.com/shoal-iac/shoal/internal/wait"
)

const (
	groupLabel  = "eks.amazonaws.com/nodegroup"
	joinTimeout = 20 * time.Minute
)

// Settings is what a pool asks of its running groups.
type Settings struct {
	Groups []string `json:"groups"`
	sizing.Shape
	// Tags go on Auto Scaling groups and instances. Hints, by group, go on the former only.
	Tags  map[string]string            `json:"tags,omitempty"`
	Hints map[string]map[string]string `json:"hints,omitempty"`
	// Repairs goes up when the groups have drifted, which makes the engine apply the settings again.
	Repairs      int    `json:"repairs,omitempty"`
	DrainTimeout string `json:"drainTimeout"`
}

func (s Settings) groupTags(group string) map[string]string {
	return plain.Union(s.Tags, s.Hints[group])
}

// Drifted reports whether the groups are no longer as these settings left them.
func (s Settings) Drifted(survey Survey) bool {
	groups, err := survey.Pick(s.Groups)
	return err != nil || !s.Holds(scalingsOf(groups)) || slices.ContainsFunc(groups, func(g Group) bool { return g.lacksTags(s) })
}

// Pool works on the machines of one pool.
type Pool struct {
	*Cloud
	drain.Drainer
}

// Apply tags the groups and adds machines, and waits until those are ready. It removes none.
func (p Pool) Apply(ctx context.Context, now, before Settings) error {
	groups, err := p.groups(ctx, now.Groups)
	if err != nil {
		return err
	}
	for i, scaling := range now.Grown(sizing.Counts(scalingsOf(groups))) {
		// Tags first, so that new machines are born with them.
		if err := p.tag(ctx, groups[i], now, before); err != nil {
			return fmt.Errorf("tagging %s: %w", groups[i].Name, err)
		}
		if err := p.scale(ctx, groups[i], scaling, p.Progress); err != nil {
			return err
		}
	}
	// A node that is unwell must not fail an edit that asked for no new one.
	if now.Min <= before.Min && now.Repairs == before.Repairs && slices.Equal(now.Groups, before.Groups) {
		return nil
	}
	return wait.Until(ctx, joinTimeout, p.Progress, func(ctx context.Context) error {
		nodes, err := p.Nodes(ctx, now.Groups...)
		if ready := len(slices.DeleteFunc(nodes, notReady)); err == nil && ready < now.Min {
			return fmt.Errorf("%d of %d nodes are ready; if that lasts, see the groups' health in EKS", ready, now.Min)
		}
		return err
	})
}

func (p Pool) groups(ctx context.Context, names []string) ([]Group, error) {
	survey, err := p.Survey(ctx)
	if err != nil {
		return nil, err
	}
	return survey.Pick(names)
}

// Nodes lists the nodes of the named groups.
func (p Pool) Nodes(ctx context.Context, groups ...string) ([]corev1.Node, error) {
	if len(groups) == 0 {
		return nil, nil
	}
	list, err := p.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: groupLabel + " in (" + strings.Join(groups, ",") + ")"})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

func notReady(node corev1.Node) bool {
	return !slices.ContainsFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
		return condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue
	})
}
