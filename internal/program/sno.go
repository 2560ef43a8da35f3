package program

import (
	"maps"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/openshift"
	"github.com/shoal-iac/shoal/components/openshift/openshiftspec"
	"github.com/shoal-iac/shoal/internal/openshift/snojoin"
	"github.com/shoal-iac/shoal/internal/stackfile"
	"github.com/shoal-iac/shoal/internal/vsphere/vspheresdk"
)

func joinWorkers(s *site) error {
	args := openshift.SnoWorkerJoinArgs{Kubeconfig: s.secret(stackfile.Kubeconfig), Spec: *s.SNO, Tags: s.file.Tags, DrainTimeout: s.drainTimeout()}
	if s.SNO.VSphere != nil {
		args.VCenterPassword = s.secret(stackfile.VcenterPassword)
	}
	join, err := openshift.NewSnoWorkerJoin(s.run.Context, s.prefix, args)
	if err != nil {
		return err
	}
	s.exports.kubeconfigs[s.name] = args.Kubeconfig
	if len(join.Ignition) > 0 {
		s.exports.ignition[s.name] = join.Ignition
	}
	// Recorded once the checks have passed, so that a worker whose join fails is known too.
	s.kubernetes.resources = []pulumi.Resource{join.Checked}
	_, err = s.recordSite()
	return err
}

// observeSNO leaves out the workers that have yet to get a machine, as any edit to those can land.
func observeSNO(o observed, site *stackfile.Site) {
	maps.DeleteFunc(site.SNO.Workers, func(name string, worker openshiftspec.Worker) bool {
		steps := o.prefix + "." + name
		if worker.Existing {
			return !snojoin.Admitted(o.state, steps)
		}
		_, made := o.state[vspheresdk.VirtualMachineType][steps+"/vm"]
		return !made
	})
}
