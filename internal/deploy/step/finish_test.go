package step_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/shoal-iac/shoal/internal/deploy/step"
)

// slowCloud makes a machine once the program has been declared to its end, or else after a delay.
type slowCloud struct {
	delay    time.Duration
	declared chan struct{}
	made     atomic.Int32
}

func (c *slowCloud) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	if args.TypeToken == "test:index:Machine" {
		select {
		case <-c.declared:
		case <-time.After(c.delay):
		}
		c.made.Add(1)
	}
	return args.Name, args.Inputs, nil
}

func (*slowCloud) Call(pulumi.MockCallArgs) (resource.PropertyMap, error) { return nil, nil }

func TestOnlyAnUpdateWaitsForWhatAComponentNeeds(t *testing.T) {
	madeByFinish := func(preview bool, delay time.Duration) (made int32) {
		cloud := &slowCloud{delay: delay, declared: make(chan struct{})}
		assert.NoError(t, pulumi.RunErr(func(ctx *pulumi.Context) error {
			defer close(cloud.declared)
			first := newPool(ctx, "first", poolArgs{})
			err := step.Finish(ctx, newPool(ctx, "second", poolArgs{}, step.After(first)), pulumi.Map{})
			made = cloud.made.Load()
			return err
		}, pulumi.WithMocks("shop", "dev", cloud), func(info *pulumi.RunInfo) { info.DryRun = preview }))
		return made
	}
	assert.Zero(t, madeByFinish(true, time.Minute), "a preview")
	assert.NotZero(t, madeByFinish(false, 100*time.Millisecond), "an update")
}
