package manifest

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
)

const servedTimeout = 2 * time.Minute

var crdResource = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// FetchCRDs downloads a file of custom resource definitions, and refuses one with anything else in it.
func FetchCRDs(ctx context.Context, address string) ([]unstructured.Unstructured, error) {
	all, err := Fetch(ctx, address)
	for _, one := range all {
		if one.GetKind() != "CustomResourceDefinition" {
			return nil, fmt.Errorf("%s holds a %q, but it may hold only CustomResourceDefinitions", address, one.GetKind())
		}
	}
	return all, err
}

// ApplyCRDs installs or upgrades the definitions, and waits until the API serves them.
// They stay out of Pulumi's state, where they would cost megabytes. They are never deleted, because
// that would delete every object of their kinds.
func ApplyCRDs(ctx context.Context, client dynamic.Interface, definitions []unstructured.Unstructured, progress wait.Report) error {
	api := client.Resource(crdResource)
	if err := Apply(ctx, client, definitions); err != nil {
		return err
	}
	for _, definition := range definitions {
		if err := wait.Until(ctx, servedTimeout, progress, func(ctx context.Context) error { return established(ctx, api, definition.GetName()) }); err != nil {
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
