//go:build nohelmsdk

package kubeobject

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// Release has no outputs here. The SDK's type would bring a package for every Kubernetes API group into the build.
type Release struct{ pulumi.CustomResourceState }

func releaseArgs(inputs pulumi.Map) pulumi.Input { return inputs }
