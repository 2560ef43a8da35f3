package mockrun_test

import (
	"errors"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/testutil/mockrun"
)

func declare(ctx *pulumi.Context, token, name string, inputs pulumi.Map, opts ...pulumi.ResourceOption) error {
	return ctx.RegisterResource(token, name, inputs, &struct{ pulumi.CustomResourceState }{}, opts...)
}

func ExampleResources_Print() {
	mockrun.Preview(func(ctx *pulumi.Context) error {
		return errors.Join(
			declare(ctx, "test:index:Box", "b", pulumi.Map{"size": pulumi.Map{"gib": pulumi.Int(2)}, "colour": pulumi.String("red")}),
			declare(ctx, "test:index:Box", "a", pulumi.Map{"colour": pulumi.String("blue")}),
			declare(ctx, "test:index:Bag", "c", nil),
		)
	}).Print("test:index:Box", "colour", "size.gib")
	// Output:
	// a blue null
	// b red 2
}

// An example's output is all that is checked of it, so an error must be in there.
func ExamplePreview_failure() {
	mockrun.Preview(func(ctx *pulumi.Context) error {
		return ctx.Invoke("test:index:unknown", nil, &struct{}{})
	})
	// Output:
	// 1 error occurred:
	// 	* test:index:unknown has no mock
}

func TestAStackDeletesNothingWithoutItsHookOrAfterAFailure(t *testing.T) {
	var stack mockrun.Stack
	require.NoError(t, stack.Up(func(ctx *pulumi.Context) error {
		hook, err := ctx.RegisterResourceHook("guard", func(*pulumi.ResourceHookArgs) error { return nil }, nil)
		hooks := pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeDelete: []*pulumi.ResourceHook{hook}})
		return errors.Join(err, declare(ctx, "test:index:Box", "guarded", nil, hooks), declare(ctx, "test:index:Box", "plain", nil))
	}))

	assert.ErrorContains(t, stack.Up(func(*pulumi.Context) error { return errors.New("broken") }), "broken")
	assert.Len(t, stack.State, 2)
	assert.ErrorContains(t, stack.Up(func(*pulumi.Context) error { return nil }), "guard was not registered")
	assert.Contains(t, stack.State, "guarded")
}
