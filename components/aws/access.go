package aws

import (
	"context"
	"fmt"
	"path"

	awssdk "github.com/pulumi/pulumi-aws/sdk/v6/go/aws"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/eks"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/iam"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/aws/iampolicy"
	"github.com/shoal-iac/shoal/internal/base/names"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/problem"
)

const admin = "admin"

// Access is an [awsspec.Access] whose principal may come from another resource.
type Access struct {
	// Principal is the ARN of an IAM role or user.
	Principal pulumi.StringInput
	// Role is "admin", "edit" or "view".
	Role string
}

// grants is who may use the cluster.
type grants struct {
	// Deployer is assumeRole, or else whoever first deployed the cluster. It is always an admin.
	Deployer string `json:"deployer"`
	Assumed  bool   `json:"assumed,omitempty"`
	// Roles is keyed by principal, so that renaming an entry changes nothing.
	Roles map[string]string `json:"roles"`
	// Given has the entry's name for each principal that is an output. Only those resources go by that name.
	Given map[string]string `json:"given,omitempty"`
}

func (c *ControlPlane) grantAccess() error {
	name := c.name + "/access"
	last, err := step.LastInput[grants](c.run.State, name)
	if err != nil {
		return err
	}
	now, err := c.decideGrants(last)
	if err != nil {
		return err
	}
	checked, err := step.NewLate(c.run, name, step.LateWork[grants]{Input: c.withGiven(now), Check: c.checkGrants}, pulumi.Parent(c))
	if err != nil {
		return err
	}
	var deployer pulumi.Resource
	for _, principal := range plain.Keys(now.Roles) {
		granted, err := c.grant(path.Base(principal)+"-"+names.Hash(principal), Access{pulumi.String(principal), now.Roles[principal]}, step.After(checked))
		if err != nil {
			return err
		}
		if principal == now.Deployer {
			deployer = granted
		}
	}
	for _, entry := range plain.Keys(c.given.access) {
		if _, err := c.grant(entry, c.given.access[entry], step.After(checked)); err != nil {
			return err
		}
	}
	return c.connect(now.Deployer, deployer)
}

// withGiven adds the principals that are outputs, and gives the grants as JSON.
func (c *ControlPlane) withGiven(known grants) pulumi.StringInput {
	if len(c.given.access) == 0 {
		return pulumi.String(plain.JSON(known))
	}
	principals := pulumi.StringMap{}
	for entry, access := range c.given.access {
		principals[entry] = access.Principal
	}
	return principals.ToStringMapOutput().ApplyT(func(principals map[string]string) (string, error) {
		all := grants{known.Deployer, known.Assumed, plain.Union(known.Roles), map[string]string{}}
		for _, entry := range plain.Keys(principals) {
			principal := principals[entry]
			if all.Roles[principal] != "" {
				return "", fmt.Errorf("%s: %s is the deployer or has another entry, and EKS allows one entry for each principal; remove this one", problem.Path("Access").Key(entry), principal)
			}
			all.Roles[principal], all.Given[principal] = c.given.access[entry].Role, entry
		}
		return plain.JSON(all), nil
	}).(pulumi.StringOutput)
}

func (c *ControlPlane) decideGrants(last *grants) (grants, error) {
	now := grants{Deployer: c.account.spec.AssumeRole, Assumed: c.account.spec.AssumeRole != "", Roles: map[string]string{}}
	switch {
	case now.Assumed:
	case last != nil && !last.Assumed:
		now.Deployer = last.Deployer
	default:
		provider := pulumi.Provider(c.account.Provider)
		caller, err := awssdk.GetCallerIdentity(c.run.Context, &awssdk.GetCallerIdentityArgs{}, provider)
		if err != nil {
			return now, fmt.Errorf("finding out who deploys %s: %w", c.name, err)
		}
		session, err := iam.GetSessionContext(c.run.Context, &iam.GetSessionContextArgs{Arn: caller.Arn}, provider)
		if err != nil {
			return now, fmt.Errorf("finding the role behind %s; allow it iam:GetRole, or set assumeRole: %w", caller.Arn, err)
		}
		now.Deployer = session.IssuerArn
	}
	now.Roles[now.Deployer] = admin
	for _, name := range plain.Keys(c.spec.Access) {
		access := c.spec.Access[name]
		if access.Principal == now.Deployer && access.Role != admin {
			return now, fmt.Errorf(`access.%s.role: would lock out %s, which deploys %s; use "admin"`, name, now.Deployer, c.name)
		}
		now.Roles[access.Principal] = access.Role
	}
	return now, nil
}

func (c *ControlPlane) checkGrants(ctx context.Context, now grants, old *grants) error {
	if old == nil {
		return nil
	}
	for _, principal := range plain.Keys(now.Roles) {
		if old.Roles[principal] != "" && old.Given[principal] != now.Given[principal] {
			return fmt.Errorf("%s would get its new entry before it loses the old one, and EKS allows one entry for each principal; first remove the entry and run `pulumi up`", principal)
		}
	}
	return c.refuseLockOut(ctx, *old, now)
}

func (c *ControlPlane) refuseLockOut(ctx context.Context, old, now grants) error {
	if old.Roles[now.Deployer] != admin {
		return fmt.Errorf("the deployer would be locked out, as %s is not an admin of the cluster yet; first add it to access as an admin and run `pulumi up`", now.Deployer)
	}
	var caller string
	cloud, err := c.cloud()
	if err == nil {
		caller, err = cloud.Caller(ctx)
	}
	if err != nil {
		return c.couldNotCheck(c, "that this edit keeps your access", err)
	}
	for principal, role := range old.Roles {
		if role == admin && now.Roles[principal] != admin && iampolicy.IsCaller(principal, caller) {
			return fmt.Errorf("this would lock out %s, which runs this update; keep it in access as an admin, or run the update as %s", principal, now.Deployer)
		}
	}
	return nil
}

func (c *ControlPlane) grant(child string, access Access, after pulumi.ResourceOption) (pulumi.Resource, error) {
	name, role := c.name+"/access/"+child, access.Role
	entry, err := eks.NewAccessEntry(c.run.Context, name, &eks.AccessEntryArgs{
		ClusterName: c.Cluster.Name, PrincipalArn: access.Principal, Tags: c.account.tagged(),
	}, pulumi.Parent(c), after)
	if err != nil {
		return nil, err
	}
	return eks.NewAccessPolicyAssociation(c.run.Context, name+"/"+role, &eks.AccessPolicyAssociationArgs{
		ClusterName: entry.ClusterName, PrincipalArn: entry.PrincipalArn,
		PolicyArn:   pulumi.String(c.account.partition.ClusterAccess(role)),
		AccessScope: eks.AccessPolicyAssociationAccessScopeArgs{Type: pulumi.String("cluster")},
	}, pulumi.Parent(c))
}
