package takeover

import (
	"maps"
	"slices"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/base/versions"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/tidb/tidbobject"
)

// Check refuses the edits that could not land on what was found. It asks nothing of the cluster. doc is the database
// that the plan gives.
func (p *Plan) Check(doc tidbobject.Database, problems *problem.List) {
	p.description.Check(p.at, p.Spec, p.Placements, problems)
	found := p.Origin.Spec
	for _, part := range p.Spec.Parts() {
		if was, has := found.Part(part.Role); has && part.Storage.Class != was.Storage.Class {
			problems.Add(p.at.Field(string(part.Role)+".storage.class"), "the operator would leave the existing volumes in their class; keep %q", was.Storage.Class)
		}
	}
	if p.Spec.TiProxy != nil && found.TiProxy == nil {
		problems.Add(p.at.Field("tiproxy"), "would serve nobody, as the clients of an adopted database keep the Service that leads to TiDB; remove it")
	}
	p.checkService(problems)
	p.checkCertificates(doc, problems)
	if doc.HasFoundMonitor() {
		p.checkMonitor(problems)
	}
	if doc.HasFoundSchedule() {
		p.checkSchedule(problems)
	} else if p.Spec.Backup != nil && doc.Endpoint == "" {
		for _, keys := range [][]string{{"spec", "serviceAccount"}, {"spec", "tikv", "serviceAccount"}, {"spec", "tiflash", "serviceAccount"}} {
			if account, _ := plain.At(p.Origin.Cluster, keys...).(string); account != "" {
				problems.Warn(p.at.Field("backup"), "has TiKV and TiFlash run with Shoal's service account, so they have none of the rights of %s", account)
				break
			}
		}
	}
}

func (p *Plan) checkService(problems *problem.List) {
	const none = "has no effect, as the adopted database has no load balancer and Shoal makes none for it; remove it"
	switch balanced := p.Origin.HasLoadBalancer(); {
	case !balanced && len(p.Spec.AllowedCIDRs) > 0:
		problems.Add(p.at.Field("allowedCidrs"), none)
	case balanced && len(p.Spec.AllowedCIDRs) == 0 && p.Said["allowedCidrs"] != nil:
		problems.Add(p.at.Field("allowedCidrs"), `is missing, so the load balancer would admit everyone; put it back, or write ["0.0.0.0/0"] if you mean that`)
	}
	if !p.Origin.HasLoadBalancer() && p.Spec.DNS != nil {
		problems.Add(p.at.Field("dns"), none)
	}
	if !p.Origin.HasLoadBalancer() && !maps.Equal(p.Spec.LoadBalancerAnnotations, p.Origin.Spec.LoadBalancerAnnotations) {
		problems.Add(p.at.Field("loadBalancerAnnotations"), none)
	}
}

func (p *Plan) checkCertificates(doc tidbobject.Database, problems *problem.List) {
	if needed := doc.NewCertificates(); len(needed) > 0 && doc.TLS.Issuer == nil && doc.TLS.Internal == p.Origin.Spec.TLS.Internal {
		problems.Add(p.at.Field("tls.issuer"), "is missing, and this edit needs the certificate %s; Shoal makes no authority for an adopted database, so name the issuer that signs for it", needed[0].Name)
	} else if len(needed) == 0 && doc.TLS.Issuer != nil {
		problems.Add(p.at.Field("tls.issuer"), "has no effect, as the database keeps the certificates that it was adopted with; remove it, and edit those instead")
	}
	if p.Origin.Spec.TLS.Clients && !slices.Equal(doc.TLS.ExtraNames, p.Origin.Spec.TLS.ExtraNames) {
		problems.Add(p.at.Field("tls.extraNames"), "has no effect, as the database keeps the certificate that it was adopted with; remove it, and add the names to the one in the Secret %s-tidb-server-secret", doc.Name)
	}
}

func (p *Plan) checkMonitor(problems *problem.List) {
	now, was := p.Spec.Monitoring, p.Origin.Spec.Monitoring
	for _, program := range [][3]string{{"prometheus", now.PrometheusVersion, was.PrometheusVersion}, {"grafana", now.GrafanaVersion, was.GrafanaVersion}} {
		if versions.Older(program[1], program[2]) {
			problems.Add(p.at.Field("monitoring."+program[0]+"Version"), "%s has used the monitor's volume, and %s may not read its data; set this to %[1]q or later", program[2], program[1])
		}
	}
	if now.RetentionDays == 0 && now.PrometheusVersion != was.PrometheusVersion {
		problems.Add(p.at.Field("monitoring.retentionDays"), "is missing, and another version of Prometheus needs it; set it")
	}
	const own = "needs Shoal's own start command, and the TidbMonitor that was taken over keeps its own; remove monitoring and run `pulumi up`, which deletes that TidbMonitor, and then add it again"
	if now.Alerts != nil {
		problems.Add(p.at.Field("monitoring.alerts"), own)
	}
	if len(now.RemoteWriteAuth) > 0 {
		problems.Add(p.at.Field("monitoring.remoteWriteAuth"), own)
	}
	if now.Expose || now.Dashboard {
		problems.Add(p.at.Field("monitoring"), "was taken over, so it keeps its own Services and gets no dashboard; remove expose and dashboard")
	}
}

func (p *Plan) checkSchedule(problems *problem.List) {
	const anew = "; to change that, remove backup and run `pulumi up`, which keeps the files, and then add it again"
	now, was := p.Spec.Backup, p.Origin.Spec.Backup
	if now.Log != was.Log {
		problems.Add(p.at.Field("backup.log"), "the schedule was taken over with it set to %t"+anew, was.Log)
	}
	if now.Bucket != was.Bucket {
		problems.Add(p.at.Field("backup.bucket"), "the schedule was taken over with the bucket %q"+anew, was.Bucket)
	}
	const kept = "does not reach the jobs of the backup schedule that was taken over, which keeps its own" + anew
	if p.Spec.ImageRegistry != p.Origin.Spec.ImageRegistry {
		problems.Warn(p.at.Field("imageRegistry"), kept)
	}
	if !slices.Equal(p.Spec.ImagePullSecrets, p.Origin.Spec.ImagePullSecrets) {
		problems.Warn(p.at.Field("imagePullSecrets"), kept)
	}
	const ownStore = "needs a store that Shoal has set up, and this schedule was taken over with its own" + anew
	if len(plain.Deref(now.Snapshots)) > 0 {
		problems.Add(p.at.Field("backup.snapshots"), ownStore)
	}
	if now.BeforeUpgrade {
		problems.Add(p.at.Field("backup.beforeUpgrade"), ownStore)
	}
	if now.Prune != nil && *now.Prune {
		problems.Add(p.at.Field("backup.prune"), "Shoal prunes only the folders of its own schedules, and this one was taken over"+anew)
	}
}
