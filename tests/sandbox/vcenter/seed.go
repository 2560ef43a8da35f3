package vcenter

import (
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/pbm"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// Existing is what a stack file says is in the inventory.
type Existing struct {
	Datacenter, Cluster, Datastore, Network, Template, Folder string
	ResourcePool                                              string `yaml:"resourcePool"`
	StoragePolicy                                             string `yaml:"storagePolicy"`
}

// Seed creates what does not exist yet. A network, folder, template or storage policy with "missing" in its name is left out, for tests of that.
func (s *Server) Seed(ctx context.Context, e Existing) error {
	if slices.Contains([]string{e.Datacenter, e.Cluster, e.Datastore, e.Network, e.Template}, "") {
		return nil
	}
	finder := find.NewFinder(s.Client)
	datacenter, err := finder.Datacenter(ctx, e.Datacenter)
	if err != nil {
		if datacenter, err = object.NewRootFolder(s.Client).CreateDatacenter(ctx, e.Datacenter); err != nil {
			return err
		}
	}
	folders, err := datacenter.Folders(ctx)
	if err != nil {
		return err
	}
	in := seeder{s, finder.SetDatacenter(datacenter), folders}
	host, pool, err := in.cluster(ctx, e)
	if err != nil {
		return err
	}
	if _, err := in.folder(ctx, e.Folder); err != nil {
		return err
	}
	if err := errors.Join(in.datastore(ctx, host, e.Datastore), in.network(ctx, host, e.Network), in.policy(ctx, e.StoragePolicy)); err != nil {
		return err
	}
	if strings.Contains(e.Template, "missing") {
		return nil
	}
	if template, err := finder.VirtualMachine(ctx, e.Template); err == nil {
		// The simulator makes a clone on its template's host, which may be in another stack's cluster.
		if host, err = template.HostSystem(ctx); err != nil {
			return err
		}
		return in.datastore(ctx, host, e.Datastore)
	}
	return in.template(ctx, e, pool)
}

type seeder struct {
	*Server
	finder  *find.Finder
	folders *object.DatacenterFolders
}

func (s seeder) cluster(ctx context.Context, e Existing) (*object.HostSystem, *object.ResourcePool, error) {
	cluster, err := s.finder.ClusterComputeResource(ctx, e.Cluster)
	if err != nil {
		if cluster, err = s.folders.HostFolder.CreateCluster(ctx, e.Cluster, types.ClusterConfigSpecEx{}); err != nil {
			return nil, nil, err
		}
		if err := Wait(ctx)(cluster.AddHost(ctx, types.HostConnectSpec{HostName: "esx-" + cluster.Reference().Value}, true, nil, nil)); err != nil {
			return nil, nil, err
		}
	}
	hosts, err := cluster.Hosts(ctx)
	if err != nil {
		return nil, nil, err
	}
	root, err := cluster.ResourcePool(ctx)
	pool := root
	for name := range strings.SplitSeq(e.ResourcePool, "/") {
		if err == nil && name != "" {
			pool, err = childOrNew(ctx, s.Server, pool, name, func() (*object.ResourcePool, error) { return pool.Create(ctx, name, types.DefaultResourceConfigSpec()) })
		}
	}
	return hosts[0], root, err
}

func (s seeder) folder(ctx context.Context, at string) (folder *object.Folder, err error) {
	folder = s.folders.VmFolder
	for name := range strings.SplitSeq(at, "/") {
		if err == nil && name != "" && name != "." && !strings.Contains(name, "missing") {
			folder, err = childOrNew(ctx, s.Server, folder, name, func() (*object.Folder, error) { return folder.CreateFolder(ctx, name) })
		}
	}
	return folder, err
}

func childOrNew[T object.Reference](ctx context.Context, s *Server, parent T, name string, create func() (T, error)) (T, error) {
	found, err := object.NewSearchIndex(s.Client).FindChild(ctx, parent, name)
	if child, exists := found.(T); exists || err != nil {
		return child, err
	}
	return create()
}

// datastore mounts the one of that name on a host, and makes it if no host has it.
func (s seeder) datastore(ctx context.Context, host *object.HostSystem, name string) error {
	if known, err := s.finder.Datastore(ctx, name); err == nil {
		var mounts mo.HostSystem
		if err := host.Properties(ctx, host.Reference(), []string{"datastore"}, &mounts); err != nil || slices.Contains(mounts.Datastore, known.Reference()) {
			return err
		}
		name = known.Name()
	}
	system, err := host.ConfigManager().DatastoreSystem(ctx)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(s.dir, "datastore")
	if err == nil {
		_, err = system.CreateLocalDatastore(ctx, name, dir)
	}
	return err
}

func (s seeder) network(ctx context.Context, host *object.HostSystem, name string) error {
	if _, err := s.finder.Network(ctx, name); err == nil || strings.Contains(name, "missing") {
		return nil
	}
	system, err := host.ConfigManager().NetworkSystem(ctx)
	if err != nil {
		return err
	}
	return system.AddPortGroup(ctx, types.HostPortGroupSpec{Name: name, VswitchName: "vSwitch0"})
}

func (s seeder) policy(ctx context.Context, name string) error {
	if name == "" || strings.Contains(name, "missing") {
		return nil
	}
	policies, err := pbm.NewClient(ctx, s.Client)
	if err != nil {
		return err
	}
	if _, err := policies.ProfileIDByName(ctx, name); err == nil {
		return nil
	}
	spec, err := pbm.CreateCapabilityProfileSpec(pbm.CapabilityProfileCreateSpec{Name: name, Category: "REQUIREMENT"})
	if err == nil {
		_, err = policies.CreateProfile(ctx, *spec)
	}
	return err
}

// template differs from the provider's defaults wherever a clone has to copy it.
func (s seeder) template(ctx context.Context, e Existing, pool *object.ResourcePool) error {
	folder, err := s.folder(ctx, path.Dir(e.Template))
	if err != nil {
		return err
	}
	var devices object.VirtualDeviceList
	controller, err := devices.CreateSCSIController("pvscsi")
	if err != nil {
		return err
	}
	disk := devices.CreateDisk(controller.(types.BaseVirtualController), types.ManagedObjectReference{}, "")
	disk.CapacityInKB, disk.Backing.(*types.VirtualDiskFlatVer2BackingInfo).Datastore = 20<<20, nil
	changes, err := append(devices, controller, disk).ConfigSpec(types.VirtualDeviceConfigSpecOperationAdd)
	if err != nil {
		return err
	}
	err = Wait(ctx)(folder.CreateVM(ctx, types.VirtualMachineConfigSpec{
		Name: path.Base(e.Template), GuestId: "other3xLinux64Guest", Firmware: "efi", Version: "vmx-13", NumCPUs: 2, MemoryMB: 2048, DeviceChange: changes,
		Files: &types.VirtualMachineFileInfo{VmPathName: "[" + e.Datastore + "]"},
	}, pool, nil))
	if err != nil {
		return err
	}
	template, err := s.finder.VirtualMachine(ctx, e.Template)
	if err != nil {
		return err
	}
	return template.MarkAsTemplate(ctx)
}
