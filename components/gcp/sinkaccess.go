package gcp

import (
	"fmt"

	"github.com/pulumi/pulumi-gcp/sdk/v7/go/gcp/serviceaccount"
	"github.com/pulumi/pulumi-gcp/sdk/v7/go/gcp/storage"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/base/names"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/provision"
	"github.com/shoal-iac/shoal/internal/site/backups"
)

// sinkAccess is a Google service account with which a database's TiCDC can read and write only the folders of its
// changefeeds. Listing cannot be limited, so it sees the name of every object in their buckets.
type sinkAccess struct{ pulumi.ResourceState }

// newSinkAccess gives the annotations for TiCDC's service account.
func (c *ControlPlane) newSinkAccess(name string, sinks provision.Sinks, opts []pulumi.ResourceOption) (pulumi.StringMap, pulumi.Resource, error) {
	name += ".sinks"
	ctx, access := c.run.Context, &sinkAccess{}
	if _, err := step.Component(ctx, "shoal:gcp:SinkAccess", name, access, &problem.List{}, c.within(opts)...); err != nil {
		return nil, nil, err
	}
	account, err := c.newAccount(name+"/account", access)
	if err != nil {
		return nil, nil, err
	}
	grants := map[string]*storage.BucketIAMMemberArgs{}
	for _, folder := range sinks.Folders {
		bucket, prefix := backups.Split(folder)
		title := "folder-" + names.Hash(folder)
		grants["list-"+names.Hash(bucket)] = &storage.BucketIAMMemberArgs{Bucket: pulumi.String(bucket), Role: pulumi.String("roles/storage.legacyBucketReader")}
		grants[title] = &storage.BucketIAMMemberArgs{Bucket: pulumi.String(bucket), Role: pulumi.String("roles/storage.objectAdmin"), Condition: storage.BucketIAMMemberConditionArgs{
			Title:      pulumi.String(title),
			Expression: pulumi.String(fmt.Sprintf("resource.name.startsWith(%q)", "projects/_/buckets/"+bucket+"/objects/"+prefix+"/")),
		}}
	}
	for _, key := range plain.Keys(grants) {
		grants[key].Member = account.Member
		if _, err := storage.NewBucketIAMMember(ctx, name+"/"+key, grants[key], pulumi.Parent(access)); err != nil {
			return nil, nil, err
		}
	}
	if _, err := serviceaccount.NewIAMMember(ctx, name+"/"+sinks.ServiceAccount, &serviceaccount.IAMMemberArgs{
		ServiceAccountId: account.Name, Role: pulumi.String("roles/iam.workloadIdentityUser"),
		Member: pulumi.Sprintf("serviceAccount:%s[%s/%s]", c.WorkloadPool, sinks.Namespace, sinks.ServiceAccount),
	}, pulumi.Parent(access)); err != nil {
		return nil, nil, err
	}
	return pulumi.StringMap{"iam.gke.io/gcp-service-account": account.Email}, access, step.Finish(ctx, access, pulumi.Map{})
}
