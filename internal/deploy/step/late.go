package step

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/problem"
)

// Given stands for an output in a name's hash and in a stored spec, which must be the same in a preview
// and in its update. It is in deployed names, and can never change.
const Given = "given"

// LateArg lets an input take the place of a spec's field. A plain value moves into the field. An output
// is held to the rule when it resolves. The result is nil unless the input is an output.
func LateArg(component string, at problem.Path, given pulumi.StringInput, field *string, rule ArgRule, problems *problem.List) pulumi.StringInput {
	if given == nil {
		return nil
	}
	if *field != "" {
		problems.Add(at, "is also set in Spec; keep one")
	}
	if text, isPlain := given.(pulumi.String); isPlain {
		*field = string(text)
		return nil
	}
	return CheckedArg(component, at, given, rule, problems)
}

// ResolvedArg waits for an argument, so that it can be compared with the deployed value.
// A preview does not know what is yet to be created, and that differs from anything deployed.
// An update gives the deployed value for an output that failed or was skipped, since nothing gets to use it.
func ResolvedArg(ctx *pulumi.Context, value pulumi.StringInput, deployed string) string {
	switch text, known, err := Await[string](Lifetime(ctx), value.ToStringOutput()); {
	case known:
		return text
	case err == nil && ctx.DryRun():
		return "(not created yet)"
	}
	return deployed
}

// LateWork is Work whose input may come from other resources.
type LateWork[T any] struct {
	// Input is a T as JSON.
	Input pulumi.StringInput
	// Check is skipped in a preview that does not know the input.
	Check, Apply func(ctx context.Context, now T, old *T) error
}

// NewLate declares a step. With a plain input, the step is the one that New declares.
func NewLate[T any](run *Run, name string, late LateWork[T], opts ...pulumi.ResourceOption) (*pulumi.Stash, error) {
	awaiting := func(do func(context.Context, T, *T) error) func(context.Context, *T) error {
		if do == nil {
			return nil
		}
		return func(ctx context.Context, old *T) error {
			text, known, err := Await[string](ctx, late.Input.ToStringOutput())
			if !known {
				return err
			}
			now, err := plain.Decode[T](text)
			if err != nil {
				return err
			}
			return do(ctx, now, old)
		}
	}
	return New(run, name, Work[T]{encoded: late.Input, Check: awaiting(late.Check), Apply: awaiting(late.Apply)}, opts...)
}

// TextAt follows keys into a resource's outputs, and is empty where they lead to no text.
func TextAt(outputs map[string]any, keys ...string) string {
	text, _ := plain.At(outputs, keys...).(string)
	return text
}

// LookedUp is what a provider's function answered. Mocks answer with nothing, and the value is then not known.
func LookedUp(answer string) pulumi.StringOutput {
	if answer == "" {
		return Unknown()
	}
	return pulumi.String(answer).ToStringOutput()
}

// Unknown is a text that this run does not know.
func Unknown() pulumi.StringOutput {
	return pulumi.UnsafeUnknownOutput(nil).ApplyT(func(any) string { return "" }).(pulumi.StringOutput)
}
