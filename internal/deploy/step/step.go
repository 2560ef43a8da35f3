package step

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/shoal-iac/shoal/internal/base/plain"
)

// Work is what a step does when its input changes. old is nil the first time.
type Work[T any] struct {
	Input T
	// Survey, if set, gives the input instead, from a live system. The program does not wait for it.
	Survey func() T
	// Check runs in previews too, and changes nothing.
	Check func(ctx context.Context, old *T) error
	Apply func(ctx context.Context, old *T) error

	// encoded takes the place of Input if it is not nil.
	encoded pulumi.StringInput
}

// New declares a step.
func New[T any](run *Run, name string, work Work[T], opts ...pulumi.ResourceOption) (*pulumi.Stash, error) {
	var before []*pulumi.ResourceHook
	if work.Check != nil || work.Apply != nil {
		hook, err := run.RegisterResourceHook(name, func(args *pulumi.ResourceHookArgs) error {
			old, err := OldInput[T](args)
			if err != nil {
				return err
			}
			return work.do(run, old)
		}, &pulumi.ResourceHookOptions{OnDryRun: work.Check != nil})
		if err != nil {
			return nil, err
		}
		before = append(before, hook)
	}
	var input pulumi.Input = pulumi.String(plain.JSON(work.Input))
	if work.Survey != nil {
		input = pulumi.String("").ToStringOutput().ApplyT(func(string) string { return plain.JSON(work.Survey()) })
	} else if work.encoded != nil {
		input = work.encoded
	}
	return run.stash(name, input, before, opts)
}

func (w Work[T]) do(run *Run, old *T) error {
	ctx := run.Lifetime()
	if w.Check != nil {
		if err := w.Check(ctx, old); err != nil {
			return err
		}
	}
	if w.Apply == nil || run.DryRun() {
		return nil
	}
	return w.Apply(ctx, old)
}

// Secret declares a step that only keeps a secret, as JSON.
func Secret(run *Run, name string, text pulumi.StringInput, opts ...pulumi.ResourceOption) (*pulumi.Stash, error) {
	return run.stash(name, pulumi.ToSecret(text), nil, append(opts, pulumi.AdditionalSecretOutputs([]string{"input", "output"})))
}

func (r *Run) stash(name string, input pulumi.Input, before []*pulumi.ResourceHook, opts []pulumi.ResourceOption) (*pulumi.Stash, error) {
	given, err := pulumi.NewResourceOptions(opts...)
	if err != nil {
		return nil, err
	}
	owner := ""
	if parent, isComponent := families.Load(given.Parent); isComponent {
		owner = parent.(*family).token
	}
	if err := r.ledger.claim(owner, name); err != nil {
		return nil, err
	}
	// A step need not be in a component, so it binds the run's hooks itself.
	hooks := []pulumi.ResourceOption{
		pulumi.ResourceHooks(r.unbound(nil, nil)),
		pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: before, BeforeUpdate: before}),
	}
	stash, err := pulumi.NewStash(r.Context, name, &pulumi.StashArgs{Input: input}, append(hooks, opts...)...)
	if err != nil {
		return nil, err
	}
	// After any entry that a component has made for it, as the first one counts.
	r.ledger.declare(key{Type, name}, leaf{CustomResource: stash}, false)
	return stash, nil
}

// Pin keeps a decision from run to run. decide gets the last one, or nil.
func Pin[T any](run *Run, name string, decide func(last *T) (T, error), opts ...pulumi.ResourceOption) (T, error) {
	var value T
	last, err := LastInput[T](run.State, name)
	if err == nil {
		value, err = decide(last)
	}
	if err == nil {
		_, err = New(run, name, Work[T]{Input: value}, opts...)
	}
	return value, err
}

// Await gives a hook the value of an output that its step depends on. It is not known in a preview
// that has yet to create it.
func Await[T any](ctx context.Context, output pulumi.Output) (value T, known bool, err error) {
	result, err := internals.UnsafeAwaitOutput(ctx, output)
	if err != nil || !result.Known {
		return value, false, err
	}
	value, known = result.Value.(T)
	return value, known, nil
}
