// Package edits is the guard of one component. It compares the component's arguments with those that
// last landed, by the same tables as the stack file.
package edits

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/change/event"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/problem"
)

// stepPrefix begins the name of each step that stores a spec, such as spec:aws:NodePool:apps.
const stepPrefix = "spec:"

// Subject is a component, as its guard needs it.
type Subject[T any] struct {
	Token, Name string
	// Spec is the defaulted arguments. It is stored as JSON, in clear.
	Spec    T
	Compare func(old, now T) []change.Change
	// Removal is what taking the component out of the program does. It is zero if that needs no allowance.
	Removal change.Verdict
	// Owner gives the name under which a change is allowed, or "" for Name. It may be nil.
	Owner func(change.Change) string

	// observes has a subject with no stored spec compared with itself.
	observes bool
}

// kept is the input of a spec's step. A removed component runs no code, so the words for that are stored too.
type kept[T any] struct {
	Token   string `json:"token"`
	Name    string `json:"name"`
	Removal string `json:"removal,omitempty"`
	Spec    T      `json:"spec"`
}

// Guard has let a component's edit through.
type Guard[T any] struct {
	// run is nil where the whole edit was reviewed already.
	run  *step.Run
	now  kept[T]
	last *kept[T]
}

// Review refuses an edit that cannot land or lacks an allowance, and shows what any other does.
// It accepts all of a component that has stored no spec.
func Review[T any](ctx *pulumi.Context, subject Subject[T]) (*Guard[T], error) {
	run, err := step.Begin(ctx)
	if err != nil {
		return nil, err
	}
	rules := policyOf(run)
	if rules.reviewed.Load() {
		return &Guard[T]{}, nil
	}
	guard := &Guard[T]{run: run, now: kept[T]{Token: subject.Token, Name: subject.Name, Spec: subject.Spec}}
	if needsAllowance(subject.Removal) {
		guard.now.Removal = subject.Removal.Reason
	}
	if guard.last, err = step.LastInput[kept[T]](run.State, guard.stepName()); err != nil || guard.last == nil && !subject.observes {
		return guard, err
	}
	changes, problems := subject.Compare(cmp.Or(guard.last, &guard.now).Spec, subject.Spec), &problem.List{}
	for _, one := range changes {
		owner := subject.Name
		if subject.Owner != nil {
			owner = cmp.Or(subject.Owner(one), owner)
		}
		if one.Impact == change.Refused {
			problems.Add(one.Path, "%s", one.Reason)
		} else if needsAllowance(one.Verdict) && !rules.allows(owner, one.Impact) {
			problems.Add(one.Path, "%s; %s", one.Reason, HowToAllow(owner, one.Impact))
		}
	}
	step.Tell(ctx, eventOf(subject.Name, changes, problems))
	if err := problems.Err(); err != nil {
		return nil, fmt.Errorf("this edit of %s %q is refused:\n%w", subject.Token, subject.Name, err)
	}
	for _, one := range changes {
		about := fmt.Sprintf("%s %q: ", subject.Token, subject.Name)
		if one.Warn {
			run.Warnings(nil)(about + problem.Problem{Path: one.Path, Message: one.Reason}.String())
		}
		if one.Impact == change.Rolling || one.Impact.Destructive() {
			run.Progress(nil)(about + one.String())
		}
	}
	return guard, nil
}

func eventOf(component string, changes []change.Change, problems *problem.List) event.Event {
	var told []event.Change
	for _, one := range changes {
		told = append(told, event.Change{Path: one.Path, Impact: one.Impact, Reason: one.Reason})
	}
	told = event.Refusing(told, problems.Errors)
	for i := range told {
		told[i].Component = component
	}
	return event.Event{Changes: told}
}

func needsAllowance(verdict change.Verdict) bool {
	return verdict.Impact.Destructive() && !verdict.LosesNoData
}

func (g *Guard[T]) stepName() string { return stepName(g.now.Token, g.now.Name) }

func stepName(token, name string) string {
	return stepPrefix + strings.TrimPrefix(token, "shoal:") + ":" + name
}

// Stored gives the specs of one type whose names begin with a prefix, by the rest of the name.
func Stored[T any](state step.State, token, prefix string) (map[string]T, error) {
	specs := map[string]T{}
	for name := range state[step.Type] {
		if rest, found := strings.CutPrefix(name, stepName(token, prefix)); found {
			last, err := step.LastInput[kept[T]](state, name)
			if err != nil {
				return nil, err
			}
			specs[rest] = last.Spec
		}
	}
	return specs, nil
}

// Last is the spec that last landed, or nil.
func (g *Guard[T]) Last() *T {
	if g.last == nil {
		return nil
	}
	return &g.last.Spec
}

// Keep stores the spec once the resources have landed, or with none given, all of the component.
// The step is no child of the component, so that nothing comes to depend on it.
func (g *Guard[T]) Keep(component pulumi.Resource, after ...pulumi.Resource) error {
	if g.run == nil {
		return nil
	}
	if len(after) == 0 && component != nil {
		after = []pulumi.Resource{component}
	}
	_, err := step.New(g.run, g.stepName(), step.Work[kept[T]]{Input: g.now}, step.After(after...))
	return err
}
