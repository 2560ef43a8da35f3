package manifest_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/base/wait"
	"github.com/shoal-iac/shoal/internal/kube/manifest"
	"github.com/shoal-iac/shoal/internal/testutil/apiserver"
)

// definition ends in an empty status, as generated ones do.
func definition(plural, kind, fields string) string {
	return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: %[1]s, kind: %[2]s}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {%[3]s}}}}]
status: {acceptedNames: {kind: "", plural: ""}, conditions: [], storedVersions: []}
`, plural, kind, fields)
}

func TestFetchCRDsRefusesOtherKinds(t *testing.T) {
	objects, err := manifest.FetchCRDs(t.Context(), serve(t, http.StatusOK, definition("widgets", "Widget", "")+"---\n"+secret))
	assert.ErrorContains(t, err, `holds a "Secret"`)
	assert.Empty(t, objects)

	_, err = manifest.FetchCRDs(t.Context(), serve(t, http.StatusNotFound, ""))
	assert.ErrorContains(t, err, "404")
}

func TestDefinitionsAreServedAndUpgradedWithTheirObjectsKept(t *testing.T) {
	server := apiserver.Use(t)
	install := func(fields string) {
		definitions, err := manifest.FetchCRDs(t.Context(), serve(t, http.StatusOK, definition("widgets", "Widget", fields)))
		require.NoError(t, err)
		require.NoError(t, manifest.ApplyCRDs(t.Context(), server.Custom, definitions, func(string) {}))
	}
	install("size: {type: integer}")
	widget := server.Create("example.com/v1", "Widget", "shop/one", "size: 3")

	// This one is larger than the annotation that kubectl would keep it in.
	install("size: {type: integer}, colour: {type: string, default: red, description: " + strings.Repeat("x", 300<<10) + "}")
	type fields struct {
		Size   int
		Colour string
	}
	// The server takes up a new schema in the background.
	require.NoError(t, wait.Until(t.Context(), apiserver.Patience, func(string) {}, func(context.Context) error {
		if live := apiserver.Read[fields](widget); live != (fields{3, "red"}) {
			return fmt.Errorf("the widget is %v", live)
		}
		return nil
	}))
}

func TestApplyCRDsWaitsForADefinitionThatIsNotServed(t *testing.T) {
	server := apiserver.Use(t)
	require.NoError(t, manifest.ApplyCRDs(t.Context(), server.Custom, fetch(t, definition("gadgets", "Gadget", "")), func(string) {}))
	// The server stores a second definition of a kind, and never serves it.
	const blocker = "rivals.example.com is not served yet"
	ctx, progress := apiserver.GiveUpAt(t, blocker)
	assert.ErrorContains(t, manifest.ApplyCRDs(ctx, server.Custom, fetch(t, definition("rivals", "Gadget", "")), progress), blocker)
}
