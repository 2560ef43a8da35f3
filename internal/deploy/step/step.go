package step

import (
	"context"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/base/wait"
	"github.com/shoal-iac/shoal/internal/problem"
)

// Work is what a step does when its input changes. old is nil the first time.
type Work[T any] struct {
	Input T
	// Check runs in previews too, and changes nothing.
	Check func(ctx context.Context, old *T) error
	Apply func(ctx context.Context, old *T) error
}

// New declares a step.
func New[T any](run *Run, name string, work Work[T], opts ...pulumi.ResourceOption) (*pulumi.Stash, error) {
	var before []*pulumi.ResourceHook
	if work.Check != nil || work.Apply != nil {
		hook, err := run.RegisterResourceHook(name, func(args *pulumi.ResourceHookArgs) error {
			return work.do(run, OldInput[T](args))
		}, &pulumi.ResourceHookOptions{OnDryRun: work.Check != nil})
		if err != nil {
			return nil, err
		}
		before = append(before, hook)
	}
	return run.stash(name, pulumi.String(plain.JSON(work.Input)), before, opts)
}

func (w Work[T]) do(run *Run, old *T) error {
	ctx := run.Context.Context()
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
	hooks := &pulumi.ResourceHookBinding{BeforeCreate: before, BeforeUpdate: before, BeforeDelete: r.DeleteHook()}
	stash, err := pulumi.NewStash(r.Context, name, &pulumi.StashArgs{Input: input}, append(opts, pulumi.ResourceHooks(hooks))...)
	if err != nil {
		return nil, err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.declared[name] = stash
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

// Progress shows lines under a resource. A line that cannot be shown is no reason to stop work.
func (r *Run) Progress(under pulumi.Resource) wait.Report {
	return func(message string) { _ = r.Log.Info(message, &pulumi.LogArgs{Resource: under}) }
}

// Warnings shows warnings under a resource, or under the stack if that is nil.
func (r *Run) Warnings(under pulumi.Resource) wait.Report {
	return func(message string) { _ = r.Log.Warn(message, &pulumi.LogArgs{Resource: under}) }
}

// Component registers a component, unless its arguments have problems, and gives the program's Run.
func Component(ctx *pulumi.Context, token, name string, component pulumi.ComponentResource, problems *problem.List, opts ...pulumi.ResourceOption) (*Run, error) {
	if err := problems.Err(); err != nil {
		return nil, fmt.Errorf("%s %q has invalid arguments:\n%w", token, name, err)
	}
	run, err := Begin(ctx)
	if err != nil {
		return nil, err
	}
	return run, ctx.RegisterComponentResource(token, name, component, opts...)
}

// Missing is the error for an argument that should have been another component.
func Missing(component, argument string) error {
	return fmt.Errorf("%s.%s: is missing; pass the component that you made earlier", component, argument)
}

// After makes a resource wait for others, and be deleted before them.
func After(resources ...pulumi.Resource) pulumi.ResourceOption { return pulumi.DependsOn(resources) }
