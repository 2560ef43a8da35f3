package edits

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/deploy/step"
)

// policy is what a program has said about its edits.
type policy struct {
	reviewed, strict atomic.Bool
	allowances       sync.Map // of allowance
	// entries has an Entry by the component's name. announced is a set of resources' names, and replaceable of clusters' names in the cloud.
	entries, announced, replaceable sync.Map
}

type allowance struct {
	name   string
	action change.Impact
}

func policyOf(run *step.Run) *policy { return step.Shared(run, func() *policy { return &policy{} }) }

// MarkReviewed says that the program has reviewed its whole edit, and keeps its own records.
func MarkReviewed(run *step.Run) { policyOf(run).reviewed.Store(true) }

// Reviewed reports whether MarkReviewed was called.
func Reviewed(ctx *pulumi.Context) bool {
	run, err := step.Begin(ctx)
	return err == nil && policyOf(run).reviewed.Load()
}

// RequireAllowances refuses from now on each edit and removal that loses data, unless it is allowed.
func RequireAllowances(run *step.Run) {
	if rules := policyOf(run); !rules.strict.Swap(true) {
		run.OnRemoval(func() error { return rules.refuseRemovals(run) })
	}
}

// Allow permits an action on the components of a name.
func Allow(run *step.Run, name string, action change.Impact) {
	policyOf(run).allowances.Store(allowance{name, action}, true)
}

func (p *policy) has(name string, action change.Impact) bool {
	_, allowed := p.allowances.Load(allowance{name, action})
	return allowed
}

func (p *policy) allows(name string, action change.Impact) bool {
	return p.has(name, action) || !p.strict.Load()
}

// refuseRemovals finds the stored specs that no component has kept in this run.
func (p *policy) refuseRemovals(run *step.Run) error {
	var errs []error
	for _, name := range plain.Keys(run.State[step.Type]) {
		if !strings.HasPrefix(name, stepPrefix) || run.Declares(name) {
			continue
		}
		last, err := step.LastInput[kept[json.RawMessage]](run.State, name)
		if err == nil && last.Removal != "" && !p.allows(last.Name, change.Delete) && !Released(run, last.Name) {
			err = fmt.Errorf("removing %s %q is refused: %s; %s", last.Token, last.Name, last.Removal, HowToAllow(last.Name, change.Delete))
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
