package edits

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/problem"
)

// Observed is a Subject whose comparison first corrects the old spec by the outputs in the state.
// With no stored spec, old is the new one, so that what the state shows is still judged.
type Observed[T any] struct {
	Token, Name string
	Spec        T
	// Compare may be nil.
	Compare func(state step.State, old, now T) []change.Change
	Removal change.Verdict
	// Rules adds the problems of a stored spec, under the same paths as the component does for its arguments.
	// If it is nil, a disallowed value is tolerated only while the whole spec stays the same.
	Rules func(old T, problems *problem.List)
}

// Guarded is a component that is being declared.
type Guarded struct {
	ctx       *pulumi.Context
	component pulumi.ComponentResource
	keep      func(pulumi.Resource, ...pulumi.Resource) error
}

// Component registers a component, unless its arguments have problems or its edit is refused.
func Component[T any](
	ctx *pulumi.Context, subject Observed[T], component pulumi.ComponentResource, problems *problem.List, opts ...pulumi.ResourceOption,
) (*step.Run, Guarded, error) {
	guarded := Guarded{ctx: ctx, component: component}
	if err := subject.Tolerate(ctx, problems); err != nil {
		return nil, guarded, err
	}
	// Only valid arguments can be compared. step.Component reports the others.
	if problems.Err() == nil {
		guard, err := subject.review(ctx)
		if err != nil {
			return nil, guarded, err
		}
		guarded.keep = guard.Keep
	}
	run, err := step.Component(ctx, subject.Token, subject.Name, component, problems, opts...)
	return run, guarded, err
}

func (o Observed[T]) review(ctx *pulumi.Context) (*Guard[T], error) {
	run, err := step.Begin(ctx)
	if err != nil {
		return nil, err
	}
	return Review(ctx, Subject[T]{
		Token: o.Token, Name: o.Name, Spec: o.Spec, Removal: o.Removal, observes: true,
		Compare: func(old, now T) []change.Change {
			if o.Compare == nil {
				return nil
			}
			return o.Compare(run.Within(o.Token).State, old, now)
		},
	})
}

// Finish stores the spec once all of the component has landed, and registers the component's outputs.
func (g Guarded) Finish(outputs pulumi.Map) error {
	if err := g.keep(g.component); err != nil {
		return err
	}
	return step.Finish(g.ctx, g.component, outputs)
}
