package tidb_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/components/tidb"
	"github.com/shoal-iac/shoal/internal/deploy/step"
)

// silentMocks are the least that a user writes.
type silentMocks struct{}

func (silentMocks) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	return args.Name, args.Inputs, nil
}

func (silentMocks) Call(pulumi.MockCallArgs) (resource.PropertyMap, error) { return nil, nil }

func TestOperatorUnderPlainMocksCallsNothingAndExposesItsReleases(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was called", r.URL) }))
	defer server.Close()
	kubeconfig := `{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: "` + server.URL + `"}}]}`
	require.NoError(t, pulumi.RunErr(func(ctx *pulumi.Context) error {
		provider, err := kubernetes.NewProvider(ctx, "cluster", nil)
		require.NoError(t, err)
		operator, err := tidb.NewOperator(ctx, "operator", tidb.OperatorArgs{
			Provider: provider, Kubeconfig: pulumi.String(kubeconfig), CertManager: true, CRDs: server.URL,
		})
		require.NoError(t, err)
		charts, _, err := step.Await[string](t.Context(), pulumi.Sprintf("%s %s", operator.Release.Chart, operator.CertManager.Chart))
		assert.Equal(t, "tidb-operator cert-manager", charts)
		return err
	}, pulumi.WithMocks("shop", "dev", silentMocks{})))
}
