package tests

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/tests/sandbox"
	vsphereschema "github.com/shoal-iac/shoal/tests/sandbox/vcenter/schema"
)

// needUpstream gives the folder of upstream files, and skips the test without it. The sandbox's
// stand-ins then accept anything, so a pass would prove nothing.
func needUpstream(t *testing.T, what string) string {
	t.Helper()
	upstream := sandbox.FindUpstream("..")
	if upstream == "" {
		t.Skipf("there is no ../shared, which has %s", what)
	}
	return upstream
}

// needSharedStacks gives the folder of the files that fix the stack file's shape, and skips the test without it.
func needSharedStacks(t *testing.T) string {
	t.Helper()
	return filepath.Join(needUpstream(t, "the files that fix the stack file's shape"), "..", "stacks")
}

// sharedStack is one of those files. Without it, a subtest skips, and the test goes on with an example that is like it.
func sharedStack(t *testing.T, name, example string) string {
	file := filepath.Join("../examples/stacks", example)
	t.Run("the shared "+name+" is used", func(t *testing.T) {
		file = filepath.Join(needSharedStacks(t), name)
		require.FileExists(t, file)
	})
	return file
}

// requireHeldToCRD requires objects of a kind, in an API server that refuses one more field in each.
// That shows that the schema which let them in was a strict one.
func (c cluster) requireHeldToCRD(t *testing.T, kind schema.GroupVersionResource) {
	t.Helper()
	api := must(dynamic.NewForConfig(c.RESTConfig())).Resource(kind)
	objects := must(api.List(t.Context(), metav1.ListOptions{})).Items
	require.NotEmpty(t, objects, kind.Resource)
	for _, object := range objects {
		misspelt := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"misspelt": true}}}
		misspelt.SetGroupVersionKind(object.GroupVersionKind())
		_, err := api.Namespace(object.GetNamespace()).Apply(t.Context(), object.GetName(), misspelt, metav1.ApplyOptions{FieldManager: "test", DryRun: []string{metav1.DryRunAll}})
		assert.ErrorContains(t, err, ".spec.misspelt: field not declared in schema", "%s %s", kind.Resource, object.GetName())
	}
}

// checkTidbSchemas holds the operator's objects of some kinds, and its chart's values, to the upstream files.
func (c cluster) checkTidbSchemas(t *testing.T, resources ...string) {
	t.Run("the objects meet the upstream CRDs", func(t *testing.T) {
		needUpstream(t, "TiDB Operator's CRDs")
		for _, resource := range resources {
			c.requireHeldToCRD(t, schema.GroupVersionResource{Group: "pingcap.com", Version: "v1alpha1", Resource: resource})
		}
	})
	t.Run("the operator's values are keys of the upstream chart", func(t *testing.T) {
		needUpstream(t, "TiDB Operator's values.yaml")
		installed := must(c.Client().CoreV1().Secrets("").List(t.Context(), metav1.ListOptions{LabelSelector: "owner=helm,status=deployed,name=tidb-operator"})).Items
		require.Len(t, installed, 1)
		// Helm has held the values to the schema that it keeps with the release.
		var release struct{ Chart struct{ Schema []byte } }
		packed := must(base64.StdEncoding.DecodeString(string(installed[0].Data["release"])))
		require.NoError(t, json.NewDecoder(must(gzip.NewReader(bytes.NewReader(packed)))).Decode(&release))
		enforced := must(plain.Decode[map[string]any](string(release.Chart.Schema)))
		assert.Equal(t, false, enforced["additionalProperties"])
		assert.Contains(t, enforced["properties"], "controllerManager")
	})
}

// checkVSphereSchema holds the inputs of the stack's vSphere resources to the provider's schema.
func (s *stack) checkVSphereSchema() {
	s.t.Run("the inputs meet the vSphere provider's schema", func(t *testing.T) {
		provider, checked := must(vsphereschema.Read(needUpstream(t, "the vSphere provider's schema"))), 0
		for _, one := range s.deployment().Resources {
			if strings.HasPrefix(string(one.Type), "vsphere:") {
				inputs := inClear(one.Inputs).(map[string]any)
				assert.Empty(t, provider.Check("", provider.Resources[string(one.Type)].Inputs(), inputs, func(any) bool { return false }), one.URN)
				checked++
			}
		}
		assert.NotZero(t, checked)
	})
}

// inClear puts each secret of an exported state in the place of its wrapper.
func inClear(value any) any {
	switch value := value.(type) {
	case map[string]any:
		if text, isSecret := value["plaintext"].(string); isSecret {
			var inner any
			if json.Unmarshal([]byte(text), &inner) == nil {
				return inClear(inner)
			}
		}
		for key, inner := range value {
			value[key] = inClear(inner)
		}
	case []any:
		for i, inner := range value {
			value[i] = inClear(inner)
		}
	}
	return value
}
