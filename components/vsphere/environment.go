// Package vsphere builds Kubernetes clusters on vSphere. It uses kubeadm, and needs no SSH.
package vsphere

import (
	"path"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/vsphere/vspherespec"
	"github.com/shoal-iac/shoal/internal/deploy/step"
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
}

// Environment is the VM folder and the resource pool that hold one cluster's VMs.
type Environment struct {
	pulumi.ResourceState

	// Folder is the folder's path in its datacenter. ResourcePoolID is the resource pool's ID.
	Folder, ResourcePoolID pulumi.StringOutput

	args       EnvironmentArgs
	session    *vm.Session
	folderPath string
	demand     vspherespec.Demand
}

// NewEnvironment makes the folder and the resource pool. It makes its own vSphere provider.
func NewEnvironment(ctx *pulumi.Context, name string, args EnvironmentArgs, opts ...pulumi.ResourceOption) (*Environment, error) {
	args.Spec = args.Spec.Defaulted()
	e, spec := &Environment{args: args}, args.Spec
	var problems problem.List
	spec.Validate("", &problems)
	vspherespec.ValidateTags("Tags", args.Tags, &problems)
	if args.Password == nil {
		problems.Add("Password", "is missing; pass the password of %s", spec.VCenter.User)
	}
	run, err := step.Component(ctx, "shoal:vsphere:Environment", name, e, &problems, opts...)
	if err != nil {
		return nil, err
	}
	if e.session, err = vm.Connect(run, name, spec.Placement, spec.ResourcePool, args.Password, e); err != nil {
		return nil, err
	}
	child := pulumi.Composite(pulumi.Parent(e), pulumi.Provider(e.session.Provider), pulumi.Protect(args.Protect))
	cloudName := run.Names.Cloud(63, name)
	e.folderPath = path.Join(spec.Folder, cloudName)
	folder, err := vspheresdk.NewFolder(ctx, name+"/folder", &vspheresdk.FolderArgs{
		Path: pulumi.String(e.folderPath), Type: pulumi.String("vm"), DatacenterID: pulumi.String(e.session.DatacenterID),
	}, child)
	if err != nil {
		return nil, err
	}
	pool, err := vspheresdk.NewResourcePool(ctx, name+"/pool", &vspheresdk.ResourcePoolArgs{
		Name: pulumi.String(cloudName), ParentResourcePoolID: pulumi.String(e.session.PoolID),
		CPULimit: pulumi.Int(spec.Limits.CPUMHz), MemoryLimit: pulumi.Int(spec.Limits.Memory.MiB()),
	}, child)
	if err != nil {
		return nil, err
	}
	e.Folder, e.ResourcePoolID = folder.Path, pool.ID().ToStringOutput()
	return e, ctx.RegisterResourceOutputs(e, pulumi.Map{"folder": e.Folder})
}

// reserve counts more VMs against the memory limit.
func (e *Environment) reserve(count int, each nodespec.Hardware, problems *problem.List) {
	e.demand.Add(count, each)
	e.demand.Validate("limits.memory", e.args.Spec.Limits, problems)
}
