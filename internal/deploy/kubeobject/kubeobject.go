// Package kubeobject declares Kubernetes objects that were built as plain structs. They get the
// type tokens of the provider's own SDK, of which only the root package then has to be compiled.
package kubeobject

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
)

// Args is an object, with the parts of it that other resources decide.
type Args struct {
	Object      any
	Annotations pulumi.StringMap
	// Late sets fields, by their dotted paths.
	Late map[string]pulumi.Input
	// Kept objects outlive their removal from the program, and are taken over if they exist.
	Kept bool
}

// Resource is a declared object.
type Resource struct {
	pulumi.CustomResourceState

	Metadata pulumi.MapOutput `pulumi:"metadata"`
	Spec     pulumi.MapOutput `pulumi:"spec"`
	Status   pulumi.MapOutput `pulumi:"status"`
}

// UID tells an object from an earlier one of its name. It waits for the ID, because a preview's dry run makes up a UID.
func UID(object *Resource) pulumi.StringOutput {
	return pulumi.All(object.ID(), object.Metadata).ApplyT(func(values []any) string {
		metadata, _ := values[1].(map[string]any)
		uid, _ := metadata["uid"].(string)
		return uid
	}).(pulumi.StringOutput)
}

// New declares an object.
func New(ctx *pulumi.Context, name string, args Args, opts ...pulumi.ResourceOption) (*Resource, error) {
	var tree map[string]any
	if err := json.Unmarshal([]byte(plain.JSON(args.Object)), &tree); err != nil {
		return nil, err
	}
	delete(tree, "status")
	// Operators and people edit these objects too. Without force, a field that they touched would conflict.
	set(tree, pulumi.String("true"), "metadata", "annotations", kubeapi.DeclaredMark)
	for key, value := range args.Annotations {
		set(tree, value, "metadata", "annotations", key)
	}
	for path, value := range args.Late {
		set(tree, value, strings.Split(path, ".")...)
	}

	group := fmt.Sprint(tree["apiVersion"])
	if group == "v1" {
		group = "core/v1"
	}
	token := fmt.Sprintf("kubernetes:%s:%s", group, tree["kind"])
	if args.Kept {
		token += "Patch"
		opts = append(opts, pulumi.RetainOnDelete(true))
	}
	var resource Resource
	return &resource, ctx.RegisterResource(token, name, inputs(tree), &resource, opts...)
}

func set(tree map[string]any, value pulumi.Input, path ...string) {
	for _, key := range path[:len(path)-1] {
		inner, exists := tree[key].(map[string]any)
		if !exists {
			inner = map[string]any{}
			tree[key] = inner
		}
		tree = inner
	}
	tree[path[len(path)-1]] = value
}

// inputs keeps outputs at the leaves, so that a preview shows all the rest.
func inputs(tree map[string]any) pulumi.Map {
	converted := pulumi.Map{}
	for key, value := range tree {
		switch value := value.(type) {
		case nil:
		case pulumi.Input:
			converted[key] = value
		case map[string]any:
			converted[key] = inputs(value)
		default:
			converted[key] = pulumi.Any(value)
		}
	}
	return converted
}
