// Package crds installs custom resource definitions. They stay out of Pulumi's state, where
// they would cost megabytes, and are never deleted, as that would delete every object of their kinds.
package crds

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/base/wait"
	"github.com/shoal-iac/shoal/internal/kube/manifest"
)

const timeout = 2 * time.Minute

var resource = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// Fetch downloads a file of definitions, and refuses one with anything else in it.
func Fetch(ctx context.Context, address string) ([]unstructured.Unstructured, error) {
	all, err := manifest.Fetch(ctx, address)
	for _, one := range all {
		if one.GetKind() != "CustomResourceDefinition" {
			return nil, fmt.Errorf("%s holds a %q, and only definitions belong there", address, one.GetKind())
		}
	}
	return all, err
}

// Apply installs or upgrades the definitions, and waits until the API serves them.
func Apply(ctx context.Context, client dynamic.Interface, definitions []unstructured.Unstructured, progress wait.Report) error {
	api := client.Resource(resource)
	if err := manifest.Apply(ctx, client, definitions); err != nil {
		return err
	}
	for _, definition := range definitions {
		if err := wait.Until(ctx, timeout, progress, func(ctx context.Context) error { return established(ctx, api, definition.GetName()) }); err != nil {
			return err
		}
	}
	return nil
}

func established(ctx context.Context, api dynamic.ResourceInterface, name string) error {
	found, err := api.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	conditions, err := plain.Convert[[]metav1.Condition](plain.At(found.Object, "status", "conditions"))
	if err == nil && !meta.IsStatusConditionTrue(conditions, "Established") {
		return fmt.Errorf("%s is not served yet", name)
	}
	return err
}
