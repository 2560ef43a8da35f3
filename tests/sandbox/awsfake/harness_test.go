package awsfake_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shoal-iac/shoal/tests/sandbox/awsfake"
	"github.com/shoal-iac/shoal/tests/sandbox/kube"
	"github.com/shoal-iac/shoal/tests/sandbox/toolchain"
)

const (
	region   = "us-west-2"
	nodeRole = "arn:aws:iam::123456789012:role/nodes"
	dbaRole  = "arn:aws:iam::123456789012:role/teams/dba"
)

var (
	clusterName = aws.String("test")
	subnets     = []string{"subnet-0000000000000000a", "subnet-0000000000000000b"}
)

// account has one cluster, on Kubernetes 1.35.
type account struct {
	server *awsfake.Server
	eks    *eks.Client
	ec2    *ec2.Client
	asg    *autoscaling.Client
	kube   *kube.Cluster
}

func startAccount(t *testing.T) account {
	root, err := toolchain.FindRoot(".")
	require.NoError(t, err)
	prefix, err := toolchain.Installer{Root: root, Log: os.Stderr}.Conda(t.Context())
	require.NoError(t, err)
	server, err := awsfake.Start(t.Context(), awsfake.Config{Dir: t.TempDir(), BinDir: filepath.Join(prefix, "bin")})
	require.NoError(t, err)
	t.Cleanup(server.Close)
	require.NoError(t, server.Seed(t.Context(), awsfake.Existing{
		Region: region, VPC: "vpc-00000000000000001", ARNs: []string{nodeRole, dbaRole},
		Subnets: map[string]string{region + "a": subnets[0], region + "b": subnets[1]},
	}))

	config := server.ClientConfig(region, dbaRole)
	a := account{server: server, eks: eks.NewFromConfig(config), ec2: ec2.NewFromConfig(config), asg: autoscaling.NewFromConfig(config)}
	_, err = a.eks.CreateCluster(t.Context(), &eks.CreateClusterInput{
		Name: clusterName, Version: aws.String("1.35"), RoleArn: aws.String(nodeRole),
		ResourcesVpcConfig: &types.VpcConfigRequest{SubnetIds: subnets},
		AccessConfig: &types.CreateAccessConfigRequest{
			AuthenticationMode: types.AuthenticationModeApi, BootstrapClusterCreatorAdminPermissions: aws.Bool(false),
		},
	})
	require.NoError(t, err)
	a.kube, _ = server.EKS.Cluster(*clusterName)
	return a
}

func groupInput(name string, size int32) *eks.CreateNodegroupInput {
	return &eks.CreateNodegroupInput{
		ClusterName: clusterName, NodegroupName: &name, NodeRole: aws.String(nodeRole), Subnets: subnets,
		InstanceTypes: []string{"m7i.xlarge"},
		ScalingConfig: &types.NodegroupScalingConfig{MinSize: aws.Int32(min(size, 1)), MaxSize: aws.Int32(5), DesiredSize: &size},
	}
}

// createGroup makes a group that goes when the test ends.
func (a account) createGroup(t *testing.T, in *eks.CreateNodegroupInput) *types.Nodegroup {
	out, err := a.eks.CreateNodegroup(t.Context(), in)
	require.NoError(t, err)
	t.Cleanup(func() {
		_, err := a.eks.DeleteNodegroup(context.Background(), &eks.DeleteNodegroupInput{ClusterName: clusterName, NodegroupName: in.NodegroupName})
		require.NoError(t, err)
	})
	return out.Nodegroup
}

func (a account) nodes(t *testing.T) []corev1.Node {
	list, err := a.kube.Client().CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	return list.Items
}

// roll moves a group to a newly published release and waits for the outcome.
func (a account) roll(t *testing.T, group *string) *types.Update {
	release := a.server.EKS.PublishRelease("1.35")
	started, err := a.eks.UpdateNodegroupVersion(t.Context(), &eks.UpdateNodegroupVersionInput{
		ClusterName: clusterName, NodegroupName: group, ReleaseVersion: &release,
	})
	require.NoError(t, err)
	for {
		out, err := a.eks.DescribeUpdate(t.Context(), &eks.DescribeUpdateInput{Name: clusterName, UpdateId: started.Update.Id})
		require.NoError(t, err)
		if out.Update.Status != types.UpdateStatusInProgress {
			return out.Update
		}
	}
}
