package step_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/problem"
)

func TestAPlainArgumentIsCheckedAtOnce(t *testing.T) {
	for name, c := range map[string]struct {
		value, want pulumi.StringInput
		rule        step.ArgRule
		refused     bool
	}{
		"sound":            {pulumi.String("10.0.0.0/8"), pulumi.String("10.0.0.0/8"), step.IsCIDR, false},
		"malformed":        {pulumi.String("10.0.0.1"), pulumi.String("10.0.0.1"), step.IsCIDR, true},
		"required and nil": {nil, nil, step.IsSet, true},
		"required, empty":  {pulumi.String(""), nil, step.IsSet, true},
		"optional, empty":  {pulumi.String(""), nil, step.IsAnything, false},
	} {
		var problems problem.List
		assert.Equal(t, c.want, step.CheckedArg("Vpc", "CIDR", c.value, c.rule, &problems), name)
		assert.Equal(t, c.refused, problems.Has("CIDR"), name)
	}
}

func TestAnOutputIsCheckedWhenItResolves(t *testing.T) {
	for _, c := range []struct {
		text    string
		rule    step.ArgRule
		refusal string
	}{{"10.0.0.0/8", step.IsCIDR, ""}, {"10.0.0.1", step.IsCIDR, "IPv4 range"}, {"", step.IsAnything, "empty"}} {
		var problems problem.List
		checked := step.CheckedArg("Vpc", "CIDR", pulumi.String(c.text).ToStringOutput(), c.rule, &problems)
		require.NoError(t, problems.Err())
		assert.Empty(t, step.PlainArg(checked))
		text, _, err := step.Await[string](t.Context(), checked.ToStringOutput())
		if c.refusal != "" {
			assert.Regexp(t, "(?s)Vpc.*CIDR: .*"+c.refusal, err)
			continue
		}
		require.NoError(t, err)
		assert.Equal(t, c.text, text)
	}
}
