// Package step lets components do work that no provider does, at the right point of an update.
//
// A step is a Stash with a before-hook. The engine runs the hook when the step's input changes,
// after the step's dependencies and before its dependents, and runs it again in the next update if
// it fails.
package step

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/base/names"
)

// Both names are in deployed stacks, and can never change.
const (
	deleteHookName = "shoal-before-delete"
	scopeName      = "shoal"
)

// Run is what the components of one run of a program share.
type Run struct {
	*pulumi.Context
	// State is the stack as the last update left it.
	State State
	// Names holds the stack's first name, so that renaming it replaces nothing.
	Names names.Scope

	deleteHook *pulumi.ResourceHook
	destroying atomic.Bool
	shared     sync.Map

	mutex    sync.Mutex
	declared map[string]*pulumi.Stash
	handlers []pulumi.ResourceHookFunction
}

// program is what is set up at most once in each run of a program.
type program struct {
	state func() (State, error)
	run   func() (*Run, error)
}

// programs is keyed by the context's logger, which derived contexts share.
var programs sync.Map

func programOf(ctx *pulumi.Context) program {
	shared, known := programs.LoadOrStore(ctx.Log, program{
		state: sync.OnceValues(func() (State, error) { return readState(ctx) }),
		run:   sync.OnceValues(func() (*Run, error) { return newRun(ctx) }),
	})
	if !known {
		context.AfterFunc(ctx.Context(), func() { programs.Delete(ctx.Log) })
	}
	return shared.(program)
}

// ReadState gives the stack as the last update left it, and registers nothing.
func ReadState(ctx *pulumi.Context) (State, error) { return programOf(ctx).state() }

// Begin gives the program's Run, and sets it up on the first call.
func Begin(ctx *pulumi.Context) (*Run, error) { return programOf(ctx).run() }

func newRun(ctx *pulumi.Context) (*Run, error) {
	state, err := ReadState(ctx)
	if err != nil {
		return nil, err
	}
	run := &Run{Context: ctx, State: state, declared: map[string]*pulumi.Stash{}}
	run.deleteHook, err = ctx.RegisterResourceHook(deleteHookName, run.beforeDelete, &pulumi.ResourceHookOptions{OnDryRun: true})
	if err != nil {
		return nil, err
	}
	// The SDK waits for a hook's registration only when a resource binds it, and this one always does.
	run.Names, err = Pin(run, scopeName, func(first *names.Scope) (names.Scope, error) {
		if first != nil {
			return *first, nil
		}
		return names.Scope{Project: ctx.Project(), Stack: ctx.Stack()}, nil
	})
	return run, err
}

// OnDelete adds a handler that sees every step about to be deleted, in previews too, and every
// other resource that binds DeleteHook. It must ignore what is not its own.
func (r *Run) OnDelete(handler pulumi.ResourceHookFunction) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.handlers = append(r.handlers, handler)
}

// DeleteHook leads to the handlers. Its name is fixed, as the engine looks it up for resources
// that the program no longer declares.
func (r *Run) DeleteHook() []*pulumi.ResourceHook { return []*pulumi.ResourceHook{r.deleteHook} }

// Destroying reports whether the engine has begun to delete steps that the program still declares.
// That is the only sign of `pulumi destroy` that a program gets.
func (r *Run) Destroying() bool { return r.destroying.Load() }

func (r *Run) beforeDelete(args *pulumi.ResourceHookArgs) error {
	r.mutex.Lock()
	declared, handlers := r.declared[args.Name], r.handlers
	r.mutex.Unlock()
	if declared != nil {
		// By its ID, as `pulumi up --replace` also deletes a step of a name that is still declared.
		// A destroy gives no ID to a step that waits for something which an update would have created.
		id, _, err := Await[pulumi.ID](r.Context.Context(), declared.ID())
		if err == nil && (id == args.ID || id == "" && !r.DryRun()) {
			r.destroying.Store(true)
		}
	}
	var errs []error
	for _, handle := range handlers {
		errs = append(errs, handle(args))
	}
	return errors.Join(errs...)
}

// Shared gives the run's one value of a type, which the first caller makes.
func Shared[T any](run *Run, create func() T) T {
	once, _ := run.shared.LoadOrStore(reflect.TypeFor[T](), sync.OnceValue(create))
	return once.(func() T)()
}
