// Package openshift adds workers to an existing OpenShift cluster.
package openshift

import (
	"cmp"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/openshift/openshiftspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/kubeobject"
	"github.com/shoal-iac/shoal/internal/deploy/nodegroup"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/openshift/snocluster"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/vsphere/vm"
)

// SnoWorkerJoinArgs configures a SnoWorkerJoin.
type SnoWorkerJoinArgs struct {
	// Kubeconfig must be the kubeconfig of a cluster administrator. Shoal always stores it as a secret.
	Kubeconfig pulumi.StringInput
	// Spec describes the workers and their network.
	Spec openshiftspec.Block
	// VCenterPassword is the password of the vCenter user. It is required if Spec.VSphere is set.
	VCenterPassword pulumi.StringInput
	// Tags are written into every VM's notes, one on each line.
	Tags map[string]string
	// DrainTimeout is how long one worker may take to drain. It defaults to 15 minutes.
	DrainTimeout time.Duration
}

// SnoWorkerJoin adds workers to a single-node cluster. It keeps OpenShift's router on the control-plane node,
// because that is where DNS points.
type SnoWorkerJoin struct {
	pulumi.ResourceState

	// Ignition maps the name of each existing host to the config that you must boot it with. The configs are secret.
	Ignition pulumi.StringMap
	// Checked is a resource that you can depend on. It completes when the preflight checks have passed and the router
	// cannot move to a worker. No worker boots before that.
	Checked pulumi.Resource

	run     *step.Run
	name    string
	args    SnoWorkerJoinArgs
	kube    kubeapi.Connection
	session *vm.Session
	// survey is the cluster as the run found it, or zero if it could not be read.
	survey snocluster.Cluster
	known  identity
}

// NewSnoWorkerJoin checks the cluster and joins the workers. If the router could move to a worker, it first pins
// the router to the control-plane node.
//
// It reads the cluster before it returns. So Kubeconfig must not depend on a resource that the program declares
// later.
func NewSnoWorkerJoin(ctx *pulumi.Context, name string, args SnoWorkerJoinArgs, opts ...pulumi.ResourceOption) (*SnoWorkerJoin, error) {
	args.Spec, args.DrainTimeout = args.Spec.Defaulted(), cmp.Or(args.DrainTimeout, nodegroup.DefaultDrainTimeout)
	j := &SnoWorkerJoin{Ignition: pulumi.StringMap{}, name: name, args: args, kube: kubeobject.Connect(ctx.Context(), args.Kubeconfig)}
	var problems problem.List
	args.Spec.Validate("", &problems)
	if args.Kubeconfig == nil {
		problems.Add("Kubeconfig", "is missing; pass an administrator's kubeconfig")
	}
	if args.Spec.VSphere != nil && args.VCenterPassword == nil {
		problems.Add("VCenterPassword", "is missing; pass the password of %s", args.Spec.VSphere.VCenter.User)
	}
	var err error
	if j.run, err = step.Component(ctx, "shoal:openshift:SnoWorkerJoin", name, j, &problems, opts...); err != nil {
		return nil, err
	}
	if err := j.prepare(); err != nil {
		return nil, err
	}
	if args.Spec.VSphere != nil {
		if j.session, err = vm.Connect(j.run, name, *args.Spec.VSphere, "", args.VCenterPassword, j); err != nil {
			return nil, err
		}
	}
	// Each VM waits for the one before it, so that they are never down together.
	line := []pulumi.Resource{j.Checked}
	for _, worker := range plain.Keys(args.Spec.Workers) {
		if line, err = j.worker(worker).create(line); err != nil {
			return nil, err
		}
	}
	return j, ctx.RegisterResourceOutputs(j, pulumi.Map{})
}
