package vspheresdk

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// LookupArgs names something in a datacenter, by name or by path.
type LookupArgs struct {
	Name         string `pulumi:"name"`
	DatacenterID string `pulumi:"datacenterId"`
}

// NameArgs names something that is in no datacenter.
type NameArgs struct {
	Name string `pulumi:"name"`
}

// PathArgs gives an absolute path in the inventory.
type PathArgs struct {
	Path string `pulumi:"path"`
}

// Object is something in the inventory.
type Object struct {
	ID string `pulumi:"id"`
}

// Datacenter is a datacenter.
type Datacenter struct {
	ID string `pulumi:"id"`
	// VirtualMachines names every VM in it, in any folder.
	VirtualMachines []string `pulumi:"virtualMachines"`
}

// ComputeCluster is a cluster of hosts.
type ComputeCluster struct {
	ID string `pulumi:"id"`
	// ResourcePoolID is the cluster's root pool.
	ResourcePoolID string `pulumi:"resourcePoolId"`
}

// Template is what a clone must copy from its source.
type Template struct {
	// ID is the UUID.
	ID              string         `pulumi:"id"`
	GuestID         string         `pulumi:"guestId"`
	Firmware        string         `pulumi:"firmware"`
	SCSIType        string         `pulumi:"scsiType"`
	HardwareVersion int            `pulumi:"hardwareVersion"`
	VappTransports  []string       `pulumi:"vappTransports"`
	Disks           []TemplateDisk `pulumi:"disks"`
}

// TemplateDisk is a disk of a Template.
type TemplateDisk struct {
	// Size is in GiB.
	Size            int  `pulumi:"size"`
	UnitNumber      int  `pulumi:"unitNumber"`
	ThinProvisioned bool `pulumi:"thinProvisioned"`
	EagerlyScrub    bool `pulumi:"eagerlyScrub"`
}

// LookupDatacenter finds a datacenter.
func LookupDatacenter(ctx *pulumi.Context, name string, opts ...pulumi.InvokeOption) (Datacenter, error) {
	return lookup[Datacenter](ctx, "getDatacenter", NameArgs{name}, opts)
}

// LookupFolder finds a folder. The path of one for VMs is /<datacenter>/vm/<folder>.
func LookupFolder(ctx *pulumi.Context, path string, opts ...pulumi.InvokeOption) (Object, error) {
	return lookup[Object](ctx, "getFolder", PathArgs{path}, opts)
}

// LookupPolicy finds a VM storage policy.
func LookupPolicy(ctx *pulumi.Context, name string, opts ...pulumi.InvokeOption) (Object, error) {
	return lookup[Object](ctx, "getPolicy", NameArgs{name}, opts)
}

// LookupComputeCluster finds a cluster.
func LookupComputeCluster(ctx *pulumi.Context, args LookupArgs, opts ...pulumi.InvokeOption) (ComputeCluster, error) {
	return lookup[ComputeCluster](ctx, "getComputeCluster", args, opts)
}

// LookupDatastore finds a datastore.
func LookupDatastore(ctx *pulumi.Context, args LookupArgs, opts ...pulumi.InvokeOption) (Object, error) {
	return lookup[Object](ctx, "getDatastore", args, opts)
}

// LookupNetwork finds a network or port group.
func LookupNetwork(ctx *pulumi.Context, args LookupArgs, opts ...pulumi.InvokeOption) (Object, error) {
	return lookup[Object](ctx, "getNetwork", args, opts)
}

// LookupResourcePool finds a pool. Its path is <cluster>/Resources/<pool>.
func LookupResourcePool(ctx *pulumi.Context, args LookupArgs, opts ...pulumi.InvokeOption) (Object, error) {
	return lookup[Object](ctx, "getResourcePool", args, opts)
}

// LookupTemplate finds a template or VM.
func LookupTemplate(ctx *pulumi.Context, args LookupArgs, opts ...pulumi.InvokeOption) (Template, error) {
	return lookup[Template](ctx, "getVirtualMachine", args, opts)
}

func lookup[R any](ctx *pulumi.Context, function string, args any, opts []pulumi.InvokeOption) (R, error) {
	var result R
	opts = append([]pulumi.InvokeOption{pulumi.Version(Version)}, opts...)
	err := ctx.Invoke("vsphere:index/"+function+":"+function, args, &result, opts...)
	return result, err
}
