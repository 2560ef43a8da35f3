package kubeobject

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/deploy/edits"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/problem"
)

// CloudClass is a cloud's component that is one DiskClass.
type CloudClass struct {
	Token, Name string
	Class       storagev1.StorageClass
	// Key may be nil. KeyParameter is the driver's name for it.
	Key          pulumi.StringInput
	KeyParameter string
	// Foreign is the cluster's.
	Foreign ForeignClasses
	// Retunes, if set, tells the parameters whose edits the caller carries over to the volumes that exist.
	Retunes func(parameter string) bool
}

// ForeignClasses names the storage classes of a cluster that Shoal did not make.
type ForeignClasses func() ([]string, error)

// ListForeignClasses asks the cluster once, and only when the names are needed.
func ListForeignClasses(ctx context.Context, connect kubeapi.Connection) ForeignClasses {
	return sync.OnceValues(func() (names []string, err error) {
		client, err := connect()
		if err != nil {
			return nil, err
		}
		classes, err := client.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, class := range classes.Items {
			if !kubeapi.Declared(class.ObjectMeta) {
				names = append(names, class.Name)
			}
		}
		return names, nil
	})
}

// ClassTaken is the refusal of a name that someone else's class has.
func ClassTaken(name string) error {
	return fmt.Errorf("the cluster already has a storage class %s, which this stack did not make; choose another name, or delete that class first", name)
}

// Declare registers the component and gives its object, unless there are problems or the edit is refused.
func (c CloudClass) Declare(ctx *pulumi.Context, component pulumi.ComponentResource, problems *problem.List, opts ...pulumi.ResourceOption) (*Resource, error) {
	if c.Class.Name == "" {
		problems.Add("Name", "is missing; give the class a name")
	}
	// The deployed object says all that there is to compare, so no spec is kept.
	run, _, err := edits.Component(ctx, edits.Observed[struct{}]{
		Token: c.Token, Name: c.Name,
		Compare: func(state step.State, _, _ struct{}) []change.Change { return c.compare(ctx, state) },
	}, component, problems, opts...)
	if err != nil {
		return nil, err
	}
	args := Args{Object: c.Class, Late: map[string]pulumi.Input{}}
	if c.Key != nil {
		args.Late["parameters."+c.KeyParameter] = c.Key
	}
	// The provider previews a replacement by applying it over the old class, and fails on the words in which Kubernetes
	// refuses that. It sends nothing while a value is unknown.
	if run.DryRun() && !run.RunningWithMocks() && c.retuned(run.State) {
		args.Late["provisioner"] = step.Unknown()
	}
	check, err := run.RegisterResourceHook(c.Name+"/class", func(*pulumi.ResourceHookArgs) error { return c.checkVacant(run, component) }, &pulumi.ResourceHookOptions{OnDryRun: true})
	if err != nil {
		return nil, err
	}
	object, err := New(ctx, c.Name+"/class", args, pulumi.Parent(component), pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: []*pulumi.ResourceHook{check}}))
	if err != nil {
		return nil, err
	}
	return object, step.Finish(ctx, component, pulumi.Map{})
}

func (c CloudClass) checkVacant(run *step.Run, component pulumi.Resource) error {
	foreign, err := c.Foreign()
	switch {
	case slices.Contains(foreign, c.Class.Name):
		return ClassTaken(c.Class.Name)
	case err == nil || run.DryRun() && errors.Is(err, kubeapi.ErrNoCluster):
		return nil
	}
	err = fmt.Errorf("could not check whether the cluster has a storage class %s: %w", c.Class.Name, err)
	if run.DryRun() {
		run.Warnings(component)(err.Error())
		return nil
	}
	return err
}

// deployed gives the parameters of the class in the state. It is nil unless that has this name.
func (c CloudClass) deployed(state step.State) map[string]string {
	deployed := state["kubernetes:storage.k8s.io/v1:StorageClass"][c.Name+"/class"]
	if step.TextAt(deployed, "metadata", "name") != c.Class.Name {
		return nil
	}
	parameters, _ := deployed["parameters"].(map[string]any)
	old := map[string]string{}
	for key := range parameters {
		old[key] = step.TextAt(parameters, key)
	}
	return old
}

// retuned reports whether the class is to be replaced under its name.
func (c CloudClass) retuned(state step.State) bool {
	old, now := c.deployed(state), c.Class.Parameters
	return old != nil && c.Retunes != nil && slices.ContainsFunc(plain.Keys(old, now), func(key string) bool { return c.Retunes(key) && old[key] != now[key] })
}

// compare refuses new parameters under the old name. Pulumi would replace the class, and change no volume.
func (c CloudClass) compare(ctx *pulumi.Context, state step.State) []change.Change {
	old, now := c.deployed(state), plain.Union(c.Class.Parameters)
	if old == nil {
		return nil
	}
	if c.Key != nil {
		now[c.KeyParameter] = step.ResolvedArg(ctx, c.Key, old[c.KeyParameter])
	}
	var changes []change.Change
	for _, key := range plain.Keys(old, now) {
		if old[key] != now[key] && (c.Retunes == nil || !c.Retunes(key)) {
			changes = append(changes, change.Is(change.Refused,
				"existing volumes would keep what they were made with; undo the edit, or give the class a new Name, for new volumes").At(problem.Path("parameters").Key(key)))
		}
	}
	return changes
}
