package snojoin_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/shoal-iac/shoal/internal/openshift/snojoin"
	"github.com/shoal-iac/shoal/internal/testutil/apiserver"
)

func TestDeleteNodeDeletesOneWorker(t *testing.T) {
	server := apiserver.Use(t)
	one, two := server.Node("one"), server.Node("two")
	assert.ErrorContains(t, snojoin.DeleteNode(t.Context(), server.Failing(http.StatusForbidden, "/nodes/one").Client, "one"), "Forbidden")
	assert.NoError(t, snojoin.DeleteNode(t.Context(), server.Client, "one"))
	assert.False(t, one.Exists())
	assert.True(t, two.Exists())
	assert.NoError(t, snojoin.DeleteNode(t.Context(), server.Client, "one"), "a second try finds nothing to do")
}

func TestDeleteNodeRefusesTheControlPlane(t *testing.T) {
	server := apiserver.Use(t)
	for _, role := range []string{"master", "control-plane"} {
		node := server.Node(role, `metadata: {labels: {node-role.kubernetes.io/worker: "", node-role.kubernetes.io/`+role+`: ""}}`)
		assert.ErrorContains(t, snojoin.DeleteNode(t.Context(), server.Client, role), role+" is a control-plane node")
		assert.True(t, node.Exists())
	}
}
