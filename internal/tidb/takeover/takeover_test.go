package takeover_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/kube/tidbapi"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/site/adoption"
	"github.com/shoal-iac/shoal/internal/testutil/apiserver"
	"github.com/shoal-iac/shoal/internal/tidb/takeover"
	"github.com/shoal-iac/shoal/internal/tidb/tidbobject"
	"github.com/shoal-iac/shoal/internal/tidb/tidbstate"
)

const (
	foundCluster = `
metadata: {labels: {app.kubernetes.io/instance: release}, annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}}
spec:
  version: v8.5.2
  timezone: Asia/Tokyo
  pd: {replicas: 3, requests: {storage: 10Gi}, config: ""}
  tikv:
    version: v8.5.2
    replicas: 3
    storageClassName: old
    requests: {storage: 100Gi, cpu: "1"}
    nodeSelector: {dedicated: tikv}
    tolerations: [{operator: Exists, key: dedicated}]
    storageVolumes: [{name: raft, storageSize: 1Gi, mountPath: /raft}]
    config: "[gc]\nratio-threshold = 2.0\n[log.file]\nmax-days = 30\n[security.encryption.master-key]\nsecret-key = 'hidden'\n"
  tidb: {replicas: 2, service: {type: LoadBalancer, port: 3306, annotations: {theirs: kept}}, tlsClient: {enabled: true}}
  tiflash:
    replicas: 1
    storageClaims: [{resources: {requests: {storage: 50Gi}}}]
    config: {proxy: "[log]\n  level = \"warn\"\n"}`
	foundMonitor = `
spec:
  clusters: [{name: basic}]
  persistent: true
  storage: 5Gi
  prometheus: {baseImage: prom/prometheus, version: v2.27.1, retentionTime: 10d}
  grafana: {baseImage: grafana/grafana, version: 7.5.11, password: hidden}`
	foundSchedule = `
spec:
  schedule: "0 3 * * *"
  maxReservedTime: 168h
  backupTemplate: {toolImage: "mirror:5000/br:v8.5.2", br: {cluster: basic}, s3: {bucket: old, prefix: full}}
  logBackupTemplate: {br: {cluster: basic}, s3: {bucket: old, prefix: log}}`
)

// world is a cluster with the TidbCluster shared/basic, and a stack that adopts it.
type world struct {
	*apiserver.Server
	t          *testing.T
	cluster    apiserver.Object
	state      step.State
	placements map[tidbspec.Role]tidbspec.Placement
}

func newWorld(t *testing.T, layers ...string) *world {
	server := apiserver.Use(t)
	server.DefineLoosely("TidbCluster", "TidbMonitor", "BackupSchedule", "Backup")
	cluster := server.Create(apiserver.TiDB, "TidbCluster", "shared/basic", append([]string{foundCluster}, layers...)...)
	return &world{Server: server, t: t, cluster: cluster}
}

func (w *world) decideOn(server *apiserver.Server, file string) (*takeover.Plan, tidbobject.Database) {
	w.t.Helper()
	text, err := yaml.YAMLToJSON([]byte("adopt: {namespace: shared, name: basic}\n" + file))
	require.NoError(w.t, err)
	spec, err := plain.Decode[tidbspec.Cluster](string(text))
	require.NoError(w.t, err)
	spec = spec.Defaulted()
	plan, err := takeover.Decide(w.t.Context(), w.state, takeover.Request{
		Component: "db", Stack: "shop/dev", Stated: &adoption.Stated{Cluster: spec}, Spec: spec.Portable(), Placements: w.placements,
		Connect: func() (*kubeapi.Client, error) { return server.Client, nil },
	})
	require.NoError(w.t, err)
	return plan, tidbobject.Database{Name: "basic", Cluster: plan.Spec.Portable(), Placements: plan.Placements, Origin: plan.Origin}
}

// refusal is why an update with the file would fail, or nil.
func (w *world) refusal(file string) error {
	plan, doc := w.decideOn(w.ReadOnly(), file)
	if err := plan.Refusals.Err(); err != nil {
		return err
	}
	problems := &problem.List{}
	plan.Check(doc, problems)
	return problems.Err()
}

// up plays an update that succeeds, and gives the database and the TidbCluster's spec that it sends.
func (w *world) up(file string) (tidbobject.Database, map[string]any) {
	w.t.Helper()
	require.NoError(w.t, w.refusal(file))
	plan, doc := w.decideOn(w.ReadOnly(), file)
	object, err := doc.TidbCluster()
	require.NoError(w.t, err)
	w.state = step.State{
		step.Type:             {"db/found": {"input": plain.JSON(plan.Found)}, "db/said": {"input": plain.JSON(plan.Said)}},
		tidbstate.ClusterType: {"db/cluster": object},
	}
	if doc.Monitoring != nil {
		w.state[tidbstate.MonitorType] = map[string]map[string]any{"db/monitor": {}}
	}
	if doc.Backup != nil {
		w.state[tidbstate.ScheduleType] = map[string]map[string]any{"db/backups": {}}
	}
	return doc, object["spec"].(map[string]any)
}

// changes has each leaf that differs, as JSON by its path. Every stamp is "new".
func changes(old, now map[string]any) map[string]string {
	found := map[string]string{}
	for _, key := range plain.Keys(old, now) {
		was, wasMap := old[key].(map[string]any)
		is, isMap := now[key].(map[string]any)
		switch {
		case isMap && (wasMap || old[key] == nil):
			for path, value := range changes(was, is) {
				found[key+"."+path] = value
			}
		case plain.JSON(old[key]) == plain.JSON(now[key]):
		case key == tidbobject.TemplateAnnotation:
			found[key] = "new"
		default:
			found[key] = plain.JSON(now[key])
		}
	}
	return found
}

func specOf(t *testing.T, manifest string) map[string]any {
	var object map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(manifest), &object))
	return object["spec"].(map[string]any)
}

func TestAdoptionSendsWhatItFound(t *testing.T) {
	w := newWorld(t)
	for _, file := range []string{"", "version: v8.5.2\ntikv: {replicas: 3, config: {security: {encryption: {master-key: {secret-key: hidden}}}}}\ntls: {clients: true}"} {
		w.state = nil
		doc, spec := w.up(file)
		assert.Empty(t, changes(specOf(t, foundCluster), spec), file)
		assert.Empty(t, doc.NewCertificates())
		assert.Equal(t, "release", doc.Budgets()[0].Spec.Selector.MatchLabels["app.kubernetes.io/instance"])
		assert.Nil(t, plain.At(doc.Origin.Cluster, "metadata", "annotations"))
		assert.Equal(t, [][]string{{"spec", "tikv", "config"}}, adoption.SecretFields(doc.Origin.Cluster))
		service, port := doc.FoundService()
		assert.Equal(t, []any{"tidb", 3306}, []any{service, port})
	}
}

func TestAnEditChangesOnlyItsOwnFields(t *testing.T) {
	const stamp = ".annotations.shoal/template"
	everyStamp := map[string]string{"pd" + stamp: "new", "tikv" + stamp: "new", "tidb" + stamp: "new", "tiflash" + stamp: "new"}
	for file, want := range map[string]map[string]string{
		"tikv: {replicas: 5, storage: {size: 200Gi}}": {"tikv.replicas": "5", "tikv.requests.storage": `"200Gi"`},
		"tiflash: {storage: {size: 60Gi}}":            {"tiflash.storageClaims": `[{"resources":{"requests":{"storage":"60Gi"}}}]`},
		"tikv: {storageVolumes: [{name: raft, size: 2Gi, mountPath: /raft}]}": {
			"tikv.storageVolumes": `[{"mountPath":"/raft","name":"raft","storageSize":"2Gi"}]`,
		},
		"allowedCidrs: [10.0.0.0/8]\nloadBalancerAnnotations: {ours: added}": {
			"tidb.service.loadBalancerSourceRanges": `["10.0.0.0/8"]`, "tidb.service.annotations.ours": `"added"`,
		},
		"tidb: {resources: {memory: 8Gi}}": {"tidb.requests.memory": `"8Gi"`, "tidb.limits.memory": `"8Gi"`, "tidb" + stamp: "new"},
		"version: v8.5.3":                  plain.Union(everyStamp, map[string]string{"version": `"v8.5.3"`, "tikv.version": "null"}),
		// Shoal would write these two values anyway.
		"patch: {spec: {timezone: UTC}}":                  plain.Union(everyStamp, map[string]string{"timezone": `"UTC"`}),
		"tidb: {config: {log: {file: {max-backups: 3}}}}": {"tidb.config": plain.JSON("[log]\n  [log.file]\n    max-backups = 3\n"), "tidb" + stamp: "new"},
		"tiflash: {config: {logger: {count: 5}}}":         {"tiflash.config.config": plain.JSON("[logger]\n  count = 5\n"), "tiflash" + stamp: "new"},
		"tikv: {pool: new}": {
			"tikv.nodeSelector.dedicated": "null", "tikv.nodeSelector.pool": `"new"`, "tikv" + stamp: "new",
			"tikv.tolerations": `[{"key":"dedicated","operator":"Exists"},{"effect":"NoSchedule","key":"pool","operator":"Equal"}]`,
		},
	} {
		t.Run(file, func(t *testing.T) {
			w := newWorld(t)
			_, before := w.up("")
			w.placements = map[tidbspec.Role]tidbspec.Placement{
				tidbspec.TiKV: {NodeSelector: map[string]string{"pool": "new"}, Taints: []nodespec.Taint{{Key: "pool", Effect: "NoSchedule"}}},
			}
			_, after := w.up(file)
			assert.Equal(t, want, changes(before, after))
		})
	}
}

func TestAConfigIsEditedKeyByKey(t *testing.T) {
	w := newWorld(t)
	w.up("tikv: {config: {log: {file: {max-days: 30}}}}")
	_, spec := w.up("tikv: {config: {server: {grpc-concurrency: 8}}}")
	assert.Equal(t, map[string]any{
		"gc": map[string]any{"ratio-threshold": 2.0}, "server": map[string]any{"grpc-concurrency": int64(8)},
		"security": map[string]any{"encryption": map[string]any{"master-key": map[string]any{"secret-key": "hidden"}}},
	}, tidbobject.ReadConfig(plain.At(spec, "tikv", "config")))
}

func TestComponentsComeAndGo(t *testing.T) {
	w := newWorld(t)
	w.up("tikv: {replicas: 3}")
	w.up("tikv: {replicas: 4}\ntiflash: {replicas: 0}")
	_, spec := w.up("ticdc: {}")
	assert.Nil(t, spec["tiflash"])
	assert.Equal(t, "4", plain.JSON(plain.At(spec, "tikv", "replicas")), "a dropped count keeps its last value")
	assert.Equal(t, "2Gi", plain.At(spec, "ticdc", "limits", "memory"), "a new component has Shoal's defaults")
}

func TestWhatCannotBeAdoptedIsRefused(t *testing.T) {
	for layer, want := range map[string]string{
		"metadata: {annotations: {shoal/owner: shop/other}}":       "belongs to the stack shop/other",
		`metadata: {annotations: {pulumi.com/patchForce: "true"}}`: "another Pulumi stack manages it",
		"spec: {paused: true}":                                     "spec.paused",
	} {
		t.Run(want, func(t *testing.T) { assert.ErrorContains(t, newWorld(t, layer).refusal(""), want) })
	}
	w := newWorld(t)
	assert.ErrorContains(t, w.refusal("version: v8.5.3"), `write "v8.5.2"`)
	plan, _ := w.decideOn(w.Failing(http.StatusForbidden, "/tidbclusters"), "")
	assert.ErrorContains(t, plan.Refusals.Err(), "could not read the TidbCluster shared/basic")
	assert.Nil(t, plan.Origin)
	w.Create(apiserver.TiDB, "TidbCluster", "other/basic", foundCluster)
	w.cluster.Remove()
	assert.ErrorContains(t, w.refusal(""), "there is no TidbCluster shared/basic; name one that exists: {namespace: other, name: basic}")
}

func TestTheObjectIsReadUntilTheStackHasIt(t *testing.T) {
	w := newWorld(t)
	w.up("")
	delete(w.state, tidbstate.ClusterType) // The update was killed after its write.
	w.cluster.Patch("{metadata: {annotations: {shoal/owner: shop/dev, pulumi.com/patchForce: 'true'}}, spec: {tidb: {replicas: 7}}}")
	doc, _ := w.up("")
	assert.Equal(t, 7, *doc.TiDB.Replicas)

	plan, _ := w.decideOn(w.Failing(http.StatusForbidden, ""), "")
	assert.NoError(t, plan.Refusals.Err(), "a later update needs no cluster to decide")
	filled, err := takeover.Fill(w.state, "db", adoption.Stated{Cluster: tidbspec.Cluster{Adopt: doc.Adopt}.Defaulted()})
	require.NoError(t, err)
	assert.Equal(t, plan.Spec, filled)
}

func TestEditsThatCannotLandAreRefused(t *testing.T) {
	w := newWorld(t, "spec: {tlsCluster: {enabled: true}, tidb: {service: {type: ClusterIP}}}")
	w.Create(apiserver.TiDB, "TidbMonitor", "shared/watch", foundMonitor)
	w.Create(apiserver.TiDB, "BackupSchedule", "shared/nightly", foundSchedule)
	w.up("monitoring: {}\nbackup: {}")
	for file, want := range map[string]string{
		"allowedCidrs: [10.0.0.0/8]":                   "allowedCidrs: has no effect",
		"loadBalancerAnnotations: {a: b}":              "loadBalancerAnnotations: has no effect",
		"tiproxy: {}":                                  "tiproxy: would serve nobody",
		"ticdc: {}":                                    "tls.issuer: is missing, and this edit needs the certificate basic-ticdc-cluster-secret",
		"tls: {issuer: {name: theirs}}":                "tls.issuer: has no effect",
		"tls: {extraNames: [db.example.com]}":          "tls.extraNames: has no effect",
		"tikv: {storage: {class: new}}":                `keep "old"`,
		"monitoring: {grafanaVersion: 7.0.0}":          "7.5.11 has used the monitor's volume",
		"monitoring: {alerts: {}}":                     "monitoring.alerts: needs Shoal's own start command",
		"monitoring: {remoteWriteAuth: {a: {url: b}}}": "monitoring.remoteWriteAuth: needs Shoal's own start command",
		"monitoring: {expose: true}":                   "keeps its own Services",
		"backup: {bucket: new}":                        `taken over with the bucket "old"`,
		"backup: {prune: true}":                        "backup.prune",
	} {
		assert.ErrorContains(t, w.refusal(file), want, file)
	}
	doc, _ := w.up("ticdc: {}\ntls: {issuer: {name: theirs}}")
	assert.Len(t, doc.NewCertificates(), 1)
}

func TestDroppingTheRangesWouldAdmitEveryone(t *testing.T) {
	w := newWorld(t, "spec: {tidb: {service: {loadBalancerSourceRanges: [10.0.0.0/8]}}}")
	w.up("allowedCidrs: [10.0.0.0/8]")
	assert.ErrorContains(t, w.refusal(""), "would admit everyone")
}

func TestCompanionsAreHandedOverInPlace(t *testing.T) {
	w := newWorld(t)
	w.Create(apiserver.TiDB, "TidbMonitor", "shared/another", foundMonitor, "spec: {clusters: [{name: neighbour}]}")
	w.Create(apiserver.TiDB, "TidbMonitor", "shared/watch", foundMonitor)
	w.Create(apiserver.TiDB, "BackupSchedule", "shared/nightly", foundSchedule)
	doc, before := w.up("")
	assert.Nil(t, doc.Monitoring)
	assert.Nil(t, doc.Backup)

	assert.ErrorContains(t, w.refusal("backup: {retentionDays: 3}"), "backup.retentionDays: the running database has 7")
	doc, after := w.up("monitoring: {}\nbackup: {}")
	assert.Empty(t, changes(before, after))
	assert.Equal(t, "watch", plain.At(doc.FoundMonitor(), "metadata", "name"))
	assert.Empty(t, changes(specOf(t, foundMonitor), doc.FoundMonitor()["spec"].(map[string]any)))
	assert.Empty(t, changes(specOf(t, foundSchedule), doc.FoundSchedule()["spec"].(map[string]any)))
	assert.Equal(t, "s3://old/full", doc.Origin.BackupAddress())

	doc, _ = w.up("version: v8.5.3\nmonitoring: {retentionDays: 20}\nbackup: {retentionDays: 10}")
	assert.Equal(t, map[string]string{"prometheus.retentionTime": `"20d"`, "initializer.version": `"v8.5.3"`, "annotations.shoal/template": "new"},
		changes(specOf(t, foundMonitor), doc.FoundMonitor()["spec"].(map[string]any)))
	assert.Equal(t, map[string]string{"maxReservedTime": `"240h"`, "backupTemplate.toolImage": `"mirror:5000/br:v8.5.3"`},
		changes(specOf(t, foundSchedule), doc.FoundSchedule()["spec"].(map[string]any)))
}

func TestNewBackupsStartNoSecondLogBackup(t *testing.T) {
	w := newWorld(t)
	w.up("")
	log := w.Create(apiserver.TiDB, "Backup", "elsewhere/log", "{spec: {backupMode: log, br: {cluster: basic, clusterNamespace: shared}}, status: {phase: Running}}")
	assert.ErrorContains(t, w.refusal("backup: {log: true}"), "the log backup elsewhere/log is running")
	log.Remove()
	doc, spec := w.up("backup: {log: true}")
	assert.Equal(t, "basic-backup-stores", plain.At(spec, "tikv", "serviceAccount"))
	assert.Regexp(t, "^basic-pitr-", doc.Schedule("region", "bucket", "prefix").Name)
}

func TestPodsGetNoSecondBudget(t *testing.T) {
	w := newWorld(t)
	w.Create("apps/v1", "StatefulSet", "shared/basic-tikv",
		`spec: {selector: {matchLabels: {app: store}}, template: {metadata: {labels: {app: store}}, spec: {containers: [{name: main, image: "main:1"}]}}}`)
	w.Budget("shared/theirs", "store", 1, 1)
	w.Budget("shared/unrelated", "web", 1, 1)
	doc, _ := w.up("")
	var names []string
	for _, budget := range doc.Budgets() {
		names = append(names, budget.Name)
	}
	assert.Equal(t, []string{"basic-pd", "basic-tidb", "basic-tiflash"}, names)
}

func TestAScheduleIsNotTakenOverWhileSomethingWouldEraseItsFiles(t *testing.T) {
	w := newWorld(t)
	w.Create(apiserver.TiDB, "BackupSchedule", "shared/nightly", foundSchedule)
	backup := w.Create(apiserver.TiDB, "Backup", "shared/old",
		"{metadata: {ownerReferences: [{apiVersion: pingcap.com/v1alpha1, kind: BackupSchedule, name: nightly, uid: one}]}, spec: {cleanPolicy: Delete}}")
	assert.ErrorContains(t, w.refusal("backup: {}"), "the Backup shared/old would delete its files")
	backup.Patch("spec: {cleanPolicy: Retain}")
	require.NoError(t, w.refusal("backup: {}"))

	w.Create("batch/v1", "CronJob", "shared/"+tidbapi.PruningJob,
		"spec: {schedule: '@daily', jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: prune, image: rclone}]}}}}}")
	assert.ErrorContains(t, w.refusal("backup: {}"), "kubectl delete cronjob -n shared")
	assert.NoError(t, w.refusal(""))
}

func TestAScheduleThatWasHandedOverWarnsOfImageEdits(t *testing.T) {
	w := newWorld(t)
	w.Create(apiserver.TiDB, "BackupSchedule", "shared/nightly", foundSchedule)
	w.up("backup: {}")
	warnings := func(file string) string {
		plan, doc := w.decideOn(w.ReadOnly(), "backup: {}\n"+file)
		problems := &problem.List{}
		plan.Check(doc, problems)
		return plain.JSON(problems.Warnings)
	}
	assert.NotContains(t, warnings(""), "does not reach")
	assert.Regexp(t, "imageRegistry.*does not reach", warnings("imageRegistry: new.example.com"))
	assert.Regexp(t, "imagePullSecrets.*does not reach", warnings("imagePullSecrets: [new]"))
}
