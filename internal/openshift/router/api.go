package router

import (
	"cmp"
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/shoal-iac/shoal/internal/base/plain"
)

const (
	operatorNamespace = "openshift-ingress-operator"
	controllerName    = "the IngressController " + operatorNamespace + "/default"
	// mark tells Shoal's selector from the same one written by the user.
	mark = "shoal/pinned"
)

func controllers(client dynamic.Interface) dynamic.ResourceInterface {
	return client.Resource(schema.GroupVersionResource{Group: "operator.openshift.io", Version: "v1", Resource: "ingresscontrollers"}).Namespace(operatorNamespace)
}

func configs(client dynamic.Interface, resource string) dynamic.ResourceInterface {
	return client.Resource(schema.GroupVersionResource{Group: "config.openshift.io", Version: "v1", Resource: resource})
}

func get[T any](ctx context.Context, api dynamic.ResourceInterface, name string) (value T, err error) {
	object, err := api.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return value, err
	}
	return plain.Convert[T](object.Object)
}

type infrastructure struct {
	Status struct {
		Platform, ControlPlaneTopology, InfrastructureTopology string
		PlatformStatus                                         struct{ Type string }
	}
}

type ingress struct {
	Status struct{ DefaultPlacement string }
}

type controller struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		Replicas      *int
		NodePlacement struct {
			NodeSelector *metav1.LabelSelector
			Tolerations  []struct{}
		}
		EndpointPublishingStrategy struct{ Type string }
	}
	Status struct{ EndpointPublishingStrategy struct{ Type string } }
}

// Read asks a cluster for its Setup.
func Read(ctx context.Context, client dynamic.Interface) (Setup, error) {
	infra, err := get[infrastructure](ctx, configs(client, "infrastructures"), "cluster")
	if err != nil {
		return Setup{}, fmt.Errorf("reading the Infrastructure: %w", err)
	}
	config, err := get[ingress](ctx, configs(client, "ingresses"), "cluster")
	if err != nil {
		return Setup{}, fmt.Errorf("reading the Ingress configuration: %w", err)
	}
	own, err := get[controller](ctx, controllers(client), "default")
	if err != nil {
		return Setup{}, fmt.Errorf("reading %s: %w", controllerName, err)
	}
	return Setup{
		Platform:             cmp.Or(infra.Status.PlatformStatus.Type, infra.Status.Platform),
		ControlPlaneTopology: infra.Status.ControlPlaneTopology, InfrastructureTopology: infra.Status.InfrastructureTopology,
		DefaultPlacement: config.Status.DefaultPlacement,

		Selector: own.Spec.NodePlacement.NodeSelector, Replicas: own.Spec.Replicas,
		// The status holds what is in effect, as the operator ignores most later edits of the spec.
		Publishing: cmp.Or(own.Status.EndpointPublishingStrategy.Type, own.Spec.EndpointPublishingStrategy.Type),
		Tolerates:  len(own.Spec.NodePlacement.Tolerations) > 0,
		Marked:     own.Metadata.Annotations[mark] != "",
		version:    own.Metadata.ResourceVersion,
	}, nil
}

// Apply carries out an action, unless the IngressController has changed since the Setup was read.
func (s Setup) Apply(ctx context.Context, client dynamic.Interface, action Action) error {
	if action == Leave {
		return nil
	}
	var patch struct {
		Metadata struct {
			ResourceVersion string             `json:"resourceVersion"`
			Annotations     map[string]*string `json:"annotations"`
		} `json:"metadata"`
		Spec struct {
			NodePlacement struct {
				NodeSelector *metav1.LabelSelector `json:"nodeSelector"`
			} `json:"nodePlacement"`
		} `json:"spec"`
	}
	patch.Metadata.ResourceVersion, patch.Metadata.Annotations = s.version, map[string]*string{mark: nil}
	if action == Pin {
		patch.Metadata.Annotations[mark], patch.Spec.NodePlacement.NodeSelector = new("true"), selectorOf(MasterLabel)
	}
	if _, err := controllers(client).Patch(ctx, "default", types.MergePatchType, []byte(plain.JSON(patch)), metav1.PatchOptions{FieldManager: "shoal"}); err != nil {
		return fmt.Errorf("editing %s: %w", controllerName, err)
	}
	return nil
}
