package sandbox_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/tests/sandbox"
)

const stackFile = `
config:
  shoal:sites:
    main:
      kubernetesVersion: 1.30
      eks: {region: eu-west-1, vpc: {id: vpc-0123456789abcdef0}}
`

func TestScratchStack(t *testing.T) {
	ctx := t.Context()
	t.Setenv("AWS_PROFILE", "production")
	box, err := sandbox.Start(ctx, sandbox.Options{Root: "../.."})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, box.Close()) })
	stack, err := box.NewStack(ctx, "scratch", []byte(stackFile))
	require.NoError(t, err)

	environment, err := stack.Command(ctx, "env").Output()
	require.NoError(t, err)
	assert.NotContains(t, string(environment), "AWS_PROFILE")

	engine, err := stack.Auto(ctx)
	require.NoError(t, err)
	require.NoError(t, engine.SetConfig(ctx, "password", auto.ConfigValue{Value: "hunter2", Secret: true}))
	require.NoError(t, stack.Write(ctx, []byte(stackFile)))
	written, err := os.ReadFile(filepath.Join(stack.Dir, "Pulumi.scratch.yaml"))
	require.NoError(t, err)
	assert.Contains(t, string(written), "kubernetesVersion: 1.30\n")
	assert.Contains(t, string(written), "encryptionsalt: v1:")

	vpcs, err := ec2.NewFromConfig(box.AWSConfig("eu-west-1", "")).DescribeVpcs(ctx, &ec2.DescribeVpcsInput{VpcIds: []string{"vpc-0123456789abcdef0"}})
	require.NoError(t, err)
	assert.Len(t, vpcs.Vpcs, 1)
}
