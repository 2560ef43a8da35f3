// Package hosttuning has PingCAP's figures for hosts, for the platforms where Shoal writes the boot data.
//
// A change here replaces running nodes.
package hosttuning

import (
	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/internal/base/plain"
)

// OpenFiles is the limit for each container of a tuned node.
const OpenFiles = 1048576

var tidbSysctls = map[string]string{
	"net.core.somaxconn":                "32768",
	"net.ipv4.tcp_syncookies":           "0",
	"net.ipv4.neigh.default.gc_thresh1": "80000",
	"net.ipv4.neigh.default.gc_thresh2": "90000",
	"net.ipv4.neigh.default.gc_thresh3": "100000",
	"vm.swappiness":                     "0",
}

// Sysctls are a machine's own, laid over those of its tuning.
func Sysctls(machine nodespec.Machine) map[string]string {
	if machine.Tuning == "tidb" {
		return plain.Union(tidbSysctls, machine.Sysctls)
	}
	return machine.Sysctls
}
