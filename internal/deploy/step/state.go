package step

import (
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/base/plain"
)

// Type is the type token of every step.
const Type = "pulumi:index:Stash"

// State holds the outputs of a stack's resources, by type and then by name.
type State map[string]map[string]map[string]any

func readState(ctx *pulumi.Context) (State, error) {
	var result struct {
		Resources map[string]struct {
			Type    string         `pulumi:"type"`
			Outputs map[string]any `pulumi:"outputs"`
		} `pulumi:"outputs"`
	}
	args := struct {
		StackName string `pulumi:"stackName"`
	}{strings.Join([]string{ctx.Organization(), ctx.Project(), ctx.Stack()}, "/")}
	// The raw form, because the plain one refuses a result with secrets in it.
	if _, err := ctx.InvokePackageRaw("pulumi:pulumi:readStackResourceOutputs", args, &result, ""); err != nil {
		return nil, fmt.Errorf("reading what is deployed: %w", err)
	}
	state := State{}
	for urn, one := range result.Resources {
		if state[one.Type] == nil {
			state[one.Type] = map[string]map[string]any{}
		}
		state[one.Type][resource.URN(urn).Name()] = one.Outputs
	}
	return state, nil
}

// LastInput is the input with which a step last succeeded, or nil.
func LastInput[T any](state State, name string) (*T, error) { return stored[T](state, name, "input") }

// FirstInput is the input with which a step was created, or nil.
func FirstInput[T any](state State, name string) (*T, error) { return stored[T](state, name, "output") }

func stored[T any](state State, name, property string) (*T, error) {
	outputs, exists := state[Type][name]
	if !exists {
		return nil, nil
	}
	text, _ := outputs[property].(string)
	value, err := plain.Decode[T](text)
	if err != nil {
		return nil, fmt.Errorf("the state of %s cannot be read (%w); check that its secrets can be decrypted", name, err)
	}
	return &value, nil
}

// OldInput is the input that a step had before the update that a hook is called for, or nil.
func OldInput[T any](args *pulumi.ResourceHookArgs) *T {
	input := args.OldInputs["input"]
	if args.Type != Type || !input.IsString() {
		return nil
	}
	value, err := plain.Decode[T](input.StringValue())
	if err != nil {
		return nil
	}
	return &value
}

// Text is a property that a hook was given, or empty if it is no text.
func Text(properties resource.PropertyMap, key resource.PropertyKey) string {
	if value := properties[key]; value.IsString() {
		return value.StringValue()
	}
	return ""
}
