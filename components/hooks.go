// Package components is the root of Shoal's reusable components, one package per platform.
package components

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/gcp/gcpapi"
	"github.com/shoal-iac/shoal/internal/openshift/snojoin"
)

// RegisterHooks registers the hooks that drain nodes before they are deleted, and that keep backups
// from expiring. Call it first in every run: the engine needs them for components that
// the program no longer declares.
func RegisterHooks(ctx *pulumi.Context) error {
	run, err := step.Begin(ctx)
	if err == nil {
		gcpapi.EndExpiries(run)
		snojoin.WatchOf(run)
	}
	return err
}
