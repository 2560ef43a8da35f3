// Package components is the root of Shoal's reusable components, one package per platform.
package components

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/step"
)

// RegisterHooks registers the hooks that drain nodes before they are deleted. Call it first in
// every run: the engine needs them for components that the program no longer declares.
func RegisterHooks(ctx *pulumi.Context) error {
	_, err := step.Begin(ctx)
	return err
}
