package apiserver

import (
	"context"
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
)

// Object is an object that a test has made.
type Object struct {
	Name string

	server *Server
	api    dynamic.ResourceInterface
}

// Create makes an object with its status, and its namespace if that is missing.
// The object is removed when the test ends, and the namespace stays.
//
// id is "name" or "namespace/name". Each layer is YAML, and is laid over those before it.
// The server refuses a field that the kind does not have.
func (s *Server) Create(apiVersion, kind, id string, layers ...string) Object {
	s.t.Helper()
	object := unstructured.Unstructured{Object: s.merge(layers...)}
	object.SetAPIVersion(apiVersion)
	object.SetKind(kind)
	object.SetName(id)
	if namespace, name, cut := strings.Cut(id, "/"); cut {
		object.SetNamespace(namespace)
		object.SetName(name)
		_, err := s.CoreV1().Namespaces().Create(context.Background(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, metav1.CreateOptions{})
		if !apierrors.IsAlreadyExists(err) {
			require.NoError(s.t, err)
		}
	}
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	made := Object{Name: object.GetName(), server: s, api: s.Custom.Resource(resource).Namespace(object.GetNamespace())}
	// The server would hold a plain create for two seconds while the kind's definition is new.
	_, err := made.api.Apply(context.Background(), made.Name, &object, metav1.ApplyOptions{FieldManager: "test"})
	require.NoError(s.t, err)
	s.t.Cleanup(made.Remove)
	made.patchStatus(object.Object)
	return made
}

// Node makes a node that is Ready. It has no address, so the server never dials a kubelet.
func (s *Server) Node(name string, layers ...string) Object {
	s.t.Helper()
	return s.Create("v1", "Node", name, append([]string{`status: {conditions: [{type: Ready, status: "True"}]}`}, layers...)...)
}

// Pod makes a pod that is Ready on the node. It has no grace period, so a delete ends it at once.
func (s *Server) Pod(id, node string, layers ...string) Object {
	s.t.Helper()
	running := fmt.Sprintf(`
spec: {nodeName: %q, terminationGracePeriodSeconds: 0, containers: [{name: main, image: "main:1"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`, node)
	return s.Create("v1", "Pod", id, append([]string{running}, layers...)...)
}

// Budget makes a disruption budget for the pods in its namespace that have the label app.
// Its status says how many healthy pods it needs, and how many it has.
func (s *Server) Budget(id, app string, needs, healthy int) Object {
	s.t.Helper()
	return s.Create("policy/v1", "PodDisruptionBudget", id, fmt.Sprintf(`
spec: {minAvailable: %[1]d, selector: {matchLabels: {app: %[3]s}}}
status: {observedGeneration: 1, desiredHealthy: %[1]d, currentHealthy: %[2]d, expectedPods: %[2]d, disruptionsAllowed: %[4]d}`,
		needs, healthy, app, max(0, healthy-needs)))
}

// Cordoned names the nodes that take no new pods.
func (s *Server) Cordoned() []string {
	s.t.Helper()
	nodes, err := s.CoreV1().Nodes().List(context.Background(), metav1.ListOptions{FieldSelector: "spec.unschedulable=true"})
	require.NoError(s.t, err)
	var names []string
	for _, node := range nodes.Items {
		names = append(names, node.Name)
	}
	return names
}

func (s *Server) merge(layers ...string) map[string]any {
	s.t.Helper()
	tree := map[string]any{}
	for _, text := range layers {
		var layer map[string]any
		require.NoError(s.t, yaml.UnmarshalStrict([]byte(text), &layer), text)
		plain.Merge(tree, layer)
	}
	return tree
}

var strict = metav1.PatchOptions{FieldValidation: metav1.FieldValidationStrict}

// Patch lays YAML over the object and its status. A null removes a key.
func (o Object) Patch(layer string) {
	o.server.t.Helper()
	patch := o.server.merge(layer)
	_, err := o.api.Patch(context.Background(), o.Name, types.MergePatchType, []byte(plain.JSON(patch)), strict)
	require.NoError(o.server.t, err)
	o.patchStatus(patch)
}

func (o Object) patchStatus(tree map[string]any) {
	o.server.t.Helper()
	if status, has := tree["status"]; has {
		_, err := o.api.Patch(context.Background(), o.Name, types.MergePatchType, []byte(plain.JSON(map[string]any{"status": status})), strict, "status")
		// A kind with no such subresource has taken its status with the rest.
		require.NoError(o.server.t, kubeapi.IgnoreGone(err))
	}
}

// Exists reports whether the server still has the object.
func (o Object) Exists() bool {
	o.server.t.Helper()
	_, err := o.api.Get(context.Background(), o.Name, metav1.GetOptions{})
	require.NoError(o.server.t, kubeapi.IgnoreGone(err))
	return err == nil
}

// Remove deletes the object with no grace period. A namespace only begins to end.
func (o Object) Remove() {
	o.server.t.Helper()
	require.NoError(o.server.t, kubeapi.IgnoreGone(o.api.Delete(context.Background(), o.Name, *metav1.NewDeleteOptions(0))))
}

// Read gives the object as the server has it now.
func Read[T any](o Object) T {
	o.server.t.Helper()
	found, err := o.api.Get(context.Background(), o.Name, metav1.GetOptions{})
	require.NoError(o.server.t, err)
	value, err := plain.Convert[T](found.Object)
	require.NoError(o.server.t, err)
	return value
}
