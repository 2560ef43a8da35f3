package kubeobject

import (
	"cmp"

	helm "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Chart is released under its own name.
type Chart struct {
	Name, Version, Namespace string
	// Home is its makers' repository, and Mirror is used in its place if set.
	Home, Mirror string
	Values       pulumi.Map
	// Description may be nil. A new one makes Helm upgrade the release, which brings back its deleted objects.
	Description pulumi.StringInput
}

// Install declares the release as a child of the named component.
func (c Chart) Install(ctx *pulumi.Context, component string, opts ...pulumi.ResourceOption) (*helm.Release, error) {
	args := pluginDefaults()
	args.Name, args.Chart, args.Version = pulumi.String(c.Name), pulumi.String(c.Name), pulumi.String(c.Version)
	args.Namespace, args.CreateNamespace = pulumi.String(c.Namespace), pulumi.Bool(true)
	args.MaxHistory, args.Timeout, args.Values = pulumi.Int(10), pulumi.Int(600), c.Values
	args.RepositoryOpts = helm.RepositoryOptsArgs{
		Repo: pulumi.String(cmp.Or(c.Mirror, c.Home)), CaFile: empty, CertFile: empty, KeyFile: empty, Username: empty, Password: empty,
	}
	if c.Description != nil {
		args.Description = c.Description.ToStringOutput()
	}
	// helm.NewRelease would add an input that the plugin takes out again.
	release := &helm.Release{}
	return release, ctx.RegisterResource("kubernetes:helm.sh/v3:Release", component+"/"+c.Name, args, release, opts...)
}

const (
	empty = pulumi.String("")
	off   = pulumi.Bool(false)
)

// pluginDefaults has what the plugin's Check adds to a release (pulumi-kubernetes, helm_release.go).
// The preview of a new cluster cannot call Check, so without these its update would violate a saved plan.
func pluginDefaults() *helm.ReleaseArgs {
	return &helm.ReleaseArgs{
		AllowNullValues: off, Atomic: off, CleanupOnFail: off, DependencyUpdate: off, Devel: off, DisableCRDHooks: off,
		DisableOpenapiValidation: off, DisableWebhooks: off, ForceUpdate: off, Lint: off, RecreatePods: off,
		RenderSubchartNotes: off, Replace: off, ResetValues: off, ReuseValues: off, SkipAwait: off, SkipCrds: off,
		Verify: off, WaitForJobs: off, Description: empty, Keyring: empty, Postrender: empty,
	}
}
