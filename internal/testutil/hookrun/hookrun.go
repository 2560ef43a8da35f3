// Package hookrun lets a test call the delete hook as the engine does, under Pulumi's mocks.
package hookrun

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/step"
)

// Steps has the inputs of the steps that earlier updates left, by name. A component of any package sees them.
type Steps map[string]any

// Engine is one run of a program.
type Engine struct {
	Run *step.Run
	// Parent is the type of the component that deleted resources lie in. It may be empty.
	Parent tokens.Type

	log *recorder
}

// Update runs the test inside an update.
func Update(t *testing.T, state Steps, test func(Engine)) { run(t, state, false, test) }

// Preview runs the test inside a preview.
func Preview(t *testing.T, state Steps, test func(Engine)) { run(t, state, true, test) }

func run(t *testing.T, state Steps, preview bool, test func(Engine)) {
	t.Helper()
	require.NoError(t, pulumi.RunErr(func(ctx *pulumi.Context) error {
		log := &recorder{Log: ctx.Log}
		ctx.Log = log
		run, err := step.Begin(ctx)
		if err == nil {
			test(Engine{Run: run, log: log})
		}
		return err
	}, pulumi.WithMocks("shop", "dev", mocks{state}), func(info *pulumi.RunInfo) { info.DryRun = preview }))
}

// Delete calls the hook for a resource that is about to be deleted.
func (e Engine) Delete(token tokens.Type, name string, inputs map[string]any) error {
	return e.Run.DeleteHook()[0].Callback(&pulumi.ResourceHookArgs{
		URN:  pulumi.URN(resource.NewURN("dev", "shop", e.Parent, token, name)),
		Type: token, Name: name, ID: pulumi.ID(name), OldInputs: resource.NewPropertyMapFromMap(inputs),
	})
}

// DeleteStep calls the hook for a step that had this input.
func (e Engine) DeleteStep(name string, input any) error {
	return e.Delete(step.Type, name, map[string]any{"input": plain.JSON(input)})
}

// BeginDestroy deletes a step that the program still declares, which is how a destroy shows itself.
func (e Engine) BeginDestroy() error {
	const name = "still-declared"
	declared, err := step.New(e.Run, name, step.Work[string]{})
	if err == nil {
		_, _, err = step.Await[pulumi.ID](e.Run.Lifetime(), declared.ID())
	}
	if err != nil {
		return err
	}
	return e.DeleteStep(name, "")
}

// Warnings are those shown so far.
func (e Engine) Warnings() []string {
	e.log.mutex.Lock()
	defer e.log.mutex.Unlock()
	return slices.Clone(e.log.warnings)
}

type recorder struct {
	pulumi.Log

	mutex    sync.Mutex
	warnings []string
}

func (r *recorder) Warn(message string, _ *pulumi.LogArgs) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.warnings = append(r.warnings, message)
	return nil
}

type mocks struct{ state Steps }

func (mocks) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	return args.Name, args.Inputs, nil
}

func (m mocks) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	if args.Token != "pulumi:pulumi:readStackResourceOutputs" {
		return nil, fmt.Errorf("%s has no mock", args.Token)
	}
	resources := map[string]any{}
	for name, input := range m.state {
		for _, owner := range []tokens.Type{"aws", "gcp", "openshift", "tidb", "vsphere"} {
			urn := resource.NewURN("dev", "shop", "shoal:"+owner+":Component", step.Type, name)
			resources[string(urn)] = map[string]any{"type": step.Type, "outputs": map[string]any{"input": plain.JSON(input)}}
		}
	}
	return resource.NewPropertyMapFromMap(map[string]any{"outputs": resources}), nil
}
