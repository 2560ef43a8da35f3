//go:build !nohelmsdk

package kubeobject

import (
	"reflect"
	"strings"

	helm "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Release is the SDK's, since the components' exported fields have that type.
type Release = helm.Release

// releaseArgs gives the inputs the type that a user's transformation expects.
func releaseArgs(inputs pulumi.Map) pulumi.Input {
	inputs["repositoryOpts"] = *filled[helm.RepositoryOptsArgs](inputs["repositoryOpts"].(pulumi.Map))
	return filled[helm.ReleaseArgs](inputs)
}

func filled[Args any](inputs pulumi.Map) *Args {
	args := new(Args)
	for key, value := range inputs {
		reflect.ValueOf(args).Elem().FieldByName(strings.ToUpper(key[:1]) + key[1:]).Set(reflect.ValueOf(value))
	}
	return args
}
