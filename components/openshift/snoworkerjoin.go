// Package openshift adds workers to an OpenShift cluster that exists.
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
	// Kubeconfig is that of one of the cluster's administrators. It is always kept secret.
	Kubeconfig pulumi.StringInput
	// Spec is the workers and their network.
	Spec openshiftspec.Block
	// VCenterPassword is needed where Spec has VSphere.
	VCenterPassword pulumi.StringInput
	// Tags become lines of every VM's notes.
	Tags map[string]string
	// DrainTimeout is how long one worker may take to drain. It defaults to 15 minutes.
	DrainTimeout time.Duration
}

// SnoWorkerJoin is the workers of a single-node cluster. It keeps the router where DNS points.
type SnoWorkerJoin struct {
	pulumi.ResourceState

	// Ignition has the secret config that each existing host must be booted with, by its name.
	Ignition pulumi.StringMap
	// Checked is done once the preflight checks have passed and the router is safe, before any worker boots.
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

// NewSnoWorkerJoin checks the cluster, pins its router if that could move, and joins the workers.
// It reads the cluster at once, so Kubeconfig must not wait for anything that is declared later.
func NewSnoWorkerJoin(ctx *pulumi.Context, name string, args SnoWorkerJoinArgs, opts ...pulumi.ResourceOption) (*SnoWorkerJoin, error) {
	args.Spec, args.DrainTimeout = args.Spec.Defaulted(), cmp.Or(args.DrainTimeout, nodegroup.DefaultDrainTimeout)
	j := &SnoWorkerJoin{Ignition: pulumi.StringMap{}, name: name, args: args, kube: kubeobject.Connect(ctx.Context(), args.Kubeconfig)}
	var problems problem.List
	args.Spec.Validate("", &problems)
	if args.Kubeconfig == nil {
		problems.Add("Kubeconfig", "is missing; pass that of an administrator")
	}
	if args.Spec.VSphere != nil && args.VCenterPassword == nil {
		problems.Add("VCenterPassword", "is missing; pass that of %s", args.Spec.VSphere.VCenter.User)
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
