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
	Description pulumi.StringPtrInput
}

// Install declares the release as a child of the named component.
func (c Chart) Install(ctx *pulumi.Context, component string, opts ...pulumi.ResourceOption) (*helm.Release, error) {
	return helm.NewRelease(ctx, component+"/"+c.Name, &helm.ReleaseArgs{
		Name:            pulumi.String(c.Name),
		Chart:           pulumi.String(c.Name),
		Version:         pulumi.String(c.Version),
		Namespace:       pulumi.String(c.Namespace),
		CreateNamespace: pulumi.Bool(true),
		RepositoryOpts:  helm.RepositoryOptsArgs{Repo: pulumi.String(cmp.Or(c.Mirror, c.Home))},
		Values:          c.Values,
		Description:     c.Description,
		MaxHistory:      pulumi.Int(10),
		Timeout:         pulumi.Int(600),
	}, opts...)
}
