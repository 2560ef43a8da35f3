package vsphere

import (
	"fmt"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/vsphere/vspherespec"
	"github.com/shoal-iac/shoal/internal/deploy/edits"
	"github.com/shoal-iac/shoal/internal/deploy/kubeobject"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/problem"
)

const (
	classType       = "kubernetes:storage.k8s.io/v1:StorageClass"
	policyParameter = "storagepolicyname"
)

// StorageClassArgs configures a StorageClass.
type StorageClassArgs struct {
	// ControlPlane is the cluster.
	ControlPlane *ControlPlane
	// Name is the class's name in Kubernetes.
	Name string
	// Scratch deletes each volume with its claim, as TiCDC's sorting volumes need.
	Scratch bool
}

// StorageClass provides virtual disks that can grow. They use the cluster's storage policy, which can change only
// until the first disk is made. A disk is kept when its claim is deleted.
type StorageClass struct {
	pulumi.ResourceState

	// Object is the class in Kubernetes.
	Object pulumi.CustomResource

	args StorageClassArgs
	// policy is empty if there is none.
	policy pulumi.StringOutput
	// deployed is the class in the state, or nil.
	deployed map[string]any
}

// NewStorageClass makes a storage class.
func NewStorageClass(ctx *pulumi.Context, name string, args StorageClassArgs, opts ...pulumi.ResourceOption) (*StorageClass, error) {
	c := args.ControlPlane
	if c == nil {
		return nil, step.Missing(name, "ControlPlane")
	}
	var problems problem.List
	if args.Name == "" {
		problems.Add("Name", "is missing; give the class a name")
	}
	s := &StorageClass{args: args, policy: pulumi.String("").ToStringOutput()}
	run, err := edits.Register(ctx, "shoal:vsphere:StorageClass", name, s, &problems, append(opts, pulumi.Providers(c.Provider), step.After(c))...)
	if err != nil {
		return nil, err
	}
	class := kubeobject.DiskClass(args.Name, "csi.vsphere.vmware.com", map[string]string{})
	object, policy := kubeobject.Args{Object: kubeobject.Reclaimed(class, args.Scratch)}, c.args.StoragePolicy
	if policy == nil {
		policy = step.OptionalArg(c.args.Spec.StoragePolicy)
	}
	if policy != nil {
		s.policy, object.Late = policy.ToStringOutput(), map[string]pulumi.Input{"parameters." + policyParameter: policy}
	}
	s.deployed = run.State[classType][name+"/class"]
	// Another policy replaces the class, and the provider deletes the old one first. So that is checked too.
	refusal := sync.OnceValue(s.check)
	run.OnDelete(func(args *pulumi.ResourceHookArgs) error {
		if args.Type != classType || args.Name != name+"/class" || run.Destroying() {
			return nil
		}
		return refusal()
	})
	check, err := run.RegisterResourceHook(name+"/class", func(*pulumi.ResourceHookArgs) error { return refusal() }, &pulumi.ResourceHookOptions{OnDryRun: true})
	if err != nil {
		return nil, err
	}
	s.Object, err = kubeobject.New(ctx, name+"/class", object, pulumi.Parent(s), pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: []*pulumi.ResourceHook{check}}))
	if err != nil {
		return nil, err
	}
	return s, step.Finish(ctx, s, pulumi.Map{})
}

// check holds a class that is about to be made to vCenter and to the cluster.
func (s *StorageClass) check() error {
	c := s.args.ControlPlane
	policy, known, err := step.Await[string](c.run.Lifetime(), s.policy)
	if !known {
		return err
	}
	stays := step.TextAt(s.deployed, "metadata", "name") == s.args.Name
	if stays && step.TextAt(s.deployed, "parameters", policyParameter) == policy {
		return nil
	}
	// A preview has not yet made a policy that comes from another resource.
	if policy != "" && (c.args.StoragePolicy == nil || !c.run.DryRun()) {
		if err := c.args.Environment.session.FindPolicy(policy); err != nil {
			return err
		}
	}
	live, err := c.storage()
	switch {
	case live == nil:
		return err
	case !stays && slices.Contains(live.Classes, s.args.Name):
		return kubeobject.ClassTaken(s.args.Name)
	case stays && live.Volumes[s.args.Name] > 0:
		return fmt.Errorf("storagePolicy: %s", vspherespec.SiteImpact()["storagePolicy"].Reason)
	}
	return nil
}
