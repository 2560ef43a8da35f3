package awsapi

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/internal/deploy/nodegroup"
)

// Version is the minor version that the control plane runs.
func (c *Cloud) Version(ctx context.Context) (string, error) {
	found, err := c.eks.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &c.cluster})
	if err != nil {
		return "", err
	}
	return aws.ToString(found.Cluster.Version), nil
}

// Release gives the Kubernetes version and the image that a group runs, and no other field.
func (c *Cloud) Release(ctx context.Context, name string) (nodespec.Machine, error) {
	group, err := c.describe(ctx, name)
	if err != nil {
		return nodespec.Machine{}, err
	}
	if group == nil {
		return nodespec.Machine{}, fmt.Errorf("node group %s %w", name, nodegroup.ErrMissing)
	}
	return nodespec.Machine{KubernetesVersion: aws.ToString(group.Version), ImageVersion: aws.ToString(group.ReleaseVersion)}, nil
}
