// Package helm has what the plugin's pkg/helm and pkg/provider/helm/v4 need of the package of that name.
package helm

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// The arguments of a Chart, which the sandbox refuses.
type (
	RepositoryOptsInput = pulumi.Input
	PostRendererInput   = pulumi.Input

	RepositoryOpts struct {
		CaFile, CertFile, KeyFile pulumi.AssetOrArchive
		Repo, Username, Password  *string
	}
	PostRenderer struct {
		Command string
		Args    []string
	}
)
