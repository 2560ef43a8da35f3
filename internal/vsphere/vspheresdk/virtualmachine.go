package vspheresdk

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// VirtualMachineArgs configures a VirtualMachine. Only Clone and ReplaceTrigger replace it. Most other
// edits reboot it with no drain.
type VirtualMachineArgs struct {
	Name           pulumi.StringInput `pulumi:"name"`
	Annotation     pulumi.StringInput `pulumi:"annotation"`
	ResourcePoolID pulumi.StringInput `pulumi:"resourcePoolId"`
	DatastoreID    pulumi.StringInput `pulumi:"datastoreId"`
	// Folder is a path below the datacenter's VM folder.
	Folder pulumi.StringInput `pulumi:"folder"`

	NumCPUs           pulumi.IntInput `pulumi:"numCpus"`
	NumCoresPerSocket pulumi.IntInput `pulumi:"numCoresPerSocket"`
	// Memory is in MiB.
	Memory pulumi.IntInput `pulumi:"memory"`

	// GuestID, Firmware and SCSIType must be copied from the template: their defaults ignore it.
	GuestID         pulumi.StringInput `pulumi:"guestId"`
	Firmware        pulumi.StringInput `pulumi:"firmware"`
	SCSIType        pulumi.StringInput `pulumi:"scsiType"`
	HardwareVersion pulumi.IntInput    `pulumi:"hardwareVersion"`
	EnableDiskUUID  pulumi.BoolInput   `pulumi:"enableDiskUuid"`

	Clone             *CloneArgs             `pulumi:"clone"`
	Disks             []DiskArgs             `pulumi:"disks"`
	NetworkInterfaces []NetworkInterfaceArgs `pulumi:"networkInterfaces"`
	CDROMs            []CDROMArgs            `pulumi:"cdroms"`

	// ExtraConfig holds the boot data, and is always stored as a secret.
	ExtraConfig               pulumi.StringMapInput `pulumi:"extraConfig"`
	ExtraConfigRebootRequired pulumi.BoolInput      `pulumi:"extraConfigRebootRequired"`
	ReplaceTrigger            pulumi.StringInput    `pulumi:"replaceTrigger"`

	// WaitForGuestNetTimeout is in minutes, and 0 turns the wait off.
	WaitForGuestNetTimeout pulumi.IntInput `pulumi:"waitForGuestNetTimeout"`
}

// CloneArgs names a VM's template.
type CloneArgs struct {
	TemplateUUID pulumi.StringInput `pulumi:"templateUuid"`
}

// DiskArgs is a disk of a VM.
type DiskArgs struct {
	Label pulumi.StringInput `pulumi:"label"`
	// Size is in GiB, and no less than the template's.
	Size            pulumi.IntInput  `pulumi:"size"`
	UnitNumber      pulumi.IntInput  `pulumi:"unitNumber"`
	ThinProvisioned pulumi.BoolInput `pulumi:"thinProvisioned"`
	EagerlyScrub    pulumi.BoolInput `pulumi:"eagerlyScrub"`
}

// NetworkInterfaceArgs is a network adapter of a VM.
type NetworkInterfaceArgs struct {
	NetworkID   pulumi.StringInput `pulumi:"networkId"`
	AdapterType pulumi.StringInput `pulumi:"adapterType"`
}

// CDROMArgs is a drive. A template whose only vApp transport is ISO needs a client device.
type CDROMArgs struct {
	ClientDevice pulumi.BoolInput `pulumi:"clientDevice"`
}

// VirtualMachine is a VM. Its ID is its UUID.
type VirtualMachine struct {
	pulumi.CustomResourceState

	Name pulumi.StringOutput `pulumi:"name"`
	UUID pulumi.StringOutput `pulumi:"uuid"`
	// DefaultIPAddress is empty unless the provider waited for the guest's network.
	DefaultIPAddress pulumi.StringOutput `pulumi:"defaultIpAddress"`
}

// NewVirtualMachine registers a VM, which is powered on when it is created.
func NewVirtualMachine(ctx *pulumi.Context, name string, args *VirtualMachineArgs, opts ...pulumi.ResourceOption) (*VirtualMachine, error) {
	return register[VirtualMachine](ctx, VirtualMachineType, name, args, opts, "extraConfig")
}
