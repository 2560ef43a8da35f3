package tidbspec_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/stackfile"
	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

// configured reads a database with every component from a stack file, as numbers and keys change on that way.
func configured(t *testing.T, edits string) (tidbspec.Cluster, *problem.List) {
	file, problems := stackfile.Load(stacktest.EKS.Edit(stacktest.Database, "tiflash={}; ticdc={}; tiproxy={}; "+edits).Config(t))
	return file.Sites["west"].TidbClusters["orders"], problems
}

// refusedOnce requires one error for each edit, and says whether a stack that runs the value may keep it.
func refusedOnce(t *testing.T, tolerated bool, rules []stacktest.Rule) {
	for _, rule := range rules {
		t.Run(rule.Edit, func(t *testing.T) {
			_, problems := configured(t, rule.Edit)
			require.Len(t, problems.Errors, 1)
			assert.EqualValues(t, stacktest.Resolve(stacktest.Database, rule.At), problems.Errors[0].Path)
			assert.Contains(t, problems.Errors[0].Message, rule.Remedy)
			problems.Tolerate(problems)
			assert.Equal(t, tolerated, len(problems.Errors) == 0)
		})
	}
}

func TestConfigThatTheOperatorCannotHandleIsAlwaysRefused(t *testing.T) {
	refusedOnce(t, false, []stacktest.Rule{
		{"tikv.config.a=[1, b]", "tikv.config.a", "mixes text and whole numbers, which would stop TiDB Operator for every database"},
		{"tikv.config.rocksdb.defaultcf.compression-per-level=[false, lz4]", "tikv.config.rocksdb.defaultcf.compression-per-level", "booleans and text"},
		{"pd.config.a=[0.5, 1]", "pd.config.a", "whole numbers and fractions"},
		{"pd.config.a=[0.5, 1.0]", "pd.config.a", "1.0 reaches Shoal as 1"},
		{"pd.config.a=[1, 10000000000000000000]", "pd.config.a", "whole numbers and fractions"},
		{"tidb.config.a=[[1], [2, b]]", "tidb.config.a[1]", "mixes"},
		{"tidb.config.a=[[1], 2]", "tidb.config.a", "lists and whole numbers"},
		{"tiflash.config.a=[{b: 1}, c]", "tiflash.config.a", "maps and text"},
		{"ticdc.config.a=[{b: [1, c]}]", "ticdc.config.a[0].b", "mixes"},
		{"tiproxy.config.labels={a.b: [1, c]}", `tiproxy.config.labels["a.b"]`, "mixes"},
		{"tidb.config.a=[[{b: 1}]]", "tidb.config.a[0]", "use one list of maps"},
		{"tidb.config.a=[1, null]", "tidb.config.a[1]", "has no value"},
		{`tidb.config={"": 1}`, `tidb.config[""]`, "not empty"},
		{`tidb.config.labels={'a\b': c}`, `tidb.config.labels["a\\b"]`, "no backslash"},
		{`tidb.config.a="b\0"`, "tidb.config.a", "control character"},
		{"tidb.config.log.file=/var/log/tidb.log", "tidb.config.log.file", "can crash TiDB Operator"},
		{"tiproxy.config.proxy=[]", "tiproxy.config.proxy", "write a map"},
		{"tidb.config={log.slow-query-file: a}", `tidb.config["log.slow-query-file"]`, "nest it"},
	})
}

func TestConfigThatWouldNotDoWhatItSaysIsRefusedUnlessItRuns(t *testing.T) {
	const (
		flag     = "start script sets it"
		reliedOn = "rely on it"
		clients  = "tls={internal: true, clients: true}; "
	)
	refusedOnce(t, true, []stacktest.Rule{
		{"tidb.config.host=127.0.0.1", "tidb.config.host", flag},
		{"tidb.config.store=unistore", "tidb.config.store", flag},
		{"tidb.config.path=/tmp/shop", "tidb.config.path", flag},
		{"tidb.config.log.slow-query-file=/tmp/slow.log", "tidb.config.log.slow-query-file", "container slowlog"},
		{"tidb.config.port=3306", "tidb.config.port", reliedOn},
		{"tidb.config.Status.Status_Port=80", "tidb.config.Status.Status_Port", reliedOn},
		{"tidb.config.status.report-status=false", "tidb.config.status.report-status", reliedOn},
		{"tidb.config.mem-quota-query=1024", "tidb.config.mem-quota-query", "set sql.variables.tidb_mem_quota_query"},
		{"tidb.config.security.require-secure-transport=true", "tidb.config.security.require-secure-transport", "set sql.variables.require_secure_transport"},
		{"tidb.config.new-collations-enabled-on-first-bootstrap=false", "tidb.config.new-collations-enabled-on-first-bootstrap", "as new_collations_enabled_on_first_bootstrap"},
		{clients + "tidb.config.security.ssl-cert=/a", "tidb.config.security.ssl-cert", "tls.clients is on"},
		{clients + "tidb.config.security.session-token-signing-key=/a", "tidb.config.security.session-token-signing-key", "the operator sets it"},
		{"pd.config.data-dir=/data", "pd.config.data-dir", flag},
		{"pd.config.security.cert-path=/a", "pd.config.security.cert-path", "use tls.internal"},
		{"pd.config.replication.max_replicas=5", "pd.config.replication.max_replicas", "as replication.max-replicas"},
		{"tikv.config.server.addr=0.0.0.0:1", "tikv.config.server.addr", flag},
		{"tikv.config.raftstore.capacity=50GiB", "tikv.config.raftstore.capacity", "use storage.size"},
		{"tikv.config.Storage.engine=partitioned-raft-kv", "tikv.config.Storage.engine", "as storage.engine"},
		{"tikv.config.storage.enable-ttl=true", "tikv.config.storage.enable-ttl", "corrupts"},
		{"tikv.config.raft-engine.dir=/var/lib/tikv-raft", "tikv.config.raft-engine.dir", "is on no volume"},
		{"tikv.config.rocksdb.wal-dir=/var/lib/tikv/../wal", "tikv.config.rocksdb.wal-dir", "under /var/lib/tikv"},
		{"tiflash.config.storage.main.dir=[/data0/db, /data1/db]", "tiflash.config.storage.main.dir", "under /data0"},
		{"tiflash.config.path=/data0/db,db", "tiflash.config.path", "is on no volume"},
		{"tiflash.config.flash.service_addr=0.0.0.0:1", "tiflash.config.flash.service_addr", reliedOn},
		{"tiflash.config.security.encryption.data-encryption-method=aes256-ctr", "tiflash.config.security.encryption", "TiFlash's proxy"},
		{"ticdc.config.addr=0.0.0.0:8300", "ticdc.config.addr", flag},
		{"ticdc.config.gc-ttl='3600'", "ticdc.config.gc-ttl", "without quotes"},
		{"ticdc.config.gc-ttl=4294967296", "ticdc.config.gc-ttl", "number of seconds"},
		{"ticdc.config.GC-TTL=3600", "ticdc.config.GC-TTL", "as gc-ttl"},
		{"ticdc.config.log-file=/logs/$POD_NAME.log", "ticdc.config.log-file", "goes into the operator's start script"},
		{"tiproxy.config.proxy.addr=0.0.0.0:3306", "tiproxy.config.proxy.addr", reliedOn},
		{"tiproxy.config.proxy.pd-addrs=pd:2379", "tiproxy.config.proxy.pd-addrs", "the operator sets it"},
	})
}

func TestConfigThatWorksIsValid(t *testing.T) {
	for _, edits := range []string{
		`tikv.config={a: [], b: [[1], [c], []], c: [0.5, 1.5], d: [1.0, 2], e: [{f: 1}, {f: g}], g: "a\tb\n\"c\\"}`,
		"tidb.config={host: 0.0.0.0, port: 4000, store: tikv, status: {report-status: true}, log: {slow-threshold: 200}}",
		"tidb.config={labels: {host: a, path: b}, security: {ssl-cert: /own/tls.crt, cluster-ssl-ca: ''}}",
		"tls={internal: true, clients: true}; tidb.config.security.ssl-ca=/var/lib/tidb-server-tls/ca.crt",
		"tikv.config={storage: {api-version: 2, enable-ttl: true}, rocksdb: {wal-dir: /var/lib/tikv/wal}}",
		"tiflash.config={storage: {main: {dir: [/data0/db]}}, profiles: {default: {max_memory_usage: 0}}}",
		"ticdc.config={gc-ttl: 172800, log-level: debug, log-file: /tmp/cdc.log}",
		"tidb.config.log.slow-query-file=/tmp/slow.log; patch.spec.tidb.separateSlowLog=false",
		"tikv.config.raft-engine.dir=/raft/log; patch.spec.tikv.storageVolumes=[{name: raft, storageSize: 10Gi, mountPath: /raft}]",
	} {
		_, problems := configured(t, edits)
		for _, found := range problems.Errors { // A patch has rules of its own.
			assert.True(t, found.Path.Within(problem.Path(stacktest.Resolve(stacktest.Database, "patch"))), "%s: %s", edits, found)
		}
	}
}

func TestKeysThatCountOnlyAtTheFirstStartCannotBeEdited(t *testing.T) {
	const (
		partitioned = "tikv.config.storage.engine=partitioned-raft-kv"
		collations  = "tidb.config.new_collations_enabled_on_first_bootstrap"
	)
	for _, c := range []struct{ old, now, refusal string }{
		{"", partitioned, `"storage.engine" only at its first start`},
		{partitioned, "", "restore a backup"},
		{partitioned, partitioned + "; tikv.config.storage.reserve-space=1GiB", ""},
		{"", "tikv.config.storage.engine=raft-kv", ""},
		{"tikv.config.Storage.engine=partitioned-raft-kv", "", ""},
		{"tikv.config.Storage.engine=partitioned-raft-kv", partitioned, "storage.engine"},
		{"", "tikv.config.raft-engine.dir=/var/lib/tikv/raft", "would not start again"},
		{"tikv.config.storage.enable-ttl=true", "", "storage.enable-ttl"},
		{"", "tikv.config.storage={api-version: 2, enable-ttl: true}", ""},
		{"", collations + "=false", "export the data"},
		{"", collations + "=true", ""},
		{"tidb.config.NEW_COLLATIONS_ENABLED_ON_FIRST_BOOTSTRAP=false", collations + "=false", ""},
		{"tidb.config.NEW_COLLATIONS_ENABLED_ON_FIRST_BOOTSTRAP=false", "", "first start"},
		{"", "tidb.config.initialize-sql-file=/a.sql", "run the statements yourself"},
		{"tidb.config.mem-quota-query=1024", "", ""},
		{"pd.config.schedule.leader-schedule-limit=8", "pd.config.schedule.leader-schedule-limit=4", "SET CONFIG"},
		{"", "pd.config.controller.request-unit.read-base-cost=0.5", "pd-ctl"},
		{"", "pd.config={schedule: {}, lease: 5}", ""},
		{"pd.config.replication.max_replicas=5", "", ""},
		{"pd.config.replication.max_replicas=1", "pd.config.replication.max-replicas=1", "SET CONFIG"},
		{"pd.config.replication.Max-Replicas=1", "", "SET CONFIG"},
		{"", "tidb.config.schedule.a=1", ""},
		{"", "tiflash.config.storage.main.dir=[/data0/other]", "add it again"},
		{"", "tiflash.config.storage.main.dir=[/data0/db]", ""},
		{"", "ticdc.config.cluster-id=other", "changefeeds"},
	} {
		t.Run(c.old+" to "+c.now, func(t *testing.T) {
			old, _ := configured(t, c.old)
			now, problems := configured(t, c.now)
			require.NoError(t, problems.Err())
			changes := now.Compare("", old)
			require.Len(t, changes, 1)
			if c.refusal == "" {
				assert.Equal(t, change.Rolling, changes[0].Impact, changes[0].Reason)
			} else {
				assert.Equal(t, change.Refused, changes[0].Impact)
				assert.Contains(t, changes[0].Reason, c.refusal)
			}
		})
	}
}
