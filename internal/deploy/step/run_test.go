package step_test

import (
	"errors"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/base/names"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/testutil/mockrun"
)

func TestARenamedStackKeepsItsFirstName(t *testing.T) {
	var stack mockrun.Stack
	for _, stack.Name = range []string{"staging", "rehearsal"} {
		require.NoError(t, stack.Up(program(func(run *step.Run) error {
			assert.Equal(t, names.Scope{Project: "shop", Stack: "staging"}, run.Names)
			return nil
		})))
	}
}

func TestTheNamesInDeployedStacksStay(t *testing.T) {
	var stack mockrun.Stack
	require.NoError(t, stack.Up(program(keeping("pool", 1))))
	for _, name := range []string{"shoal", "pool"} {
		assert.Equal(t, []string{"shoal-before-delete"}, stack.State[name].Request.GetHooks().GetBeforeDelete(), name)
	}
}

func TestComponentsShareOneRunOfAProgram(t *testing.T) {
	type key struct{}
	made := 0
	create := func() *int { made++; return new(made) }
	var stack mockrun.Stack
	for want := 1; want <= 2; want++ {
		require.NoError(t, stack.Up(func(ctx *pulumi.Context) error {
			for _, ctx := range []*pulumi.Context{ctx, ctx.WithValue(key{}, "derived")} {
				run, err := step.Begin(ctx)
				require.NoError(t, err)
				assert.Equal(t, want, *step.Shared(run, create))
				assert.Equal(t, "other", step.Shared(run, func() string { return "other" }))
			}
			return nil
		}))
	}
}

func TestReadingTheStateRegistersNothing(t *testing.T) {
	var stack mockrun.Stack
	require.NoError(t, stack.Up(func(ctx *pulumi.Context) error {
		_, err := step.ReadState(ctx)
		return err
	}))
	assert.Empty(t, stack.State)
}

func TestEveryHandlerSeesARemovedStepAndAnyCanKeepIt(t *testing.T) {
	for _, command := range []mockrun.Command{preview, up} {
		var stack mockrun.Stack
		require.NoError(t, stack.Up(program(keeping("pool", 3))))
		var seen []*int
		err := stack.Run(command, program(func(run *step.Run) error {
			for _, answer := range []error{errors.New("a budget blocks the drain"), nil} {
				run.OnDelete(func(args *pulumi.ResourceHookArgs) error {
					old, err := step.OldInput[int](args)
					seen = append(seen, old)
					return errors.Join(err, answer)
				})
			}
			return nil
		}))
		require.ErrorContains(t, err, "a budget blocks the drain")
		assert.Equal(t, []*int{new(3), new(3)}, seen)
		assert.Contains(t, stack.State, "pool")
	}
}

// A destroy skips drains and erases volumes, so nothing else may be taken for one.
func TestOnlyADestroyIsDestroying(t *testing.T) {
	for name, c := range map[string]struct {
		command        mockrun.Command
		declared, want bool
	}{
		"removal":               {up, false, false},
		"previewed removal":     {preview, false, false},
		"replacement":           {mockrun.Command{Replace: "pool"}, true, false},
		"previewed replacement": {mockrun.Command{Replace: "pool", Preview: true}, true, false},
		"destroy":               {mockrun.Command{Destroy: true}, true, true},
		"previewed destroy":     {mockrun.Command{Destroy: true, Preview: true}, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			var stack mockrun.Stack
			require.NoError(t, stack.Up(program(keeping("pool", 1))))
			var seen []bool
			require.NoError(t, stack.Run(c.command, program(func(run *step.Run) error {
				run.OnDelete(func(args *pulumi.ResourceHookArgs) error {
					if args.Name == "pool" {
						seen = append(seen, run.Destroying())
					}
					return nil
				})
				if c.declared {
					return keeping("pool", 1)(run)
				}
				return nil
			})))
			assert.Equal(t, []bool{c.want}, seen)
		})
	}
}

func TestAHalfMadeStackCanBeDestroyedToo(t *testing.T) {
	var stack mockrun.Stack
	require.NoError(t, stack.Up(program(keeping("pool", 1))))
	var seen []bool
	require.NoError(t, stack.Run(mockrun.Command{Destroy: true}, program(func(run *step.Run) error {
		run.OnDelete(func(*pulumi.ResourceHookArgs) error { seen = append(seen, run.Destroying()); return nil })
		neverMade, err := step.New(run, "cluster", step.Work[int]{})
		if err == nil {
			_, err = step.New(run, "pool", step.Work[int]{Input: 1}, step.After(neverMade))
		}
		return err
	})))
	assert.Equal(t, []bool{true, true}, seen)
}

func TestAComponentWithProblemsRegistersNothing(t *testing.T) {
	var stack mockrun.Stack
	var problems problem.List
	component := func(ctx *pulumi.Context) error {
		_, err := step.Component(ctx, "test:index:Pool", "apps", &struct{ pulumi.ResourceState }{}, &problems)
		return err
	}
	problems.Add("Size", "is negative")
	assert.Regexp(t, `(?s)test:index:Pool "apps".*Size: is negative`, stack.Up(component))
	assert.Empty(t, stack.State)

	problems.Errors = nil
	require.NoError(t, stack.Up(component))
	assert.Contains(t, stack.State, "apps")
}
