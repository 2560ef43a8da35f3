// Package gcp builds Kubernetes clusters on GKE.
//
// Create a Project first, then a Vpc, a ControlPlane and NodePools. A database may also need a StorageClass, a
// BackupStore and a DNSName. Provision makes a database's nodes, storage classes and backup store from its spec.
// For a cluster that exists, NewExistingControlPlane takes the place of the Vpc and the ControlPlane.
package gcp

import (
	gcpsdk "github.com/pulumi/pulumi-gcp/sdk/v7/go/gcp"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/gcp/gcpspec"
	"github.com/shoal-iac/shoal/internal/deploy/edits"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/deploy/tagset"
	"github.com/shoal-iac/shoal/internal/problem"
)

// ProjectArgs configures a Project.
type ProjectArgs struct {
	// Spec gives the project's ID and the region.
	Spec gcpspec.Project
	// Tags become labels on the clusters and buckets that are made in the project. They are converted to lower case.
	Tags map[string]string
	// ExtraTags are laid over Tags. They may come from other resources.
	ExtraTags pulumi.StringMapInput
}

// Project is an existing Google Cloud project, and the region to use in it. Its edits are judged by the components
// that are made in it.
type Project struct {
	pulumi.ResourceState

	// Provider lets you make resources of your own in the same project and region.
	Provider *gcpsdk.Provider

	run    *step.Run
	spec   gcpspec.Project
	tags   tagset.Set
	labels pulumi.StringMapInput
}

// NewProject makes an explicit provider from the environment's credentials.
func NewProject(ctx *pulumi.Context, name string, args ProjectArgs, opts ...pulumi.ResourceOption) (*Project, error) {
	var problems problem.List
	args.Spec.Validate("", &problems)
	gcpspec.ValidateTags("tags", args.Tags, &problems)
	project := &Project{spec: args.Spec, tags: tagset.New(name, args.Tags, args.ExtraTags, gcpspec.ValidateTags)}
	project.labels = project.tags.Map(gcpspec.Labels)
	var err error
	project.run, err = edits.Register(ctx, "shoal:gcp:Project", name, project, &problems, opts...)
	if err != nil {
		return nil, err
	}
	project.Provider, err = gcpsdk.NewProvider(ctx, name+"/provider", &gcpsdk.ProviderArgs{
		Project: pulumi.String(args.Spec.ID), Region: pulumi.String(args.Spec.Region),
		// Nothing here is zonal. Left out, it would be taken from the environment, and differ between users.
		Zone: pulumi.String(""),
	}, pulumi.Parent(project))
	if err != nil {
		return nil, err
	}
	return project, step.Finish(ctx, project, pulumi.Map{})
}
