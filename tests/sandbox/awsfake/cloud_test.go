package awsfake

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shoal-iac/shoal/tests/sandbox/kube"
	"github.com/shoal-iac/shoal/tests/sandbox/toolchain"
)

func TestVolumesAndLoadBalancers(t *testing.T) {
	ctx := t.Context()
	root, err := toolchain.FindRoot(".")
	require.NoError(t, err)
	prefix, err := toolchain.Installer{Root: root, Log: os.Stderr}.Conda(ctx)
	require.NoError(t, err)
	moto, err := startMoto(ctx, Config{Dir: t.TempDir(), BinDir: filepath.Join(prefix, "bin")})
	require.NoError(t, err)
	t.Cleanup(moto.stop)
	c := &cloud{moto: moto, region: "us-west-2", vpc: "vpc-1", cluster: "test"}
	require.NoError(t, moto.seedVPC(ctx, Existing{Region: c.region, VPC: c.vpc, Subnets: map[string]string{"us-west-2a": "subnet-1"}}))

	volume := kube.Volume{Zone: "us-west-2a", GiB: 10, Parameters: map[string]string{"iops": "6000", "encrypted": "true"}}
	_, err = c.CreateVolume(ctx, volume)
	require.ErrorContains(t, err, "cannot have 6000 IOPS")
	volume.GiB = 20
	id, err := c.CreateVolume(ctx, volume)
	require.NoError(t, err)
	require.NoError(t, c.ResizeVolume(ctx, id, 30))
	out, err := moto.ec2(c.region).DescribeVolumes(ctx, &ec2.DescribeVolumesInput{VolumeIds: []string{id}})
	require.NoError(t, err)
	assert.EqualValues(t, 30, *out.Volumes[0].Size)
	assert.EqualValues(t, 6000, *out.Volumes[0].Iops)
	assert.True(t, *out.Volumes[0].Encrypted)
	require.NoError(t, c.DeleteVolume(ctx, id))

	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "db", Name: "tidb"}}
	_, err = c.EnsureLoadBalancer(ctx, service)
	require.ErrorContains(t, err, publicELBTag, "the VPC has no public subnet")
	service.Annotations = map[string]string{annotation + "scheme": "internal"}
	hostname, err := c.EnsureLoadBalancer(ctx, service)
	require.NoError(t, err)
	found, err := c.findLoadBalancer(ctx, service)
	require.NoError(t, err)
	assert.Equal(t, hostname, *found.DNSName)
	assert.Equal(t, elbtypes.LoadBalancerSchemeEnumInternal, found.Scheme)
	require.NoError(t, c.DeleteLoadBalancer(ctx, service))
	found, err = c.findLoadBalancer(ctx, service)
	require.NoError(t, err)
	assert.Nil(t, found)
}
