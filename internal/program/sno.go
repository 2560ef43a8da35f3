package program

import (
	"github.com/shoal-iac/shoal/components/openshift"
	"github.com/shoal-iac/shoal/internal/openshift/snojoin"
	"github.com/shoal-iac/shoal/internal/site"
	"github.com/shoal-iac/shoal/internal/stackfile"
)

func joinWorkers(b *siteBuilder) error {
	args := openshift.SnoWorkerJoinArgs{Kubeconfig: b.secret(site.Kubeconfig), Spec: *b.SNO, Tags: b.file.Tags, DrainTimeout: b.drainTimeout()}
	if b.SNO.VSphere != nil {
		args.VCenterPassword = b.secret(site.VcenterPassword)
	}
	join, err := openshift.NewSnoWorkerJoin(b.run.Context, b.prefix, args)
	if err != nil {
		return err
	}
	b.exports.kubeconfigs[b.name] = args.Kubeconfig
	if len(join.Ignition) > 0 {
		b.exports.ignition[b.name] = join.Ignition
	}
	// Recorded once the checks have passed, so that a worker whose join fails is known too.
	_, err = b.recordSite(join.Checked)
	return err
}

func observeSNO(o observed, recorded *stackfile.Site) {
	*recorded.SNO = snojoin.Landed(o.state, o.prefix, *recorded.SNO)
}
