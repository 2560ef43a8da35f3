package awsapi

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/shoal-iac/shoal/internal/base/wait"
)

// MoveAddon brings an add-on to a version, if it is installed.
func (c *Cloud) MoveAddon(ctx context.Context, name, version string, progress wait.Report) error {
	found, err := c.eks.DescribeAddon(ctx, &eks.DescribeAddonInput{ClusterName: &c.cluster, AddonName: &name})
	if _, absent := errors.AsType[*ekstypes.ResourceNotFoundException](err); absent {
		return nil
	}
	if err != nil || aws.ToString(found.Addon.AddonVersion) == version {
		return err
	}
	started, err := c.eks.UpdateAddon(ctx, &eks.UpdateAddonInput{
		ClusterName: &c.cluster, AddonName: &name, AddonVersion: &version,
		ServiceAccountRoleArn: found.Addon.ServiceAccountRoleArn,
		ConfigurationValues:   found.Addon.ConfigurationValues,
		ResolveConflicts:      ekstypes.ResolveConflictsOverwrite,
	})
	if err != nil {
		return fmt.Errorf("moving %s to %s: %w", name, version, err)
	}
	return c.awaitUpdate(ctx, name, eks.DescribeUpdateInput{AddonName: &name, UpdateId: started.Update.Id}, progress)
}
