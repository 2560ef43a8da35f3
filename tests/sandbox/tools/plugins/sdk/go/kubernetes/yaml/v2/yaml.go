// Package yaml has what the plugin's pkg/provider/yaml/v2 needs of the package of that name.
package yaml

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// RegisterResource is where each of the plugin's components declares its objects, so it refuses them all.
func RegisterResource(_ *pulumi.Context, _, _, name string, _ any, _ ...pulumi.ResourceOption) (pulumi.CustomResource, error) {
	return nil, fmt.Errorf("%s: the sandbox's Kubernetes plugin has no components; declare the object itself, or a helm.sh/v3:Release", name)
}
