package vsphere

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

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
}

// StorageClass provides virtual disks that can grow. They use the cluster's storage policy. A disk is kept when
// its claim is deleted.
type StorageClass struct {
	pulumi.ResourceState
}

// NewStorageClass makes a storage class.
func NewStorageClass(ctx *pulumi.Context, name string, args StorageClassArgs, opts ...pulumi.ResourceOption) (*StorageClass, error) {
	c := args.ControlPlane
	if c == nil {
		return nil, step.Missing(name, "ControlPlane")
	}
	class := kubeobject.DiskClass(args.Name, "csi.vsphere.vmware.com", map[string]string{})
	if policy := c.args.Spec.StoragePolicy; policy != "" {
		class.Parameters["storagepolicyname"] = policy
	}
	component := &StorageClass{}
	return component, kubeobject.ClassComponent(ctx, "shoal:vsphere:StorageClass", name, component, class, &problem.List{}, append(opts, pulumi.Providers(c.Provider), step.After(c))...)
}
