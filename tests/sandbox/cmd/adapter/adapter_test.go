package main

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/shoal-iac/shoal/tests/sandbox/toolchain"
)

// configured runs the real bridge and Terraform provider against a cloud. settings has its URL as %[1]s.
func configured(t *testing.T, official plugin, settings string, cloud http.HandlerFunc) *adapter {
	tools, err := toolchain.Installer{Root: "../../../..", Log: os.Stderr}.Pinned(t.Context())
	require.NoError(t, err)
	server := httptest.NewServer(cloud)
	t.Cleanup(server.Close)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "GOOGLE_") {
			t.Setenv(name, "")
		}
	}
	// The proxy is the cloud too, so that nothing leaves the machine.
	for name, value := range map[string]string{
		"SANDBOX_BRIDGE": tools.Bridge, "HOME": t.TempDir(), "TMPDIR": t.TempDir(), "AWS_EC2_METADATA_DISABLED": "true", "CHECKPOINT_DISABLE": "1",
		"HTTP_PROXY": server.URL, "HTTPS_PROXY": server.URL, "NO_PROXY": "127.0.0.1,localhost", "AWS_ENDPOINT_URL": server.URL,
	} {
		t.Setenv(name, value)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	engine := grpc.NewServer()
	go func() { _ = engine.Serve(listener) }()
	t.Cleanup(engine.Stop)

	provider := map[string]string{"aws": tools.TerraformAWS, "gcp": tools.TerraformGoogle}[official.name]
	// The tests use the second start, whose provider is never asked for its schema.
	_, err = startBridge(official, provider, listener.Addr().String())
	require.NoError(t, err)
	stopBridge()
	stopProvider()
	require.FileExists(t, official.schemaFile())
	bridge, err := startBridge(official, provider, listener.Addr().String())
	require.NoError(t, err)
	t.Cleanup(stopBridge)
	t.Cleanup(func() { stopProvider() })
	a := &adapter{plugin: official, bridge: func() (pulumirpc.ResourceProviderClient, error) { return bridge, nil }}
	_, err = a.Configure(t.Context(), &pulumirpc.ConfigureRequest{Args: object(t, fmt.Sprintf(settings, server.URL)), AcceptSecrets: true})
	require.NoError(t, err)
	return a
}

func urnOf(token string) string { return "urn:pulumi:dev::shop::" + token + "::one" }

// saved is what an error has the engine save, or nil.
func saved(err error) *pulumirpc.ErrorResourceInitFailed {
	for _, detail := range status.Convert(err).Details() {
		if partial, is := detail.(*pulumirpc.ErrorResourceInitFailed); is {
			return partial
		}
	}
	return nil
}

func TestAsTheAWSPlugin(t *testing.T) {
	const (
		token = "aws:eks/nodeGroup:NodeGroup"
		group = `{"clusterName": "c", "nodeGroupName": "g", "nodeRoleArn": "arn:aws:iam::123456789012:role/n", "subnetIds": ["s"],
			"scalingConfig": {"minSize": 1, "maxSize": 1, "desiredSize": 1}, "labels": {"app": %q}}`
	)
	var state atomic.Value
	a := configured(t, aws, `{"region": "us-west-2", "accessKey": "a", "secretKey": "s", "endpoints": [{"eks": %[1]q}],
		"skipCredentialsValidation": true, "skipRequestingAccountId": true}`, func(w http.ResponseWriter, r *http.Request) {
		if state.Load() == "refusing" || strings.HasSuffix(r.URL.Path, "/update-config") {
			http.Error(w, `{"__type": "InvalidRequestException", "message": "not today"}`, http.StatusBadRequest)
			return
		}
		_, _ = fmt.Fprintf(w, `{"nodegroup": {"clusterName": "c", "nodegroupName": "g", "status": %q, "nodeRole": "arn:aws:iam::123456789012:role/n",
			"subnets": ["s"], "scalingConfig": {"minSize": 1, "maxSize": 1, "desiredSize": 1}, "labels": {"app": "old"}}}`, state.Load())
	})
	create := func(groupState string, timeout float64) (*pulumirpc.CreateResponse, error) {
		state.Store(groupState)
		return a.Create(t.Context(), &pulumirpc.CreateRequest{Urn: urnOf(token), Type: token, Properties: object(t, fmt.Sprintf(group, "old")), Timeout: timeout})
	}
	update := func(old *structpb.Struct, label string) (*pulumirpc.UpdateResponse, error) {
		state.Store("ACTIVE")
		return a.Update(t.Context(), &pulumirpc.UpdateRequest{Urn: urnOf(token), Type: token, Id: "c:g", Olds: old, News: object(t, fmt.Sprintf(group, label)), Timeout: 60})
	}

	t.Run("a create that is refused saves nothing", func(t *testing.T) {
		_, err := create("refusing", 0)
		require.ErrorContains(t, err, "not today")
		assert.Nil(t, saved(err))
	})
	t.Run("a create that fails later is saved, and can be updated", func(t *testing.T) {
		_, err := create("CREATE_FAILED", 0)
		require.ErrorContains(t, err, "CREATE_FAILED")
		require.NotNil(t, saved(err))
		assert.Equal(t, "c:g", saved(err).Id)
		_, err = update(saved(err).Properties, "old")
		assert.NoError(t, err)
	})
	t.Run("a failed update saves the values that it asked for", func(t *testing.T) {
		made, err := create("ACTIVE", 60)
		require.NoError(t, err)
		assert.NotContains(t, made.Properties.Fields, "timeouts")
		_, err = update(made.Properties, "new")
		require.ErrorContains(t, err, "not today")
		require.NotNil(t, saved(err))
		assert.Equal(t, map[string]any{"app": "new"}, saved(err).Properties.AsMap()["labels"])
	})
	t.Run("customTimeouts are passed on", func(t *testing.T) {
		_, err := create("CREATING", 1)
		assert.Regexp(t, "timeout|deadline", err)
	})
	t.Run("a deletion that fails is no success", func(t *testing.T) {
		made, err := create("ACTIVE", 0)
		require.NoError(t, err)
		state.Store("refusing")
		_, err = a.Delete(t.Context(), &pulumirpc.DeleteRequest{Urn: urnOf(token), Type: token, Id: made.Id, Properties: made.Properties})
		assert.ErrorContains(t, err, "not today")
	})
}

func TestAsTheGCPPlugin(t *testing.T) {
	const token = "gcp:compute/network:Network"
	// polls is how many more times the operation is seen running. The provider waits ten seconds each time.
	var polls atomic.Int32
	var failing atomic.Bool
	a := configured(t, gcp, `{"project": "p", "accessToken": "t", "computeCustomEndpoint": "%[1]s/compute/v1/"}`, func(w http.ResponseWriter, r *http.Request) {
		answer := map[string]any{
			"name": "n", "id": "1", "selfLink": "projects/p/global/networks/n", "status": "DONE",
			"networkFirewallPolicyEnforcementOrder": "AFTER_CLASSIC_FIREWALL",
		}
		if r.Method == http.MethodPost || strings.Contains(r.URL.Path, "/operations/") && polls.Add(-1) >= 0 {
			answer["status"] = "RUNNING"
		} else if failing.Load() {
			answer["error"] = map[string]any{"errors": []any{map[string]any{"message": "stockout"}}}
		}
		_ = json.NewEncoder(w).Encode(answer)
	})
	create := func(extra string, timeout float64) (*pulumirpc.CreateResponse, error) {
		checked, err := a.Check(t.Context(), &pulumirpc.CheckRequest{Urn: urnOf(token), Type: token, News: object(t, `{"name": "n", "autoCreateSubnetworks": false`+extra+`}`)})
		require.NoError(t, err)
		require.Empty(t, checked.Failures)
		return a.Create(t.Context(), &pulumirpc.CreateRequest{Urn: urnOf(token), Type: token, Properties: checked.Inputs, Timeout: timeout})
	}

	t.Run("customTimeouts are dropped", func(t *testing.T) {
		polls.Store(1)
		_, err := create("", 0.5)
		assert.NoError(t, err)
	})
	t.Run("a raw block works", func(t *testing.T) {
		polls.Store(1)
		_, err := create(`, "timeouts": {"create": "500ms"}`, 3600)
		assert.ErrorContains(t, err, "timeout")
	})
	t.Run("that block is not stored, and is no diff", func(t *testing.T) {
		made, err := create(`, "timeouts": {"create": "1h"}`, 0)
		require.NoError(t, err)
		assert.NotContains(t, made.Properties.Fields, "timeouts")
		news := object(t, `{"name": "n", "autoCreateSubnetworks": false, "timeouts": {"create": "2h"}}`)
		diff, err := a.Diff(t.Context(), &pulumirpc.DiffRequest{Urn: urnOf(token), Type: token, Id: made.Id, Olds: made.Properties, News: news})
		require.NoError(t, err)
		assert.Empty(t, diff.Diffs)
	})
	t.Run("a path in brackets hides no diff", func(t *testing.T) {
		made, err := create("", 0)
		require.NoError(t, err)
		for path, replaces := range map[string]bool{`autoCreateSubnetworks`: false, `["autoCreateSubnetworks"]`: true} {
			diff, err := a.Diff(t.Context(), &pulumirpc.DiffRequest{
				Urn: urnOf(token), Type: token, Id: made.Id, IgnoreChanges: []string{path},
				Olds: proto.CloneOf(made.Properties), News: object(t, `{"name": "n", "autoCreateSubnetworks": true}`),
			})
			require.NoError(t, err)
			assert.Equal(t, replaces, len(diff.Replaces) > 0, path)
		}
	})
	t.Run("a failed create saves nothing", func(t *testing.T) {
		failing.Store(true)
		_, err := create("", 0)
		require.ErrorContains(t, err, "stockout")
		assert.Nil(t, saved(err))
	})
}
