package awsapi

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
)

// cniDescription begins the description of each network interface that the VPC CNI makes.
const cniDescription = "aws-K8S-"

// cniInterfaces lists the CNI's interfaces that are in the cluster's own security group, as those of its nodes are.
func (c *Cloud) cniInterfaces(ctx context.Context) ([]ec2types.NetworkInterface, error) {
	found, err := c.eks.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &c.cluster})
	if _, gone := errors.AsType[*ekstypes.ResourceNotFoundException](err); gone {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("describing %s: %w", c.cluster, err)
	}
	network := found.Cluster.ResourcesVpcConfig
	if network == nil || network.ClusterSecurityGroupId == nil {
		return nil, nil
	}
	var all []ec2types.NetworkInterface
	pages := ec2.NewDescribeNetworkInterfacesPaginator(c.ec2, &ec2.DescribeNetworkInterfacesInput{
		Filters: []ec2types.Filter{{Name: new("group-id"), Values: []string{*network.ClusterSecurityGroupId}}}, MaxResults: new(int32(1000)),
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("listing network interfaces: %w", err)
		}
		for _, one := range page.NetworkInterfaces {
			if strings.HasPrefix(aws.ToString(one.Description), cniDescription) {
				all = append(all, one)
			}
		}
	}
	return all, nil
}

// DetachedInterfaces lists the IDs of the CNI's interfaces that no node has. Once the nodes are gone, nothing else
// deletes them, and they keep the subnets and the cluster's security group from being deleted.
func (c *Cloud) DetachedInterfaces(ctx context.Context) ([]string, error) {
	all, err := c.cniInterfaces(ctx)
	var ids []string
	for _, one := range all {
		if one.Status == ec2types.NetworkInterfaceStatusAvailable {
			ids = append(ids, aws.ToString(one.NetworkInterfaceId))
		}
	}
	return ids, err
}

// DeleteInterface accepts one that is gone already.
func (c *Cloud) DeleteInterface(ctx context.Context, id string) error {
	if _, err := c.ec2.DeleteNetworkInterface(ctx, &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: &id}); err != nil && !isNotFound(err) {
		return fmt.Errorf("deleting %s: %w", id, err)
	}
	return nil
}
