package stackfile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/stackfile"
	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

// rule is an edit, the path of the problem that it causes, and part of the remedy.
type rule struct{ edit, at, remedy string }

func check(t *testing.T, under string, warning bool, rules []rule) {
	checkOn(t, stacktest.EKS, under, warning, rules)
}

func checkOn(t *testing.T, base stacktest.File, under string, warning bool, rules []rule) {
	for _, r := range rules {
		t.Run(r.edit[:min(len(r.edit), 80)], func(t *testing.T) {
			_, problems := stackfile.Load(base.Edit(under, r.edit).Config(t))
			found, at := problems.Errors, problem.Path(stacktest.Resolve(under, r.at))
			if warning {
				require.NoError(t, problems.Err())
				found = problems.Warnings
			}
			matches := func(p problem.Problem) bool { return p.Path == at && strings.Contains(p.Message, r.remedy) }
			require.True(t, slices.ContainsFunc(found, matches), "no %q at %s among %q", r.remedy, at, found)
			assert.NotContains(t, fmt.Sprint(found), "%!")
		})
	}
}

func many(count int, format string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}

func TestDecoding(t *testing.T) {
	check(t, stacktest.Site, false, []rule{
		{"kubernetesVersion=1.30", "kubernetesVersion", `quote it, as in "1.30"`},
		{"kubernetesVersion=[a]", "kubernetesVersion", "is a list; write text"},
		{"eks.accountId=123456789012", "eks.accountId", "quote it"},
		{"nodepools={}", "nodepools", `did you mean "nodePools"?`},
		{"colour=red", "colour", "use one of kubernetesVersion, eks"},
		{"/site={}", "/site", `did you mean "sites"?`},
		{"/protect=sure", "/protect", "write true or false"},
		{"/tags={ratio: 1.5}", "/tags.ratio", "quote it"},
		{"eks.zones=us-west-2a", "eks.zones", "write a list"},
		{"eks.api=open", "eks.api", "write a map"},
		{"nodePools.apps.size=2.5", "nodePools.apps.size", "whole number"},
		{"nodePools.apps.size=99999999999", "nodePools.apps.size", "ordinary size"},
		{"nodePools.apps.size=null", "nodePools.apps.size", "is empty"},
		{"eks.region={secure: abc}", "/sites", "holds a secret"},
	})
}

func TestFileRules(t *testing.T) {
	check(t, "", false, []rule{
		{"sites=-; protect=true", "sites", "is missing or empty"},
		{"sites={}", "sites", "pulumi destroy --run-program"},
		{"sites=null", "sites", "list at least one site"},
		{"sites.East={}", "sites.East", "lower-case"},
		{"sites.east={}", "sites.east", "exactly one of eks, gke, vsphere and sno"},
		{"allow=[{path: west, action: delete}]", "allow[0].path", "write it like"},
		{"allow=[{path: sites.west, action: destroy}]", "allow[0].action", `use "delete" or "replace"`},
		{"sources.charts=charts.example.com", "sources.charts", "https://"},
		{"sources.charts=https://me:secret@example.com", "sources.charts", "holds credentials"},
		{"sources.tidbCrds=https://example.com/crd.yaml", "sources.tidbCrds", "put {version} in it"},
		{"tags={'aws:x': a}", `tags["aws:x"]`, "is reserved"},
		{"tags={a: 'b,c'}", "tags.a", "AWS refuses"},
		{"tags={a: " + strings.Repeat("x", 257) + "}", "tags.a", "at most 256"},
		{"tags={" + many(41, "k%d: v") + "}", "tags", "keep to 40"},
	})
}

func TestSiteRules(t *testing.T) {
	check(t, stacktest.Site, false, []rule{
		{"kubernetesVersion=-", "kubernetesVersion", "is missing"},
		{"kubernetesVersion=1.35.2", "kubernetesVersion", `like "1.35"`},
		{`kubernetesVersion="1.31"`, "kubernetesVersion", `use "1.32" or later`},
		{"drainTimeout=0s", "drainTimeout", `like "15m"`},
		{"tidbOperator.version=v2.0.0", "tidbOperator.version", "a 1.6 release"},
		{"tidbOperator.imageRegistry=https://example.com", "tidbOperator.imageRegistry", "a registry"},
		{"tidbOperator.certManagerVersion=latest", "tidbOperator.certManagerVersion", "write it like"},
		{"nodePools.My_Pool={instanceType: m7g.large, size: 1}", "nodePools.My_Pool", "lower-case"},
		{"tidbClusters=-; nodePools={a: {instanceType: m7g.large, size: 1, spot: true}}", "nodePools", "untainted, on-demand"},
		{"tidbClusters={" + many(4, "db%d: {version: v8.5.7}") + "}", "", "needs 34 node groups"},
		{"eks.nodeGroupQuota=5", "", "shared pools with `pool`, or have AWS raise the quota and set eks.nodeGroupQuota"},
		{"tidbClusters.Orders={version: v8.5.7}", "tidbClusters.Orders", "lower-case"},
		{"tidbClusters.admin={version: v8.5.7}", "tidbClusters.admin", "choose another name"},
		{"tidbClusters." + strings.Repeat("x", 45) + "={version: v8.5.7}", "tidbClusters." + strings.Repeat("x", 45), "at most 44"},
		{"tidbClusters." + strings.Repeat("x", 38) + ".monitoring.dashboard=true", "tidbClusters." + strings.Repeat("x", 38), "at most 37, or no dashboard"},
	})
}

func TestEKSRules(t *testing.T) {
	existing, role := "vpc="+stacktest.ExistingVpc+"; ", stacktest.Role
	check(t, stacktest.Site+".eks", false, []rule{
		{"region=Oregon", "region", `like "us-west-2"`},
		{`accountId="123"`, "accountId", "twelve digits"},
		{"assumeRole=deployer", "assumeRole", "a role's ARN"},
		{`accountId="999999999999"; assumeRole=` + role, "assumeRole", "correct one of them"},
		{"zones=[us-west-2a]", "zones", "at least two"},
		{"zones=[us-west-2a, us-west-2a]", "zones", "listed twice"},
		{"zones=[us-west-2a, us-east-1b]", "zones", "not a zone of us-west-2"},
		{"zones=[us-west-2a, us-west-2h]", "zones", "use an existing VPC"},
		{"vpc.cidr=10.0.0.1/16", "vpc.cidr", `write "10.0.0.0/16"`},
		{"vpc.cidr=fd00::/16", "vpc.cidr", "IPv4"},
		{"vpc.cidr=10.0.0.0/24", "vpc.cidr", "use /16 to /22"},
		{"vpc.nat=none", "vpc.nat", `"perZone" or "single"`},
		{"vpc.subnets={us-west-2a: subnet-0000000a}", "vpc.subnets", "set id too"},
		{existing + "vpc.id=main", "vpc.id", "a VPC's ID"},
		{existing + "vpc.cidr=10.0.0.0/16", "vpc.cidr", "has no effect"},
		{existing + "vpc.nat=single", "vpc.nat", "has no effect"},
		{existing + "vpc.subnets.us-west-2c=-", "vpc.subnets.us-west-2c", "is missing"},
		{existing + "vpc.subnets.us-west-2c=subnet-0000000a", "vpc.subnets", "listed twice"},
		{existing + "vpc.subnets.us-west-2d=subnet-0000000d", "vpc.subnets.us-west-2d", "add it there"},
		{"api={}", "api", "publicCidrs or privateCidrs"},
		{"api.publicCidrs=[10.0.0.0/8]", "api.publicCidrs[0]", "move it to privateCidrs"},
		{"api.publicCidrs=[" + many(41, "203.0.113.%d/32") + "]", "api.publicCidrs", "merge some"},
		{"api.privateCidrs=[10.0.0.1]", "api.privateCidrs[0]", "IPv4 range"},
		{"access.a={role: admin}", "access.a.principal", "is missing"},
		{"access.a={principal: " + role + ", role: root}", "access.a.role", `"admin" or "edit" or "view"`},
		{"access.a.principal=" + role + "; access.b.principal=" + role, "access.b.principal", "remove either"},
		{"access.a.principal=arn:aws:iam::123456789012:role/aws-service-role/x", "access.a.principal", "ordinary role"},
		{"iam.nodeRole=" + role + "; access.a.principal=" + role, "access.a.principal", "EKS makes itself"},
		{"assumeRole=" + role + "; access.a={principal: " + role + ", role: view}", "access.a.role", "lock out"},
		{"encryptionKey=alias/x", "encryptionKey", "KMS key's ARN"},
		{"encryptionKey=arn:aws:kms:us-east-1:123456789012:key/a", "encryptionKey", "the site's region"},
		{"logs.types=[everything]", "logs.types", `"audit"`},
		{"logs.retentionDays=10", "logs.retentionDays", "use one of"},
		{"iam.clusterRole=x", "iam.clusterRole", "a role's ARN"},
		{"iam.nodeRole=x", "iam.nodeRole", "a role's ARN"},
		{"iam.permissionsBoundary=" + role, "iam.permissionsBoundary", "a policy's ARN"},
		{"addons.coreDns=latest", "addons.coreDns", "eksbuild"},
		{"addons.clusterAutoscaler=v9", "addons.clusterAutoscaler", "a chart version"},
		{"addons.kubeProxy=v1.36.0-eksbuild.1", "addons.kubeProxy", "use a v1.35 release"},
		{"nodeGroupQuota=1", "nodeGroupQuota", "use 2 to"},
	})
}

func TestPoolRules(t *testing.T) {
	longKey := "example.com/" + strings.Repeat("k", 60)
	check(t, stacktest.Pool, false, []rule{
		{"autoscale={min: 1, max: 2}", "", "keep one"},
		{"size=-", "size", "set size, or autoscale"},
		{"size=-1", "size", "0 or more"},
		{"size=451", "", "split the pool"},
		{"size=-; autoscale={min: -1, max: 2}", "autoscale.min", "0 or more"},
		{"size=-; autoscale={min: 3, max: 2}", "autoscale.max", "at least 3"},
		{"size=-; zonal=true; autoscale={min: 0, max: 2}", "autoscale.max", "fewer zones"},
		{"instanceType=-", "instanceType", "is missing"},
		{"instanceType=big", "instanceType", `like "m7g.xlarge"`},
		{"fallbackTypes=[m7g.xlarge]", "fallbackTypes", "listed twice"},
		{"fallbackTypes=[m7i.xlarge]", "fallbackTypes[0]", "one architecture"},
		{"zones=[us-west-2d]", "zones", "use some of"},
		{"disk.size=50", "disk.size", `from "20Gi"`},
		{"disk.size=50.5Gi", "disk.size", "whole gibibytes"},
		{"role=x", "role", "a role's ARN"},
		{`kubernetesVersion="1.36"`, "kubernetesVersion", "never ahead"},
		{`kubernetesVersion="1.31"`, "kubernetesVersion", "three minors"},
		{"imageVersion=latest", "imageVersion", "write it like"},
		{"imageVersion=1.34.0-20261201", "imageVersion", "not an image of Kubernetes 1.35"},
		{"labels={shoal/pool: x}", `labels["shoal/pool"]`, "Shoal's own"},
		{"labels={node-role.kubernetes.io/x: z}", `labels["node-role.kubernetes.io/x"]`, "a prefix of your own"},
		{"labels={'a b': c}", `labels["a b"]`, "not a Kubernetes key"},
		{"labels={a: 'b c'}", "labels.a", "not a Kubernetes value"},
		{"labels={a: ''}", "labels.a", "give it one"},
		{"labels={" + longKey + ": a}", `labels["` + longKey + `"]`, "shorten it"},
		{"taints=[{key: a, effect: NO_SCHEDULE}]", "taints[0].effect", `"NoSchedule"`},
		{"taints=[{key: a, effect: NoSchedule}, {key: a, value: b, effect: NoSchedule}]", "taints[1]", "remove one"},
		{"taints=[{key: " + longKey + ", effect: NoSchedule}]", "taints[0]", "shorten it"},
		{"taints=[" + many(51, "{key: k%d, effect: NoSchedule}") + "]", "taints", "remove some"},
		{"/tags={" + many(30, "a%d: v") + "}; tags={" + many(11, "b%d: v") + "}", "tags", "come to 41"},
		{"tuning=fast", "tuning", `"tidb" or "none"`},
		{"kubelet.cpuManagerPolicy=default", "kubelet.cpuManagerPolicy", `never register; use "none" or "static"`},
		{"kubelet.podPidsLimit=10", "kubelet.podPidsLimit", "use 1024 to"},
		{"kubelet.maxPods=0", "kubelet.maxPods", "use 8 to"},
		{"kubelet.allowedUnsafeSysctls=[vm.swappiness]", "kubelet.allowedUnsafeSysctls[0]", "kept per pod"},
		{"sysctls={somaxconn: 1}", "sysctls.somaxconn", "is not a sysctl"},
		{`sysctls={net.core.somaxconn: "1\n2"}`, `sysctls["net.core.somaxconn"]`, "one line"},
	})
}

func TestDatabaseRules(t *testing.T) {
	check(t, stacktest.Database, false, []rule{
		{"version=8.5.7", "version", `like "v8.5.7"`},
		{"version=v5.4.0", "version", `"v6.5.0" or later`},
		{"imageRegistry=https://example.com", "imageRegistry", "a registry"},
		{"allowedCidrs=[all]", "allowedCidrs[0]", "IPv4 range"},
		{"readyTimeout=soon", "readyTimeout", `like "15m"`},
		{"tidb.replicas=0", "tidb.replicas", "use 1 to"},
		{"tikv.replicas=2", "tikv.replicas", "use at least 3"},
		{"pd.config.replication.max-replicas=5", "tikv.replicas", "use at least 5"},
		{"pd.config.replication.max-replicas='3'", "pd.config.replication.max-replicas", "without quotes"},
		{"tiproxy.version=latest", "tiproxy.version", "a TiProxy release"},
		{"dns={name: orders, zoneId: Z00000001}", "dns.name", "not a host name"},
		{"dns={name: a.example.com, zoneId: Z00000001}; ~tidbClusters.copy={version: v8.5.7, dns: {name: a.example.com, zoneId: Z00000001}}", "dns.name", "give each database its own"},
		{"dns={name: a.example.com}", "dns.zoneId", "is missing"},
		{"tls.clients=true; tiproxy={}", "tiproxy", "set tls.internal too"},
		{"patch.spec.tikv.tolerations=[]", "patch.spec.tikv.tolerations", "nodes or pool"},
		{"patch.spec.statefulSetUpdateStrategy=OnDelete", "patch.spec.statefulSetUpdateStrategy", "keep edits from landing"},
		{"tls.extraNames=[a.example.com]", "tls.extraNames", "set clients: true"},
		{"tls={clients: true, extraNames: ['a b']}", "tls.extraNames[0]", "host name or address"},
		{"monitoring.retentionDays=-1", "monitoring.retentionDays", "use 1 to"},
		{"monitoring.alertmanager=http://a", "monitoring.alertmanager", "host and port"},
		{"monitoring.remoteWrite=[a]", "monitoring.remoteWrite[0]", "https://"},
		{"monitoring.replicas=2", "monitoring.replicas", "not a known key"},
		{"backup.schedule=nightly", "backup.schedule", `like "0 2 * * *"`},
		{"backup.schedule=TZ=UTC", "backup.schedule", "in UTC"},
		{"backup.schedule='@monthly'", "backup.retentionDays", "more often"},
		{"backup.retentionDays=-1", "backup.retentionDays", "use 1 to"},
		{"backup.bucket=s3://ours", "backup.bucket", "a bucket's name"},
		{"restore={}", "restore.snapshot", "is missing"},
		{"restore={snapshot: 's3://old/a', log: 's3://old/b'}", "restore", "set both, or neither"},
		{"restore.time=2026-12-01T08:30:00Z", "restore.time", "in quotes"},
	})
}

func TestPlacementRules(t *testing.T) {
	check(t, stacktest.Database, false, []rule{
		{"pd.nodes={}", "pd", "both nodes and pool"},
		{"pd={nodes: {spot: true}}", "pd.nodes.spot", "remove it"},
		{"pd={nodes: {kubelet: {maxPods: 1}}}", "pd.nodes.kubelet.maxPods", "use 8 to"},
		{"pd.pool=dta", "pd.pool", "use one of: apps, data, system"},
		{"~nodePools.data.spot=true", "tikv.pool", "on-demand pool"},
		{"pd.pool=apps", "pd.pool", "set zonal: true"},
		{"tikv.replicas=4", "tikv.replicas", "enlarge the pool"},
		{"~nodePools.data.size=2; pd.replicas=1", "pd.pool", "list fewer zones"},
		{"tikv.resources.cpu=1m", "tikv.resources.cpu", `from "100m" up`},
		{"tikv.resources.memory=32", "tikv.resources.memory", `like "32Gi"`},
		{"tikv.resources.memory=plenty", "tikv.resources.memory", `like "32Gi"`},
		{"tikv.resources.cpu=16", "tikv.resources", "use larger nodes"},
		{"tikv={resources: {memory: 64Gi}}", "tikv.resources", "use larger nodes"},
		{"tikv.resources.cpu=10; tidb.resources.cpu=8", "tidb.resources", "beside the others"},
		{"tidb.storage.size=10Gi", "tidb.storage", "has no volume"},
		{"tikv.storage.size=100", "tikv.storage.size", `like "100Gi"`},
		{"tikv.storage.size=65Ti", "tikv.storage.size", `at most "64Ti"`},
		{"tikv.storage.iops=100", "tikv.storage.iops", "use 3000 to"},
		{"tikv.storage={size: 10Gi, iops: 6000}", "tikv.storage.iops", "use 5000 or less"},
		{"tikv.storage.throughput=1500", "tikv.storage.throughput", "raise iops"},
		{"tikv.storage.class=Fast", "tikv.storage.class", "a storage class's name"},
		{"tikv.storage={class: fast, iops: 4000}", "tikv.storage.class", "remove those, or class"},
		{"tikv.storage.local=true", "tikv.storage.local", "dedicated nodes"},
		{"tikv={storage: {local: true, iops: 4000}}", "tikv.storage.local", "remove those, or local"},
		{"tikv={storage: {local: true}}", "tikv.nodes.instanceType", "has no local disks"},
	})
}

func TestConfigAndPatchRules(t *testing.T) {
	check(t, stacktest.Database, false, []rule{
		{"tidb.config={log.level: warn}", `tidb.config["log.level"]`, "nest it, as log: {level: ...}"},
		{"tidb.config={log: null}", "tidb.config.log", "has no value"},
		{"tidb.config={log: {level: null}}", "tidb.config.log.level", "has no value"},
		{"tidb.config={a: [1, null]}", "tidb.config.a[1]", "has no value"},
		{"tidb.config={labels: {a.b: null}}", `tidb.config.labels["a.b"]`, "has no value"},
		{"patch.timezone=UTC", "patch.timezone", "under spec or metadata"},
		{"patch.metadata.name=x", "patch.metadata.name", `"labels" or "annotations"`},
		{"patch.spec=null", "patch.spec", "must be a map"},
		{"patch.spec.version=v6.5.0", "patch.spec.version", "set version"},
		{"patch.spec.pvReclaimPolicy=Delete", "patch.spec.pvReclaimPolicy", "could lose data"},
		{"patch.spec.tikv=null", "patch.spec.tikv", "must be a map"},
		{"patch.spec.tikv.replicas=1", "patch.spec.tikv.replicas", "set replicas"},
		{"patch.spec.tikv.annotations=x", "patch.spec.tikv.annotations", "must be a map"},
		{"patch.spec.tiflash={}", "patch.spec.tiflash", "add tiflash"},
	})
}

func TestWarnings(t *testing.T) {
	check(t, stacktest.Database, true, []rule{
		{"~eks.api.publicCidrs=[0.0.0.0/0]", "~eks.api.publicCidrs[0]", "whole internet"},
		{"~eks.api={privateCidrs: [10.0.0.0/8]}", "~eks.api", "cannot reach it"},
		{"pd.replicas=2", "pd.replicas", "odd number"},
		{"tikv={nodes: {instanceType: m7g.metal}}", "tikv.resources", "does not know the size"},
		{"tikv={nodes: {instanceType: i4g.4xlarge}, storage: {local: true}}", "tikv.storage.local", "keep backups"},
	})
}

func TestEveryErrorComesAtOnceAndNoEcho(t *testing.T) {
	edits := "/tag={}; kubernetesVersion=1.30; eks.vpc.nat=none; nodePools.data.size='3'; tidbClusters.orders.version=new"
	_, problems := stackfile.Load(stacktest.EKS.Edit(stacktest.Site, edits).Config(t))
	var paths []string
	for _, found := range problems.Errors {
		paths = append(paths, strings.TrimPrefix(string(found.Path), stacktest.Site+"."))
	}
	require.ElementsMatch(t, []string{"tag", "kubernetesVersion", "eks.vpc.nat", "nodePools.data.size", "tidbClusters.orders.version"}, paths)
}

func TestLimitsThemselvesPass(t *testing.T) {
	for _, edit := range []string{
		"eks.nodeGroupQuota=6",
		"nodePools.apps.size=0",
		"nodePools.apps.size=450",
		"tidbClusters." + strings.Repeat("x", 44) + "={version: v6.5.0}",
		"tidbClusters.orders.tikv.storage.size=1Gi",
		"tidbClusters.orders.tikv.replicas=1; tidbClusters.orders.pd.config.replication.max-replicas=1",
		"tidbClusters.orders.tikv.config={server: {labels: {example.com/rack: a}}}",
	} {
		_, problems := stackfile.Load(stacktest.EKS.Edit(stacktest.Site, edit).Config(t))
		assert.NoError(t, problems.Err(), edit)
	}
}
