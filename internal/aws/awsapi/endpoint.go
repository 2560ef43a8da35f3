package awsapi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/shoal-iac/shoal/internal/base/wait"
)

// EC2 shows a write only after a while.
const permissionsTimeout, rejectTimeout = time.Minute, 5 * time.Minute

// Admit leaves an endpoint service with these principals and no other, and with no connection from another account.
// Taking a permission away only stops new endpoints, so it comes first.
func (c *Cloud) Admit(ctx context.Context, service string, allow []string, progress wait.Report) error {
	err := wait.Until(ctx, permissionsTimeout, progress, func(ctx context.Context) error {
		allowed, err := c.principals(ctx, service)
		if err != nil {
			return deniedForGood(err)
		}
		missing, extra := without(allow, allowed), without(allowed, allow)
		if len(missing)+len(extra) == 0 {
			return nil
		}
		// Apart, so that a principal that AWS does not take keeps no other in.
		request := &ec2.ModifyVpcEndpointServicePermissionsInput{ServiceId: &service, RemoveAllowedPrincipals: extra}
		if len(extra) == 0 {
			request.AddAllowedPrincipals = missing
		}
		if _, err := c.ec2.ModifyVpcEndpointServicePermissions(ctx, request); err != nil {
			return deniedForGood(err)
		}
		return fmt.Errorf("%s allows %v, and not what was asked for", service, allowed)
	})
	return errors.Join(err, c.Disconnect(ctx, service, progress, allow...))
}

// EndpointDrift says what Admit would correct, beyond an edit of the principals from old to now.
func (c *Cloud) EndpointDrift(ctx context.Context, service string, old, now []string) ([]string, error) {
	allowed, err := c.principals(ctx, service)
	if err != nil {
		return nil, err
	}
	listed := slices.Concat(old, now)
	strangers, err := c.Connections(ctx, service, listed...)
	if err != nil {
		return nil, err
	}
	var drift []string
	for _, one := range without(allowed, listed) {
		drift = append(drift, "takes the permission of "+one+" away")
	}
	for _, one := range without(now, allowed) {
		if slices.Contains(old, one) {
			drift = append(drift, "allows "+one+" again")
		}
	}
	for _, one := range strangers {
		drift = append(drift, "disconnects "+one.String())
	}
	return drift, nil
}

func (c *Cloud) principals(ctx context.Context, service string) ([]string, error) {
	var allowed []string
	pages := ec2.NewDescribeVpcEndpointServicePermissionsPaginator(c.ec2, &ec2.DescribeVpcEndpointServicePermissionsInput{ServiceId: &service})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("listing the principals of %s: %w", service, err)
		}
		for _, one := range page.AllowedPrincipals {
			allowed = append(allowed, aws.ToString(one.Principal))
		}
	}
	return allowed, nil
}

// without is nil if nothing is left, as the SDK sends an empty list.
func without(all, some []string) (rest []string) {
	for _, one := range all {
		if !slices.Contains(some, one) {
			rest = append(rest, one)
		}
	}
	return rest
}

// Connection is a consumer's endpoint that is connected to an endpoint service, or about to be.
type Connection struct{ Endpoint, Account string }

func (c Connection) String() string { return c.Endpoint + " of " + c.Account }

// Connections lists all but those from the accounts of some principals. A service that is gone has none.
func (c *Cloud) Connections(ctx context.Context, service string, except ...string) ([]Connection, error) {
	var open []Connection
	spared := map[string]bool{}
	for _, principal := range except {
		parsed, err := arn.Parse(principal)
		if err != nil {
			return nil, fmt.Errorf("the principal %s: %w", principal, err)
		}
		spared[parsed.AccountID] = true
	}
	pages := ec2.NewDescribeVpcEndpointConnectionsPaginator(c.ec2, &ec2.DescribeVpcEndpointConnectionsInput{
		Filters: []ec2types.Filter{{Name: new("service-id"), Values: []string{service}}},
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if isNotFound(err) {
			return nil, nil
		} else if err != nil {
			return nil, fmt.Errorf("listing the connections to %s: %w", service, err)
		}
		for _, one := range page.VpcEndpointConnections {
			// The SDK's constants begin with a capital, and EC2's answers do not.
			live := slices.Contains([]string{"available", "partial", "pending", "pendingacceptance"}, strings.ToLower(string(one.VpcEndpointState)))
			if owner := aws.ToString(one.VpcEndpointOwner); live && !spared[owner] {
				open = append(open, Connection{aws.ToString(one.VpcEndpointId), owner})
			}
		}
	}
	return open, nil
}

// Disconnect rejects what Connections lists, until it lists nothing.
func (c *Cloud) Disconnect(ctx context.Context, service string, progress wait.Report, except ...string) error {
	return wait.Until(ctx, rejectTimeout, progress, func(ctx context.Context) error {
		open, err := c.Connections(ctx, service, except...)
		if err != nil || len(open) == 0 {
			return deniedForGood(err)
		}
		request := &ec2.RejectVpcEndpointConnectionsInput{ServiceId: &service}
		for _, one := range open {
			request.VpcEndpointIds = append(request.VpcEndpointIds, one.Endpoint)
		}
		answer, err := c.ec2.RejectVpcEndpointConnections(ctx, request)
		if err != nil {
			return deniedForGood(err)
		}
		for _, one := range answer.Unsuccessful {
			if one.Error != nil {
				return fmt.Errorf("rejecting %s: %s", aws.ToString(one.ResourceId), aws.ToString(one.Error.Message))
			}
		}
		return fmt.Errorf("AWS is disconnecting %v", open)
	})
}
