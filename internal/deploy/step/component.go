package step

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/problem"
)

// family is the resources that a component has declared so far. The SDK has such a list too, but
// fills it in the background, so that what depends on a component may miss some of them.
type family struct {
	token, name string
	// needs is what the component depends on. Its resources hold these dependencies, and it only waits for them.
	// Pulumi 3.277 breaks the state when a targeted destroy reaches a component through a dependency.
	needs     []pulumi.Resource
	retention Retention

	mutex     sync.Mutex
	leaves    []pulumi.Resource
	protected bool
}

// families is keyed by the component.
var families sync.Map

// Component registers a component, unless its arguments have problems, and gives the Run that it sees.
func Component(ctx *pulumi.Context, token, name string, component pulumi.ComponentResource, problems *problem.List, opts ...pulumi.ResourceOption) (*Run, error) {
	if err := problems.Err(); err != nil {
		return nil, fmt.Errorf("%s %q has invalid arguments:\n%w", token, name, err)
	}
	run, err := Begin(ctx)
	if err != nil {
		return nil, err
	}
	given, err := pulumi.NewResourceOptions(opts...)
	if err != nil {
		return nil, err
	}
	run = run.Within(token)
	if err := refuseRename(run.State, token, name, given.Aliases); err != nil {
		return nil, err
	}
	own := &family{token: token, name: name, needs: leavesOf(given.DependsOn), protected: given.Protect, retention: run.retention(given, opts)}
	families.Store(component, own)
	context.AfterFunc(ctx.Context(), func() { families.Delete(component) })
	// Children inherit a transformation, and the SDK calls it before their declaration returns.
	adopt := pulumi.Transformations([]pulumi.ResourceTransformation{
		func(child *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
			return run.adopt(own, child)
		},
	})
	return run, ctx.RegisterComponentResource(token, name, component, slices.Concat([]pulumi.ResourceOption{adopt, run.Then(own.needs...)}, withoutDependencies(opts))...)
}

// Finish registers a component's outputs. In an update it waits for all that the component depends on. So what is declared
// next can read the cluster, and a failure stops the later databases and sites. A preview changes nothing, and need not wait.
func Finish(ctx *pulumi.Context, component pulumi.Resource, outputs pulumi.Map) error {
	if !ctx.DryRun() {
		return ctx.RegisterResourceOutputs(component, outputs)
	}
	component.URN().ApplyT(func(urn pulumi.URN) (pulumi.URN, error) { return urn, ctx.RegisterResourceOutputs(component, outputs) })
	return nil
}

// adopt adds a resource to a family, and gives it the run's hooks and the family's dependencies.
func (r *Run) adopt(own *family, child *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
	custom, isLeaf := child.Resource.(pulumi.CustomResource)
	given, err := pulumi.NewResourceOptions(child.Opts...)
	if !isLeaf || err != nil {
		return nil
	}
	own.mutex.Lock()
	inherited := own.inherited(given.DependsOn)
	own.leaves, own.protected = append(own.leaves, custom), own.protected || given.Protect
	own.mutex.Unlock()
	r.ledger.declare(key{child.Type, child.Name}, leaf{custom, own}, given.Protect)

	// In place, because each of a user's transformations is given these options, and only the last result counts.
	child.Opts[0] = pulumi.Composite(pulumi.ResourceHooks(r.unbound(custom, given.Hooks)), pulumi.DependsOn(inherited), child.Opts[0])
	return &pulumi.ResourceTransformationResult{Props: child.Props, Opts: child.Opts}
}

// unbound is those of the run's hooks that a resource lacks. They must come before its own.
func (r *Run) unbound(custom pulumi.CustomResource, bound *pulumi.ResourceHookBinding) *pulumi.ResourceHookBinding {
	if bound == nil {
		bound = &pulumi.ResourceHookBinding{}
	}
	hooks := &pulumi.ResourceHookBinding{}
	if !slices.Contains(bound.BeforeDelete, r.deletion.hook) {
		hooks.BeforeDelete = r.DeleteHook()
	}
	// A destroy configures providers too, and must not look like an update for that.
	if _, isProvider := custom.(pulumi.ProviderResource); !isProvider && !slices.Contains(bound.BeforeCreate, r.ledger.before) {
		before, after := []*pulumi.ResourceHook{r.ledger.before}, []*pulumi.ResourceHook{r.ledger.after}
		hooks.BeforeCreate, hooks.BeforeUpdate, hooks.AfterCreate, hooks.AfterUpdate = before, before, after, after
	}
	return hooks
}

// refuseRename looks at the aliases whose names the program has already. beforeWrite finds the rest.
func refuseRename(state State, token, name string, aliases []pulumi.Alias) error {
	if _, deployed := state[token][name]; deployed {
		return nil
	}
	for _, alias := range aliases {
		old := PlainArg(alias.Name)
		if urn, isPlain := alias.URN.(pulumi.URN); isPlain && resource.URN(urn).IsValid() {
			old = resource.URN(urn).Name()
		}
		if _, deployed := state[token][old]; deployed {
			return fmt.Errorf("%s %q cannot be renamed to %q: %s", token, old, name, whyNoRename)
		}
	}
	return nil
}

const whyNoRename = "the names of its cloud resources and its stored secrets come from its name, so an alias would lose them; give it its old name back"

// Missing is the error for an argument that should have been another component.
func Missing(component, argument string) error {
	return fmt.Errorf("%s.%s: is missing; pass the component that you made earlier", component, argument)
}
