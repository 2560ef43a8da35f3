// Package crds installs custom resource definitions. They stay out of Pulumi's state, where
// they would cost megabytes, and are never deleted, as that would delete every object of their kinds.
package crds

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"

	"github.com/shoal-iac/shoal/internal/plain"
	"github.com/shoal-iac/shoal/internal/wait"
)

const timeout = 2 * time.Minute

var resource = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// Fetch downloads a file of definitions, and refuses one with anything else in it.
func Fetch(ctx context.Context, address string) ([]unstructured.Unstructured, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Timeout: timeout}).Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", address, response.Status)
	}
	var all []unstructured.Unstructured
	for decoder := yaml.NewYAMLOrJSONDecoder(response.Body, 4096); ; {
		var one unstructured.Unstructured
		switch err := decoder.Decode(&one.Object); {
		case errors.Is(err, io.EOF) && len(all) > 0:
			return all, nil
		case err != nil:
			return nil, fmt.Errorf("%s is not a file of definitions: %w", address, err)
		case one.GetKind() == "CustomResourceDefinition":
			all = append(all, one)
		case len(one.Object) > 0:
			return nil, fmt.Errorf("%s holds a %q, and only definitions belong there", address, one.GetKind())
		}
	}
}

// Apply installs or upgrades the definitions, and waits until the API serves them.
func Apply(ctx context.Context, client dynamic.Interface, definitions []unstructured.Unstructured, progress wait.Report) error {
	api := client.Resource(resource)
	for _, definition := range definitions {
		unstructured.RemoveNestedField(definition.Object, "status")
		// On the server, because the largest are too big for the annotation that a client would need.
		if _, err := api.Apply(ctx, definition.GetName(), &definition, metav1.ApplyOptions{FieldManager: "shoal", Force: true}); err != nil {
			return fmt.Errorf("applying %s: %w", definition.GetName(), err)
		}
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
