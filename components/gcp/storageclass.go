package gcp

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/gcp/gcpspec"
	"github.com/shoal-iac/shoal/internal/deploy/kubeobject"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/problem"
)

// StorageClassArgs configures a StorageClass.
type StorageClassArgs struct {
	// ControlPlane is the cluster.
	ControlPlane *ControlPlane
	// Name is the class's name in Kubernetes.
	Name string
	// EncryptionKey is a Cloud KMS key to use instead of Google's own key. Compute Engine's service agent must be
	// allowed to use it.
	EncryptionKey pulumi.StringInput
}

// StorageClass provides SSD persistent disks that can grow. A disk is kept when its claim is deleted.
type StorageClass struct {
	pulumi.ResourceState

	// Name is the class's name in Kubernetes.
	Name string
	// Object is the class's resource.
	Object pulumi.CustomResource
}

// NewStorageClass makes a storage class.
func NewStorageClass(ctx *pulumi.Context, name string, args StorageClassArgs, opts ...pulumi.ResourceOption) (*StorageClass, error) {
	c := args.ControlPlane
	if c == nil {
		return nil, step.Missing(name, "ControlPlane")
	}
	var problems problem.List
	key := step.CheckedArg(name, "EncryptionKey", args.EncryptionKey, func(at problem.Path, key string, problems *problem.List) {
		gcpspec.ValidateKey(at, key, c.project.spec.Region, problems)
	}, &problems)
	component := &StorageClass{Name: args.Name}
	object, err := kubeobject.CloudClass{
		Token: "shoal:gcp:StorageClass", Name: name, Key: key, KeyParameter: "disk-encryption-kms-key", Foreign: c.foreignClasses,
		Class: kubeobject.DiskClass(args.Name, "pd.csi.storage.gke.io", map[string]string{"type": "pd-ssd"}),
	}.Declare(ctx, component, &problems, c.within(opts)...)
	if err != nil {
		return nil, err
	}
	component.Object = object
	return component, nil
}
