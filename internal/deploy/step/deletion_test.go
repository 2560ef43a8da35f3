package step_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/testutil/mockrun"
)

// pools is a program that owns its stack if whole is set.
func pools(whole *step.WholeStack, args poolArgs, names ...string) pulumi.RunFunc {
	return declaring(func(ctx *pulumi.Context) {
		run, err := step.Begin(ctx)
		must(err)
		if whole != nil {
			run.Own(*whole)
		}
		for _, name := range names {
			newPool(ctx, name, args)
		}
	})
}

func beforeTheDot(name string) string { site, _, _ := strings.Cut(name, "."); return site }

// leaves leaves the components out, which have no hook and own nothing.
func leaves(stack *mockrun.Stack) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(stack.State)), func(name string) bool { return !stack.State[name].Request.Custom })
}

func TestNothingIsDeletedWhileItsSuccessorHasFailed(t *testing.T) {
	bySite := &step.WholeStack{SiteOf: beforeTheDot}
	for why, c := range map[string]struct {
		whole   *step.WholeStack
		now     []string
		failing string
		kept    bool
	}{
		"a failure in its site":           {bySite, []string{"west.system", "west.new"}, "west.new/machine", true},
		"a failed step in its site":       {bySite, []string{"west.system", "west.new"}, "west.new/size", true},
		"a failure in another site":       {bySite, []string{"west.system", "east.new"}, "east.new/machine", false},
		"its whole site makes way":        {bySite, []string{"east.new"}, "east.new/machine", true},
		"any failure in a user's program": {nil, []string{"west.system", "east.new"}, "east.new/machine", true},
	} {
		t.Run(why, func(t *testing.T) {
			var stack mockrun.Stack
			require.NoError(t, stack.Up(pools(c.whole, poolArgs{}, "west.system", "west.old")))
			err := stack.Run(mockrun.Command{ContinueOnError: true, Fail: c.failing}, pools(c.whole, poolArgs{}, c.now...))
			require.ErrorContains(t, err, "the provider failed")
			assert.Equal(t, c.kept, strings.Contains(err.Error(), "west.old/machine was not deleted, because "+c.failing+" has not landed"))
			for _, name := range []string{"west.old/machine", "west.old/size"} {
				assert.Equal(t, c.kept, slices.Contains(leaves(&stack), name), name)
			}

			require.NoError(t, stack.Up(pools(c.whole, poolArgs{}, c.now...)))
			assert.NotContains(t, stack.State, "west.old/machine")
		})
	}
}

func TestADestroyDeletesNothingOfAProtectedComponent(t *testing.T) {
	var stack mockrun.Stack
	two := declaring(func(ctx *pulumi.Context) {
		newPool(ctx, "data", poolArgs{protect: true})
		newPool(ctx, "apps", poolArgs{})
	})
	require.NoError(t, stack.Up(two))
	require.ErrorContains(t, stack.Run(mockrun.Command{Destroy: true, ContinueOnError: true}, two), "first turn its protection off")
	assert.Equal(t, []string{"data/machine", "data/size", "shoal"}, leaves(&stack))
}

func TestADestroyDeletesNothingOfAProtectedStack(t *testing.T) {
	var stack mockrun.Stack
	whole := &step.WholeStack{SiteOf: beforeTheDot, Protected: errors.New("the stack is protected")}
	require.NoError(t, stack.Up(pools(whole, poolArgs{}, "west.apps", "west.old")))
	require.NoError(t, stack.Up(pools(whole, poolArgs{}, "west.apps")), "an edit may still remove a pool")
	before := leaves(&stack)
	require.ErrorContains(t, stack.Run(mockrun.Command{Destroy: true, ContinueOnError: true}, pools(whole, poolArgs{}, "west.apps")), "the stack is protected")
	assert.Equal(t, before, leaves(&stack))
}

func TestADeletionThatNeedsAHandlerFailsWithoutOne(t *testing.T) {
	const token = "shoal:openshift:SnoWorkerJoin"
	var stack mockrun.Stack
	require.NoError(t, stack.Up(pools(nil, poolArgs{token: token}, "edge")))
	require.ErrorContains(t, stack.Up(pools(nil, poolArgs{})), "call components.RegisterHooks")
	assert.Contains(t, stack.State, "edge/machine")

	require.NoError(t, stack.Up(program(func(run *step.Run) error {
		run.OnDelete(func(*pulumi.ResourceHookArgs) error { return nil }, token)
		return nil
	})))
	assert.NotContains(t, stack.State, "edge/machine")
}
