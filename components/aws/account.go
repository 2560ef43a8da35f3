// Package aws builds Kubernetes clusters on EKS.
//
// Create an Account first, then a Vpc, a ControlPlane, NodePools and Addons. A database may also need a
// StorageClass, a BackupStore and a DNSName. Provision makes a database's nodes, storage classes and backup store
// from its spec. For a cluster that exists, NewExistingControlPlane takes the place of the Vpc and the ControlPlane.
package aws

import (
	"cmp"

	awssdk "github.com/pulumi/pulumi-aws/sdk/v6/go/aws"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/internal/aws/awsapi"
	"github.com/shoal-iac/shoal/internal/aws/iampolicy"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/edits"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/deploy/tagset"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/iamtags"
)

// AccountArgs configures an Account.
type AccountArgs struct {
	// Spec gives the region. It can also give the account's ID and a role to assume.
	Spec awsspec.Account
	// Tags are put on the resources that are made in the account.
	Tags map[string]string
	// ExtraTags are laid over Tags. They may come from other resources.
	ExtraTags pulumi.StringMapInput
}

// Account is an AWS region and the identity to use there. The provider and Shoal's own AWS calls both use it.
// Its edits are judged by the components that are made in it.
type Account struct {
	pulumi.ResourceState

	// Provider lets you make resources of your own in the same account and region.
	Provider *awssdk.Provider

	run       *step.Run
	spec      awsspec.Account
	tags      tagset.Set
	partition iampolicy.Partition
}

// NewAccount makes an explicit provider from the environment's credentials.
func NewAccount(ctx *pulumi.Context, name string, args AccountArgs, opts ...pulumi.ResourceOption) (*Account, error) {
	var problems problem.List
	args.Spec.Validate("", &problems)
	awsspec.ValidateTags("tags", args.Tags, &problems)
	iamtags.Validate("tags", args.Tags, &problems)
	account := &Account{spec: args.Spec, tags: tagset.New(name, args.Tags, args.ExtraTags, awsspec.ValidateTags), partition: iampolicy.PartitionOf(args.Spec.Region)}
	var err error
	if account.run, err = edits.Register(ctx, "shoal:aws:Account", name, account, &problems, opts...); err != nil {
		return nil, err
	}
	watchEndpoints(account.run)

	provider := &awssdk.ProviderArgs{Region: pulumi.String(args.Spec.Region)}
	if args.Spec.AccountID != "" {
		provider.AllowedAccountIds = pulumi.ToStringArray([]string{args.Spec.AccountID})
	}
	if args.Spec.AssumeRole != "" {
		provider.AssumeRole = awssdk.ProviderAssumeRoleArgs{
			RoleArn: pulumi.String(args.Spec.AssumeRole), SessionName: pulumi.String(awsapi.SessionName),
		}
	}
	if account.Provider, err = awssdk.NewProvider(ctx, name+"/provider", provider, pulumi.Parent(account)); err != nil {
		return nil, err
	}
	return account, step.Finish(ctx, account, pulumi.Map{})
}

// tagged is the account's tags.
func (a *Account) tagged() pulumi.StringMapInput { return a.tags.Input() }

// named is the account's tags and a Name, for what has no name of its own.
func (a *Account) named(name string, more ...map[string]string) pulumi.StringMapInput {
	return a.tags.Map(func(tags map[string]string) map[string]string {
		return plain.Union(tags, plain.Union(more...), map[string]string{"Name": cmp.Or(tags["Name"], name)})
	})
}

// keyOf is a component's KMS key, from its spec or from another resource, or nil.
func (a *Account) keyOf(component, inSpec string, given pulumi.StringInput, problems *problem.List) pulumi.StringInput {
	if given == nil {
		return step.OptionalArg(inSpec)
	}
	if inSpec != "" {
		problems.Add("EncryptionKey", "is also set in Spec; keep one")
	}
	return step.CheckedArg(component, "EncryptionKey", given, func(_ problem.Path, key string, problems *problem.List) {
		awsspec.Volume{EncryptionKey: key}.Validate("", 0, a.spec.Region, problems)
	}, problems)
}

// orPlain is an output that takes a field's place, or else the field. It is nil if there is neither.
func orPlain(output pulumi.StringInput, field string) pulumi.StringInput {
	if output != nil {
		return output
	}
	return step.OptionalArg(field)
}

// optional leaves an empty string out of a resource's inputs.
func optional(value string) pulumi.StringPtrInput {
	if value == "" {
		return nil
	}
	return pulumi.String(value)
}
