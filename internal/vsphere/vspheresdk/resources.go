package vspheresdk

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// The resources' type tokens.
const (
	FolderType           = "vsphere:index/folder:Folder"
	ResourcePoolType     = "vsphere:index/resourcePool:ResourcePool"
	VirtualMachineType   = "vsphere:index/virtualMachine:VirtualMachine"
	AntiAffinityRuleType = "vsphere:index/computeClusterVmAntiAffinityRule:ComputeClusterVmAntiAffinityRule"
)

// FolderArgs configures a Folder.
type FolderArgs struct {
	// Path is relative to the datacenter's root folder of this type. Its parent must exist.
	Path pulumi.StringInput `pulumi:"path"`
	// Type is "vm" for a folder of VMs.
	Type         pulumi.StringInput `pulumi:"type"`
	DatacenterID pulumi.StringInput `pulumi:"datacenterId"`
}

// Folder is an inventory folder. It cannot be deleted until it is empty.
type Folder struct {
	pulumi.CustomResourceState

	Path pulumi.StringOutput `pulumi:"path"`
}

// NewFolder registers a folder.
func NewFolder(ctx *pulumi.Context, name string, args *FolderArgs, opts ...pulumi.ResourceOption) (*Folder, error) {
	return register[Folder](ctx, FolderType, name, args, opts)
}

// ResourcePoolArgs configures a ResourcePool.
type ResourcePoolArgs struct {
	Name                 pulumi.StringInput `pulumi:"name"`
	ParentResourcePoolID pulumi.StringInput `pulumi:"parentResourcePoolId"`
	// CPULimit is in MHz and MemoryLimit in MiB. -1 is no limit.
	CPULimit    pulumi.IntInput `pulumi:"cpuLimit"`
	MemoryLimit pulumi.IntInput `pulumi:"memoryLimit"`
}

// ResourcePool is a share of a cluster. It cannot be deleted until it is empty.
type ResourcePool struct {
	pulumi.CustomResourceState

	Name pulumi.StringOutput `pulumi:"name"`
}

// NewResourcePool registers a resource pool.
func NewResourcePool(ctx *pulumi.Context, name string, args *ResourcePoolArgs, opts ...pulumi.ResourceOption) (*ResourcePool, error) {
	return register[ResourcePool](ctx, ResourcePoolType, name, args, opts)
}

// AntiAffinityRuleArgs configures an AntiAffinityRule.
type AntiAffinityRuleArgs struct {
	// Name must be unique in the whole cluster.
	Name             pulumi.StringInput `pulumi:"name"`
	ComputeClusterID pulumi.StringInput `pulumi:"computeClusterId"`
	// VirtualMachineIDs are the UUIDs of two or more VMs.
	VirtualMachineIDs pulumi.StringArrayInput `pulumi:"virtualMachineIds"`
}

// AntiAffinityRule is a DRS rule that keeps VMs on different hosts.
type AntiAffinityRule struct{ pulumi.CustomResourceState }

// NewAntiAffinityRule registers a rule.
func NewAntiAffinityRule(ctx *pulumi.Context, name string, args *AntiAffinityRuleArgs, opts ...pulumi.ResourceOption) (*AntiAffinityRule, error) {
	return register[AntiAffinityRule](ctx, AntiAffinityRuleType, name, args, opts)
}
