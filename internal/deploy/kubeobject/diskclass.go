package kubeobject

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/deploy/edits"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/problem"
)

// CloudClass is a cloud's component that is one DiskClass.
type CloudClass struct {
	Token, Name string
	Class       storagev1.StorageClass
	// Key may be nil. KeyParameter is the driver's name for it.
	Key          pulumi.StringInput
	KeyParameter string
}

// Declare registers the component and gives its object, unless there are problems or the edit is refused.
func (c CloudClass) Declare(ctx *pulumi.Context, component pulumi.ComponentResource, problems *problem.List, opts ...pulumi.ResourceOption) (*Resource, error) {
	if c.Class.Name == "" {
		problems.Add("Name", "is missing; give the class a name")
	}
	// The deployed object says all that there is to compare, so no spec is kept.
	_, _, err := edits.Component(ctx, edits.Observed[struct{}]{
		Token: c.Token, Name: c.Name,
		Compare: func(state step.State, _, _ struct{}) []change.Change { return c.compare(ctx, state) },
	}, component, problems, opts...)
	if err != nil {
		return nil, err
	}
	args := Args{Object: c.Class}
	if c.Key != nil {
		args.Late = map[string]pulumi.Input{"parameters." + c.KeyParameter: c.Key}
	}
	object, err := New(ctx, c.Name+"/class", args, pulumi.Parent(component))
	if err != nil {
		return nil, err
	}
	return object, ctx.RegisterResourceOutputs(component, pulumi.Map{})
}

// compare refuses new parameters under the old name. Pulumi would replace the class, and change no volume.
func (c CloudClass) compare(ctx *pulumi.Context, state step.State) []change.Change {
	deployed := state["kubernetes:storage.k8s.io/v1:StorageClass"][c.Name+"/class"]
	if step.TextAt(deployed, "metadata", "name") != c.Class.Name {
		return nil
	}
	parameters, _ := deployed["parameters"].(map[string]any)
	old, now := map[string]string{}, plain.Union(c.Class.Parameters)
	for key := range parameters {
		old[key] = step.TextAt(parameters, key)
	}
	if c.Key != nil {
		now[c.KeyParameter] = step.ResolvedArg(ctx, c.Key, old[c.KeyParameter])
	}
	var changes []change.Change
	for _, key := range plain.Keys(old, now) {
		if old[key] != now[key] {
			changes = append(changes, change.Is(change.Refused,
				"existing volumes would keep what they were made with; undo the edit, or give the class a new Name, for new volumes").At(problem.Path("parameters").Key(key)))
		}
	}
	return changes
}
