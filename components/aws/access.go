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
)

const admin = "admin"

// grants is who may use the cluster.
type grants struct {
	// Deployer is assumeRole, or else whoever first deployed the cluster. It is always an admin.
	Deployer string `json:"deployer"`
	Assumed  bool   `json:"assumed,omitempty"`
	// Roles is keyed by principal, so that renaming an entry changes nothing.
	Roles map[string]string `json:"roles"`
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
	checked, err := step.New(c.run, name, step.Work[grants]{
		Input: now,
		Check: func(ctx context.Context, old *grants) error { return c.refuseLockOut(ctx, old, now) },
	}, pulumi.Parent(c))
	if err != nil {
		return err
	}
	var deployer pulumi.Resource
	for _, principal := range plain.Keys(now.Roles) {
		granted, err := c.grant(principal, now.Roles[principal], step.After(checked))
		if err != nil {
			return err
		}
		if principal == now.Deployer {
			deployer = granted
		}
	}
	return c.connect(now.Deployer, deployer)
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

func (c *ControlPlane) refuseLockOut(ctx context.Context, old *grants, now grants) error {
	if old == nil {
		return nil
	}
	if old.Roles[now.Deployer] != admin {
		return fmt.Errorf("the deployer would be locked out, as %s is not an admin of the cluster yet; first add it to access as an admin and run `pulumi up`", now.Deployer)
	}
	cloud, err := c.cloud()
	if err != nil {
		return err
	}
	caller, err := cloud.Caller(ctx)
	if err != nil {
		return fmt.Errorf("could not check that this edit keeps your access: %w", err)
	}
	for principal, role := range old.Roles {
		if role == admin && now.Roles[principal] != admin && iampolicy.IsCaller(principal, caller) {
			return fmt.Errorf("this would lock out %s, which runs this update; keep it in access as an admin, or run the update as %s", principal, now.Deployer)
		}
	}
	return nil
}

func (c *ControlPlane) grant(principal, role string, after pulumi.ResourceOption) (pulumi.Resource, error) {
	name := c.name + "/access/" + path.Base(principal) + "-" + names.Hash(principal)
	entry, err := eks.NewAccessEntry(c.run.Context, name, &eks.AccessEntryArgs{
		ClusterName: c.cluster.Name, PrincipalArn: pulumi.String(principal), Tags: c.account.tagged(),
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
