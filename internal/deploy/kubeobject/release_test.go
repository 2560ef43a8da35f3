package kubeobject

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/testutil/mockrun"
)

// A build with the tag nohelmsdk sends the inputs as they are. Any difference would upgrade each chart when the tag changes.
func TestAReleaseHasTheSameInputsWithoutTheSDK(t *testing.T) {
	for name, chart := range map[string]Chart{
		"bare":         {Name: "cilium", Version: "1.19.8", Namespace: "kube-system", Home: "https://charts.example.com"},
		"empty values": {Name: "cilium", Values: pulumi.Map{}},
		"full": {
			Name: "cilium", Mirror: "https://mirror.example.com", Description: pulumi.String("again"),
			Values: pulumi.Map{"replicas": pulumi.Int(2), "key": pulumi.ToSecret("k"), "none": nil, "empty": pulumi.Map{}},
		},
	} {
		declared := mockrun.Preview(func(ctx *pulumi.Context) error {
			if _, err := chart.Install(ctx, "typed"); err != nil {
				return err
			}
			return ctx.RegisterResource(releaseType, "untyped", chart.inputs(), &struct{ pulumi.CustomResourceState }{})
		})
		require.Len(t, declared, 2, name)
		assert.Equal(t, "cilium", declared[0].Inputs["chart"].StringValue(), name)
		assert.Equal(t, declared[0].Inputs, declared[1].Inputs, name)
	}
}
