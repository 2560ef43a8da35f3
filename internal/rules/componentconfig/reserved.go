package componentconfig

import (
	"slices"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/problem"
)

// reservation is a group of keys that are not the user's to set, for one reason.
type reservation struct {
	// keys gives each key the values that are in effect anyway. Those do no harm.
	keys map[string][]any
	why  string
	// when is nil if the reason always holds.
	when func(File) bool
}

const (
	// The flags are in pkg/manager/member/startscript/v2 of the operator.
	byFlag = "would be ignored, because the operator's start script sets it; remove it"
	// The operator's edits to the files are in pkg/manager/member.
	byOperator  = "would be ignored, because the operator sets it; remove it"
	reliedOn    = "must stay as the operator has it, because Services, probes or other components rely on it; remove it"
	internalTLS = "is the operator's to set, because every component and the operator must agree on TLS; remove it, and use tls.internal"
	clientTLS   = "would be ignored, because the operator sets it while tls.clients is on; remove it"
)

func anyValue(keys ...string) map[string][]any {
	all := map[string][]any{}
	for _, key := range keys {
		all[key] = nil
	}
	return all
}

// certificates is for the paths of TLS files. An empty path is the default.
func certificates(keys ...string) reservation {
	all := map[string][]any{}
	for _, key := range keys {
		all[key] = []any{""}
	}
	return reservation{keys: all, why: internalTLS}
}

func hasClientTLS(f File) bool { return f.ClientTLS }

// variable is for a key that TiDB imported once, in an upgrade from a version older than any that Shoal runs.
// removedConfig in TiDB's pkg/config lists them.
func variable(name string, keys ...string) reservation {
	return reservation{keys: anyValue(keys...), why: "would be ignored, because TiDB has made it a system variable; remove it, and set sql.variables." + name}
}

var reserved = map[string][]reservation{
	pd: {
		{keys: anyValue("name", "data-dir", "client-urls", "peer-urls", "advertise-client-urls", "advertise-peer-urls", "initial-cluster", "join"), why: byFlag},
		{keys: map[string][]any{"initial-cluster-state": {"new"}, "force-new-cluster": {false}}, why: "is not for a file that every member reads at every start, because the operator forms the cluster; remove it"},
		certificates("security.cacert-path", "security.cert-path", "security.key-path"),
		{keys: anyValue("dashboard.tidb-cacert-path", "dashboard.tidb-cert-path", "dashboard.tidb-key-path"), why: clientTLS, when: hasClientTLS},
	},
	tikv: {
		{keys: map[string][]any{
			"server.addr": {"0.0.0.0:20160"}, "server.status-addr": {"0.0.0.0:20180"}, "server.advertise-addr": nil, "server.advertise-status-addr": nil,
			"storage.data-dir": {tikvVolume}, "pd.endpoints": nil,
		}, why: byFlag},
		{keys: map[string][]any{"raftstore.capacity": {0}}, why: byFlag + ", and use storage.size"},
		certificates("security.ca-path", "security.cert-path", "security.key-path"),
	},
	tidb: {
		{keys: map[string][]any{"host": {"0.0.0.0"}, "store": {"tikv"}, "path": nil, "advertise-address": nil}, why: byFlag},
		{keys: anyValue("log.slow-query-file"), why: byFlag + ", and read the log of the container slowlog", when: func(f File) bool { return f.Patch["separateSlowLog"] != false }},
		{keys: map[string][]any{"port": {4000}, "status.status-port": {10080}, "status.status-host": {"0.0.0.0", "::"}, "status.report-status": {true}}, why: reliedOn},
		{keys: map[string][]any{"security.secure-bootstrap": {false}}, why: "would keep the operator from logging in to set root's password; remove it"},
		certificates("security.cluster-ssl-ca", "security.cluster-ssl-cert", "security.cluster-ssl-key"),
		{keys: anyValue("security.ssl-cert", "security.ssl-key"), why: clientTLS, when: hasClientTLS},
		{keys: anyValue("security.session-token-signing-cert", "security.session-token-signing-key"), why: byOperator, when: func(f File) bool { return f.InternalTLS && f.Proxied }},
		{keys: map[string][]any{"lower-case-table-names": {2}}, why: "would be ignored, because TiDB always compares table names without case; remove it"},
		variable("require_secure_transport", "security.require-secure-transport"),
		variable("tidb_committer_concurrency", "performance.committer-concurrency"),
		variable("tidb_enable_auto_analyze", "performance.run-auto-analyze"),
		variable("tidb_enable_batch_dml", "enable-batch-dml"),
		variable("tidb_enable_prepared_plan_cache", "prepared-plan-cache.enabled"),
		variable("tidb_enable_stmt_summary", "stmt-summary.enable"),
		variable("tidb_enable_tmp_storage_on_oom", "oom-use-tmp-storage"),
		variable("tidb_mem_oom_action", "oom-action"),
		variable("tidb_mem_quota_query", "mem-quota-query"),
		variable("tidb_memory_usage_alarm_ratio", "performance.memory-usage-alarm-ratio", "instance.tidb_memory_usage_alarm_ratio"),
		variable("tidb_prepared_plan_cache_memory_guard_ratio", "prepared-plan-cache.memory-guard-ratio"),
		variable("tidb_prepared_plan_cache_size", "prepared-plan-cache.capacity"),
		variable("tidb_query_log_max_len", "log.query-log-max-len"),
		variable("tidb_redact_log", "enable-redact-log"),
		variable("tidb_stmt_summary_history_size", "stmt-summary.history-size"),
		variable("tidb_stmt_summary_internal_query", "stmt-summary.enable-internal-query"),
		variable("tidb_stmt_summary_max_sql_length", "stmt-summary.max-sql-length"),
		variable("tidb_stmt_summary_max_stmt_count", "stmt-summary.max-stmt-count"),
		variable("tidb_stmt_summary_refresh_interval", "stmt-summary.refresh-interval"),
	},
	tiflash: {
		{keys: map[string][]any{
			"listen_host": {"0.0.0.0", "::"}, "status.metrics_port": {8234}, "raft.pd_addr": nil,
			"flash.service_addr": {"0.0.0.0:3930"}, "flash.tidb_status_addr": nil,
			"flash.proxy.addr": {"0.0.0.0:20170"}, "flash.proxy.status-addr": {"0.0.0.0:20292"}, "flash.proxy.config": {"/data0/proxy.toml"},
			"flash.proxy.advertise-addr": nil, "flash.proxy.advertise-status-addr": nil, "flash.proxy.engine-addr": nil,
		}, why: reliedOn},
		certificates("security.ca_path", "security.cert_path", "security.key_path"),
		{keys: anyValue("raftstore", "security.encryption", "server.labels"), why: "would be ignored, because it belongs in the file of TiFlash's proxy, which Shoal does not write; remove it"},
	},
	ticdc: {
		{keys: map[string][]any{"addr": {"0.0.0.0:8301"}, "advertise-addr": nil}, why: byFlag},
		certificates("security.ca-path", "security.cert-path", "security.key-path"),
	},
	tiproxy: {
		{keys: anyValue("proxy.advertise-addr"), why: byFlag},
		{keys: anyValue("workdir", "proxy.pd-addrs"), why: byOperator},
		{keys: map[string][]any{"proxy.addr": {"0.0.0.0:6000", ":6000"}, "api.addr": {"0.0.0.0:3080", ":3080"}}, why: reliedOn},
		certificates("security.cluster-tls.ca", "security.cluster-tls.cert", "security.cluster-tls.key",
			"security.server-http-tls.ca", "security.server-http-tls.cert", "security.server-http-tls.key"),
		{keys: map[string][]any{"security.server-http-tls.skip-ca": {true}}, why: byOperator, when: func(f File) bool { return f.InternalTLS }},
		{keys: anyValue("security.server-tls.ca", "security.server-tls.cert", "security.server-tls.key", "security.sql-tls.ca"), why: clientTLS, when: hasClientTLS},
	},
}

func (f File) validateReserved(at problem.Path, problems *problem.List) {
	for _, group := range reserved[f.Component] {
		if group.when != nil && !group.when(f) {
			continue
		}
		for _, key := range plain.Keys(group.keys) {
			for _, found := range find(f.Settings, key, loosely) {
				if !slices.ContainsFunc(group.keys[key], func(value any) bool { return plain.JSON(value) == plain.JSON(found.value) }) {
					problems.Disallow(found.path(at), found.value, "%s", group.why)
				}
			}
		}
	}
}
