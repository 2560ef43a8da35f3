package kubeobject

import (
	"cmp"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

const releaseType = "kubernetes:helm.sh/v3:Release"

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
func (c Chart) Install(ctx *pulumi.Context, component string, opts ...pulumi.ResourceOption) (*Release, error) {
	// helm.NewRelease would add an input that the plugin takes out again.
	release := &Release{}
	return release, ctx.RegisterResource(releaseType, component+"/"+c.Name, releaseArgs(c.inputs()), release, opts...)
}

func (c Chart) inputs() pulumi.Map {
	inputs := pluginDefaults()
	inputs["name"], inputs["chart"], inputs["version"] = pulumi.String(c.Name), pulumi.String(c.Name), pulumi.String(c.Version)
	inputs["namespace"], inputs["createNamespace"] = pulumi.String(c.Namespace), pulumi.Bool(true)
	inputs["maxHistory"], inputs["timeout"], inputs["values"] = pulumi.Int(10), pulumi.Int(600), c.Values
	inputs["repositoryOpts"] = pulumi.Map{
		"repo": pulumi.String(cmp.Or(c.Mirror, c.Home)), "caFile": empty, "certFile": empty, "keyFile": empty, "username": empty, "password": empty,
	}
	if c.Description != nil {
		inputs["description"] = c.Description.ToStringOutput()
	}
	return inputs
}

const (
	empty = pulumi.String("")
	off   = pulumi.Bool(false)
)

// pluginDefaults has what the plugin's Check adds to a release (pulumi-kubernetes, helm_release.go).
// The preview of a new cluster cannot call Check, so without these its update would violate a saved plan.
func pluginDefaults() pulumi.Map {
	return pulumi.Map{
		"allowNullValues": off, "atomic": off, "cleanupOnFail": off, "dependencyUpdate": off, "devel": off, "disableCRDHooks": off,
		"disableOpenapiValidation": off, "disableWebhooks": off, "forceUpdate": off, "lint": off, "recreatePods": off,
		"renderSubchartNotes": off, "replace": off, "resetValues": off, "reuseValues": off, "skipAwait": off, "skipCrds": off,
		"verify": off, "waitForJobs": off, "description": empty, "keyring": empty, "postrender": empty,
	}
}
