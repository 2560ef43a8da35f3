package aws

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/problem"
)

// planeOutputs are the arguments of a ControlPlane that other resources decide. Each may be nil.
type planeOutputs struct {
	key, clusterRole, nodeRole, boundary pulumi.StringInput
	access                               map[string]Access
}

// takeOutputs keeps the inputs that are outputs, and moves the plain ones into the spec.
func (c *ControlPlane) takeOutputs(args ControlPlaneArgs, problems *problem.List) {
	// An output is held to the rules of the field that it replaces.
	take := func(at problem.Path, given pulumi.StringInput, field func(*awsspec.ControlPlane) *string) pulumi.StringInput {
		return step.LateArg(c.name, at, given, field(&c.spec), func(_ problem.Path, value string, problems *problem.List) {
			spec := args.Spec.Defaulted()
			*field(&spec) = value
			spec.Validate("", c.account.spec, problems)
		}, problems)
	}
	c.given = planeOutputs{
		key:         take("EncryptionKey", args.EncryptionKey, func(spec *awsspec.ControlPlane) *string { return &spec.EncryptionKey }),
		clusterRole: take("ClusterRole", args.ClusterRole, func(spec *awsspec.ControlPlane) *string { return &spec.IAM.ClusterRole }),
		nodeRole:    take("NodeRole", args.NodeRole, func(spec *awsspec.ControlPlane) *string { return &spec.IAM.NodeRole }),
		boundary:    take("PermissionsBoundary", args.PermissionsBoundary, func(spec *awsspec.ControlPlane) *string { return &spec.IAM.PermissionsBoundary }),
		access:      map[string]Access{},
	}
	for _, entry := range plain.Keys(args.Access) {
		c.takeAccess(entry, args.Access[entry], args.Spec, problems)
	}
}

func (c *ControlPlane) takeAccess(entry string, access Access, spec awsspec.ControlPlane, problems *problem.List) {
	at, listed := problem.Path("Access").Key(entry), c.spec.Access[entry].Principal
	output := step.LateArg(c.name, at, access.Principal, &listed, func(_ problem.Path, principal string, problems *problem.List) {
		alone := spec.Defaulted()
		alone.Access = map[string]awsspec.Access{entry: {Principal: principal, Role: access.Role}}
		alone.Validate("", c.account.spec, problems)
	}, problems)
	if output != nil {
		problems.OneOf(at.Field("Role"), access.Role, admin, "edit", "view")
		c.given.access[entry] = Access{output, access.Role}
		return
	}
	if c.spec.Access == nil {
		c.spec.Access = map[string]awsspec.Access{}
	}
	c.spec.Access[entry] = awsspec.Access{Principal: step.PlainArg(access.Principal), Role: access.Role}
}

// isRole is the rule for the ARN of the nodes' role.
func isRole(at problem.Path, arn string, problems *problem.List) {
	var found problem.List
	awsspec.ControlPlane{IAM: awsspec.IAM{NodeRole: arn}}.Validate("", awsspec.Account{}, &found)
	for _, one := range found.Errors {
		if one.Path == "iam.nodeRole" {
			problems.Add(at, "%s", one.Message)
		}
	}
}
