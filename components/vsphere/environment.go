// Package vsphere builds Kubernetes clusters on vSphere. It uses kubeadm, and needs no SSH.
package vsphere

import (
	"path"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/vsphere/vspherespec"
	"github.com/shoal-iac/shoal/internal/deploy/edits"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/deploy/tagset"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/vsphere/vm"
	"github.com/shoal-iac/shoal/internal/vsphere/vspheresdk"
)

// EnvironmentArgs configures an Environment.
type EnvironmentArgs struct {
	// Spec says where in vCenter the cluster goes, and limits its resources.
	Spec vspherespec.Environment
	// Password is the password of the vCenter user in Spec. Shoal always stores it as a secret.
	Password pulumi.StringInput
	// Tags are written into every VM's notes, one on each line.
	Tags map[string]string
	// Protect sets Pulumi's protect flag on the folder and the pool.
	Protect bool

	// ExtraTags are more tags, which may come from other resources. They win over Tags.
	ExtraTags pulumi.StringMapInput
	// ParentPoolID is a resource pool that another resource makes. It takes the place of Spec.ResourcePool.
	ParentPoolID pulumi.StringInput
	// DatastoreID and NetworkID are for a datastore and a network that other resources make, and that Shoal therefore
	// cannot look up. Spec still names both, because Shoal tells them apart by name.
	DatastoreID, NetworkID pulumi.StringInput
}

const environmentType = "shoal:vsphere:Environment"

// Environment is the VM folder and the resource pool that hold one cluster's VMs.
type Environment struct {
	pulumi.ResourceState

	// Folder is the folder's path in its datacenter. ResourcePoolID is the resource pool's ID.
	Folder, ResourcePoolID pulumi.StringOutput
	// FolderResource and ResourcePool are the resources themselves.
	FolderResource, ResourcePool pulumi.CustomResource
	// Provider lets you make vSphere resources of your own, as the same user.
	Provider pulumi.ProviderResource

	args       EnvironmentArgs
	session    *vm.Session
	tags       tagset.Set
	folderPath string
	demand     vspherespec.Demand
}

// NewEnvironment makes the folder and the resource pool. It makes its own vSphere provider.
func NewEnvironment(ctx *pulumi.Context, name string, args EnvironmentArgs, opts ...pulumi.ResourceOption) (*Environment, error) {
	args.Spec = args.Spec.Defaulted()
	e, spec := &Environment{args: args, tags: tagset.New(name, args.Tags, args.ExtraTags, vspherespec.ValidateTags)}, args.Spec
	var problems problem.List
	spec.Validate("", &problems)
	vspherespec.ValidateTags("Tags", args.Tags, &problems)
	if args.Password == nil {
		problems.Add("Password", "is missing; pass the password of %s", spec.VCenter.User)
	}
	if args.ParentPoolID != nil && spec.ResourcePool != "" {
		problems.Add("ParentPoolID", "takes the place of resourcePool; remove one of them")
	}
	site := vm.Site{Platform: vm.VSphere, Placement: spec.Placement, Pool: spec.ResourcePool, Password: args.Password, IDs: vm.IDs{
		Pool:      vm.OptionalID(name, "ParentPoolID", args.ParentPoolID, &problems),
		Datastore: vm.OptionalID(name, "DatastoreID", args.DatastoreID, &problems),
		Network:   vm.OptionalID(name, "NetworkID", args.NetworkID, &problems),
	}}
	if problems.Usable() {
		if err := refuseMove(ctx, name, spec, site.IDs); err != nil {
			return nil, err
		}
	}
	run, err := edits.Register(ctx, environmentType, name, e, &problems, opts...)
	if err != nil {
		return nil, err
	}
	if e.session, err = vm.Connect(run, name, site, e); err != nil {
		return nil, err
	}
	e.Provider = e.session.Provider
	if err := e.createContainers(run, name); err != nil {
		return nil, err
	}
	return e, step.Finish(ctx, e, pulumi.Map{"folder": e.Folder})
}

func (e *Environment) createContainers(run *step.Run, name string) error {
	spec, cloudName := e.args.Spec, run.Names.Cloud(63, name)
	child := pulumi.Composite(pulumi.Parent(e), pulumi.Provider(e.Provider), pulumi.Protect(e.args.Protect))
	e.folderPath = path.Join(spec.Folder, cloudName)
	// Once for both, so that neither is made when the other is refused, or taken for a stranger once it is made.
	refusal := sync.OnceValue(func() error { return e.refuseStrangers(run.State, name, cloudName) })
	own, err := run.RegisterResourceHook(name+"/own", func(*pulumi.ResourceHookArgs) error { return refusal() }, &pulumi.ResourceHookOptions{OnDryRun: true})
	if err != nil {
		return err
	}
	checked := pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: []*pulumi.ResourceHook{own}})
	folder, err := vspheresdk.NewFolder(run.Context, name+"/folder", &vspheresdk.FolderArgs{
		Path: pulumi.String(e.folderPath), Type: pulumi.String("vm"), DatacenterID: pulumi.String(e.session.DatacenterID),
	}, child, checked)
	if err != nil {
		return err
	}
	pool, err := vspheresdk.NewResourcePool(run.Context, name+"/pool", &vspheresdk.ResourcePoolArgs{
		Name: pulumi.String(cloudName), ParentResourcePoolID: e.session.Pool(),
		CPULimit: pulumi.Int(spec.Limits.CPUMHz), MemoryLimit: pulumi.Int(spec.Limits.Memory.MiB()),
	}, child, checked)
	if err != nil {
		return err
	}
	e.FolderResource, e.ResourcePool, e.Folder, e.ResourcePoolID = folder, pool, folder.Path, pool.ID().ToStringOutput()
	return nil
}

// refuseStrangers finds a folder or a pool that has this one's name, and is not in the state.
func (e *Environment) refuseStrangers(state step.State, name, cloudName string) error {
	if _, own := state[vspheresdk.FolderType][name+"/folder"]; !own && e.session.HasFolder(e.folderPath) {
		return vm.Taken(e.args.Spec.Datacenter, "folder", e.folderPath)
	}
	if _, own := state[vspheresdk.ResourcePoolType][name+"/pool"]; !own && e.session.HasPool(cloudName) {
		return vm.Taken(e.args.Spec.Cluster, "resource pool", cloudName)
	}
	return nil
}

// reserve counts more VMs against the memory limit.
func (e *Environment) reserve(count int, each nodespec.Hardware, problems *problem.List) {
	e.demand.Add(count, each)
	e.demand.Validate("limits.memory", e.args.Spec.Limits, problems)
}
