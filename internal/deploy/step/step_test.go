package step_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/testutil/mockrun"
)

var up, preview = mockrun.Command{}, mockrun.Command{Preview: true}

func program(declare func(run *step.Run) error) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		run, err := step.Begin(ctx)
		if err != nil {
			return err
		}
		return declare(run)
	}
}

// keeping declares a step that does no work.
func keeping[T any](name string, input T) func(*step.Run) error {
	return func(run *step.Run) error {
		_, err := step.New(run, name, step.Work[T]{Input: input})
		return err
	}
}

// journal notes each call with the old input, and fails the one that is named.
type journal struct {
	calls   []string
	failing string
}

func (j *journal) note(what string) func(context.Context, *int) error {
	return func(_ context.Context, old *int) error {
		from := "nothing"
		if old != nil {
			from = fmt.Sprint(*old)
		}
		j.calls = append(j.calls, what+" from "+from)
		if what == j.failing {
			return errors.New(what + " failed")
		}
		return nil
	}
}

func TestWorkRunsUntilItsInputHasLanded(t *testing.T) {
	var stack mockrun.Stack
	for _, c := range []struct {
		why     string
		command mockrun.Command
		input   int
		failing string
		want    []string
	}{
		{"a preview only checks", preview, 1, "", []string{"check from nothing"}},
		{"an update checks first", up, 1, "", []string{"check from nothing", "apply from nothing"}},
		{"the same input is no work", up, 1, "", nil},
		{"a failed check fails the preview", preview, 2, "check", []string{"check from 1"}},
		{"a failed check stops an update that had no preview", up, 2, "check", []string{"check from 1"}},
		{"failed work fails the update", up, 2, "apply", []string{"check from 1", "apply from 1"}},
		{"the next update starts from what landed", up, 3, "", []string{"check from 1", "apply from 1"}},
	} {
		j := journal{failing: c.failing}
		err := stack.Run(c.command, program(func(run *step.Run) error {
			_, err := step.New(run, "size", step.Work[int]{Input: c.input, Check: j.note("check"), Apply: j.note("apply")})
			return err
		}))
		if c.failing == "" {
			require.NoError(t, err, c.why)
		} else {
			require.ErrorContains(t, err, c.failing+" failed", c.why)
		}
		assert.Equal(t, c.want, j.calls, c.why)
	}
}

func TestWorkMayLackEitherHalf(t *testing.T) {
	for _, c := range []struct {
		half    string
		command mockrun.Command
		calls   int
	}{{"apply", preview, 0}, {"apply", up, 1}, {"check", preview, 1}, {"check", up, 1}} {
		var j journal
		work := map[string]step.Work[int]{"check": {Check: j.note("check")}, "apply": {Apply: j.note("apply")}}[c.half]
		require.NoError(t, new(mockrun.Stack).Run(c.command, program(func(run *step.Run) error {
			_, err := step.New(run, "half", work)
			return err
		})))
		assert.Len(t, j.calls, c.calls, "%+v", c)
	}
}

func TestAStepWaitsForThoseItComesAfter(t *testing.T) {
	j := journal{failing: "nodes"}
	err := new(mockrun.Stack).Up(program(func(run *step.Run) error {
		nodes, err := step.New(run, "nodes", step.Work[int]{Apply: j.note("nodes")})
		if err == nil {
			_, err = step.New(run, "pods", step.Work[int]{Apply: j.note("pods")}, step.After(nodes))
		}
		return err
	}))
	require.ErrorContains(t, err, "nodes failed")
	assert.Equal(t, []string{"nodes from nothing"}, j.calls)
}

func TestOnChangeFollowsAnOutput(t *testing.T) {
	var stack mockrun.Stack
	for i, c := range []struct {
		command mockrun.Command
		calls   int
	}{{preview, 0}, {up, 1}, {up, 0}, {mockrun.Command{Replace: "machine", Preview: true}, 0}, {mockrun.Command{Replace: "machine"}, 1}} {
		calls := 0
		require.NoError(t, stack.Run(c.command, program(func(run *step.Run) error {
			machine, err := step.New(run, "machine", step.Work[int]{})
			if err == nil {
				_, err = step.OnChange(run, "join", machine.ID().ToStringOutput(), func(context.Context) error { calls++; return nil })
			}
			return err
		})))
		assert.Equal(t, c.calls, calls, "run %d", i)
	}
}

func TestAwaitKnowsWhatAPreviewHasYetToCreate(t *testing.T) {
	var stack mockrun.Stack
	for i, c := range []struct {
		command mockrun.Command
		known   bool
	}{{preview, false}, {up, true}, {preview, true}} {
		require.NoError(t, stack.Run(c.command, program(func(run *step.Run) error {
			cluster, err := step.New(run, "cluster", step.Work[int]{Input: 7})
			require.NoError(t, err)
			text, known, err := step.Await[string](t.Context(), cluster.Output)
			assert.Equal(t, c.known, known, "run %d", i)
			assert.Equal(t, c.known, text == "7", "run %d", i)
			return err
		})))
	}
}

func TestPinKeepsADecision(t *testing.T) {
	var stack mockrun.Stack
	pin := func(command mockrun.Command, newest string) (pinned string) {
		require.NoError(t, stack.Run(command, program(func(run *step.Run) (err error) {
			pinned, err = step.Pin(run, "image", func(last *string) (string, error) {
				if last != nil {
					return *last, nil
				}
				return newest, nil
			})
			return err
		})))
		return pinned
	}
	assert.Equal(t, []string{"a", "b", "b"}, []string{pin(preview, "a"), pin(up, "b"), pin(up, "c")})

	require.ErrorContains(t, stack.Up(program(func(run *step.Run) error {
		_, err := step.Pin(run, "image", func(*string) (string, error) { return "", errors.New("no answer") })
		return err
	})), "no answer")
	assert.Equal(t, "b", pin(up, "d"), "a failed decision is not stored")
}

func TestTheStateHasTheFirstAndTheLastInput(t *testing.T) {
	var stack mockrun.Stack
	for _, size := range []int{1, 2, 3} {
		require.NoError(t, stack.Up(program(keeping("west/size", size))))
	}
	var state step.State
	require.NoError(t, stack.Run(preview, program(func(run *step.Run) error { state = run.State; return nil })))

	for name, want := range map[string][2]*int{"west/size": {new(1), new(3)}, "east/size": {}} {
		first, err := step.FirstInput[int](state, name)
		require.NoError(t, err)
		last, err := step.LastInput[int](state, name)
		require.NoError(t, err)
		assert.Equal(t, want, [2]*int{first, last}, name)
	}
}

// A pin that took an unreadable state for an empty one would make new keys and passwords.
func TestAnUnreadableStateIsNotAnEmptyOne(t *testing.T) {
	for _, input := range []resource.PropertyValue{resource.NewNullProperty(), resource.NewProperty("[secret]"), resource.NewProperty(`"text"`)} {
		var stack mockrun.Stack
		require.NoError(t, stack.Up(program(keeping("keys", 1))))
		stack.State["keys"].Outputs["input"] = input
		assert.ErrorContains(t, stack.Up(program(func(run *step.Run) error {
			_, err := step.Pin(run, "keys", func(*int) (int, error) { return 2, nil })
			return err
		})), "keys cannot be read", input)
		assert.Equal(t, input, stack.State["keys"].Outputs["input"])
	}
}

func TestASecretIsStoredAsOneAndReadBack(t *testing.T) {
	var stack mockrun.Stack
	var last *string
	secret := program(func(run *step.Run) (err error) {
		if last, err = step.LastInput[string](run.State, "password"); err == nil {
			_, err = step.Secret(run, "password", pulumi.String(`"open sesame"`))
		}
		return err
	})
	require.NoError(t, stack.Up(secret))
	stored := stack.State["password"]
	assert.True(t, stored.Inputs["input"].IsSecret())
	assert.ElementsMatch(t, []string{"input", "output"}, stored.Request.AdditionalSecretOutputs)

	require.NoError(t, stack.Up(secret))
	assert.Equal(t, new("open sesame"), last)
}

func TestOldInputIsOnlyThatOfAStep(t *testing.T) {
	inputs := resource.PropertyMap{"input": resource.NewProperty("3"), "count": resource.NewProperty(3.0)}
	for why, c := range map[string]struct {
		args pulumi.ResourceHookArgs
		want *int
	}{
		"a step":           {pulumi.ResourceHookArgs{Type: step.Type, OldInputs: inputs}, new(3)},
		"a secret step":    {pulumi.ResourceHookArgs{Type: step.Type, OldInputs: resource.PropertyMap{"input": resource.MakeSecret(inputs["input"])}}, new(3)},
		"another resource": {pulumi.ResourceHookArgs{Type: "test:index:Machine", OldInputs: inputs}, nil},
		"a new step":       {pulumi.ResourceHookArgs{Type: step.Type, NewInputs: inputs}, nil},
	} {
		old, err := step.OldInput[int](&c.args)
		require.NoError(t, err, why)
		assert.Equal(t, c.want, old, why)
	}
	assert.Equal(t, []string{"3", "", ""}, []string{step.Text(inputs, "input"), step.Text(inputs, "count"), step.Text(inputs, "absent")})
}

func TestAnOldInputThatCannotBeReadStopsTheWork(t *testing.T) {
	var stack mockrun.Stack
	require.NoError(t, stack.Up(program(keeping("size", "three"))))
	var j journal
	require.ErrorContains(t, stack.Up(program(func(run *step.Run) error {
		_, err := step.New(run, "size", step.Work[int]{Input: 4, Apply: j.note("apply")})
		return err
	})), "size cannot be read")
	assert.Empty(t, j.calls)
}
