package step

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// OnChange declares a step that runs whenever an output changes, such as the ID of a machine that was replaced.
func OnChange(run *Run, name string, input pulumi.StringInput, apply func(context.Context) error, opts ...pulumi.ResourceOption) (*pulumi.Stash, error) {
	hook, err := run.RegisterResourceHook(name, func(*pulumi.ResourceHookArgs) error { return apply(run.Lifetime()) }, nil)
	if err != nil {
		return nil, err
	}
	return run.stash(name, input, []*pulumi.ResourceHook{hook}, opts)
}
