package edits_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/deploy/edits"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/testutil/mockrun"
)

type disk struct {
	Kind   string `json:"kind"`
	Region string `json:"region"`
	Label  string `json:"label"`
}

var impact = change.Table[disk]{
	"kind":   {Impact: change.Refused, Reason: "a disk keeps its kind"},
	"region": {Impact: change.Replace, Reason: "a new disk starts empty"},
	"label":  {Impact: change.InPlace, Reason: "bills show the new label", Warn: true},
}

// withDisk declares no disk for a nil spec.
func withDisk(spec *disk, rules ...func(*step.Run)) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		run, err := step.Begin(ctx)
		for _, rule := range rules {
			rule(run)
		}
		if spec == nil {
			return err
		}
		guard, err := edits.Review(ctx, edits.Subject[disk]{
			Token: "shoal:test:Disk", Name: "data", Spec: *spec, Removal: change.Is(change.Delete, "its data is lost"),
			Compare: func(old, now disk) []change.Change { return impact.Compare("", old, now) },
		})
		if err != nil {
			return err
		}
		component := &pulumi.ResourceState{}
		if _, err := step.Component(ctx, "shoal:test:Disk", "data", component, &problem.List{}); err != nil {
			return err
		}
		inputs := pulumi.Map{"kind": pulumi.String(spec.Kind), "region": pulumi.String(spec.Region)}
		if err := ctx.RegisterResource("test:index:Disk", "data/disk", inputs, &pulumi.CustomResourceState{}, pulumi.Parent(component)); err != nil {
			return err
		}
		return guard.Keep(component)
	}
}

func allowing(name string, action change.Impact) func(*step.Run) {
	return func(run *step.Run) { edits.Allow(run, name, action) }
}

func TestVerdicts(t *testing.T) {
	type rules = []func(*step.Run)
	for why, c := range map[string]struct {
		now     *disk
		rules   rules
		refusal string
	}{
		"what cannot land is refused in any program": {&disk{Kind: "ssd"}, nil, `shoal:test:Disk "data" is refused:` + "\nkind: a disk keeps its kind"},
		"no allowance lifts that":                    {&disk{Kind: "ssd"}, rules{allowing("data", change.Replace)}, "a disk keeps its kind"},
		"a released program may replace":             {&disk{Region: "east"}, nil, ""},
		"a released program may remove":              {nil, nil, ""},
		"a replacement needs its allowance":          {&disk{Region: "east"}, rules{edits.RequireAllowances, allowing("data", change.Delete)}, `components.Allow(ctx, "data", components.Replace)`},
		"an allowed replacement":                     {&disk{Region: "east"}, rules{edits.RequireAllowances, allowing("data", change.Replace)}, ""},
		"a removal needs its allowance":              {nil, rules{edits.RequireAllowances, allowing("other", change.Delete)}, `its data is lost; if you mean it, call components.Allow(ctx, "data", components.Delete)`},
		"an allowed removal":                         {nil, rules{edits.RequireAllowances, allowing("data", change.Delete)}, ""},
		"the stack file has its own review":          {&disk{Kind: "ssd"}, rules{edits.MarkReviewed}, ""},
	} {
		t.Run(why, func(t *testing.T) {
			var stack mockrun.Stack
			require.NoError(t, stack.Up(withDisk(&disk{})))
			before := stack.State["data/disk"].Inputs
			for _, command := range []mockrun.Command{{Preview: true}, {}} {
				if err := stack.Run(command, withDisk(c.now, c.rules...)); c.refusal == "" {
					require.NoError(t, err)
				} else {
					require.ErrorContains(t, err, c.refusal)
				}
			}
			assert.Equal(t, c.refusal != "", before.DeepEquals(stack.State["data/disk"].Inputs))
		})
	}
}

func TestAWarningNamesTheComponent(t *testing.T) {
	var stack mockrun.Stack
	require.NoError(t, stack.Up(withDisk(&disk{})))
	require.NoError(t, stack.Up(withDisk(&disk{Label: "shop"})))
	assert.Equal(t, []string{`shoal:test:Disk "data": label: bills show the new label`}, stack.Warnings)
}

func TestAnEditThatNeverLandedCanBeTakenBack(t *testing.T) {
	var stack mockrun.Stack
	require.Error(t, stack.Run(mockrun.Command{Fail: "data/disk"}, withDisk(&disk{Kind: "sdd"})))
	require.NoError(t, stack.Up(withDisk(&disk{Kind: "ssd"})))
}

func TestADestroyNeedsNoAllowance(t *testing.T) {
	var stack mockrun.Stack
	strict := withDisk(&disk{}, edits.RequireAllowances)
	require.NoError(t, stack.Up(strict))
	require.NoError(t, stack.Run(mockrun.Command{Destroy: true}, strict))
	assert.Empty(t, stack.State)
}
