package kubeobject

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/problem"
)

// StorageClass is a class whose volumes outlive their claims.
func StorageClass(name, provisioner string) storagev1.StorageClass {
	return storagev1.StorageClass{
		TypeMeta:   metav1.TypeMeta{APIVersion: "storage.k8s.io/v1", Kind: "StorageClass"},
		ObjectMeta: metav1.ObjectMeta{Name: name}, Provisioner: provisioner,
		ReclaimPolicy: new(corev1.PersistentVolumeReclaimRetain),
		// A volume is then made in the zone that the scheduler picks for its pod.
		VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}
}

// DiskClass is a StorageClass of network disks that can grow, formatted and mounted as PingCAP advises.
func DiskClass(name, driver string, parameters map[string]string) storagev1.StorageClass {
	class := StorageClass(name, driver)
	class.AllowVolumeExpansion, class.MountOptions, class.Parameters = new(true), []string{"nodelalloc", "noatime"}, parameters
	class.Parameters["csi.storage.k8s.io/fstype"] = "ext4"
	return class
}

// ClassComponent registers a component that is one storage class, unless there are problems.
func ClassComponent(ctx *pulumi.Context, token, name string, component pulumi.ComponentResource, class storagev1.StorageClass, problems *problem.List, opts ...pulumi.ResourceOption) error {
	if class.Name == "" {
		problems.Add("Name", "is missing; give the class a name")
	}
	if _, err := step.Component(ctx, token, name, component, problems, opts...); err != nil {
		return err
	}
	if _, err := New(ctx, name+"/class", Args{Object: class}, pulumi.Parent(component)); err != nil {
		return err
	}
	return ctx.RegisterResourceOutputs(component, pulumi.Map{})
}
