package awsapi

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/shoal-iac/shoal/internal/base/wait"
)

const balancerTimeout = 15 * time.Minute

// BalancerAt gives the ARN of the network load balancer that has a host name.
func (c *Cloud) BalancerAt(ctx context.Context, host string) (string, error) {
	pages := elb.NewDescribeLoadBalancersPaginator(c.elb, &elb.DescribeLoadBalancersInput{})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return "", fmt.Errorf("listing load balancers: %w", err)
		}
		for _, one := range page.LoadBalancers {
			if one.Type == elbtypes.LoadBalancerTypeEnumNetwork && strings.EqualFold(aws.ToString(one.DNSName), host) {
				return aws.ToString(one.LoadBalancerArn), nil
			}
		}
	}
	return "", fmt.Errorf("the account has no network load balancer at %q", host)
}

// AwaitBalancer waits until a load balancer is active. Its Service has the address minutes before that.
func (c *Cloud) AwaitBalancer(ctx context.Context, arn string, progress wait.Report) error {
	return wait.Until(ctx, balancerTimeout, progress, func(ctx context.Context) error {
		found, err := c.elb.DescribeLoadBalancers(ctx, &elb.DescribeLoadBalancersInput{LoadBalancerArns: []string{arn}})
		if _, gone := errors.AsType[*elbtypes.LoadBalancerNotFoundException](err); gone {
			return wait.Permanent(err)
		} else if err != nil {
			return err
		}
		for _, one := range found.LoadBalancers {
			switch state := one.State; {
			case state == nil, state.Code == elbtypes.LoadBalancerStateEnumProvisioning:
			case state.Code == elbtypes.LoadBalancerStateEnumFailed:
				return wait.Permanent(fmt.Errorf("the load balancer has failed: %s", aws.ToString(state.Reason)))
			default:
				return nil
			}
		}
		return errors.New("AWS is setting up the load balancer")
	})
}
