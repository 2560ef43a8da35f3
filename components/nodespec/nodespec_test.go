package nodespec_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/internal/problem"
)

func TestQuantities(t *testing.T) {
	for quantity, want := range map[nodespec.Quantity]struct {
		spelled    nodespec.Quantity
		milli, mib int
	}{
		"0.5":    {"500m", 500, 0},
		"1024Mi": {"1Gi", 1000 << 30, 1024},
		"1G":     {"1G", 1e12, 953},
		"plenty": {"plenty", 0, 0},
		"":       {"50Gi", 0, 0},
	} {
		assert.Equal(t, want.spelled, quantity.Or("51200Mi"), "another spelling must not count as an edit")
		assert.Equal(t, []int{want.milli, want.mib}, []int{quantity.Milli(), quantity.MiB()}, quantity)
	}
}

func TestDefaultsLeaveTheCallersValuesAlone(t *testing.T) {
	site, own := []string{"c", "a"}, nodespec.Machine{Zones: []string{"z", "y"}, KubernetesVersion: "1.34", Disk: nodespec.Disk{Size: "80Gi"}, Tuning: "tidb"}
	assert.Equal(t,
		nodespec.Machine{Zones: []string{"a", "c"}, KubernetesVersion: "1.35", Disk: nodespec.Disk{Size: "50Gi"}, Tuning: "none"},
		nodespec.Machine{}.Defaulted(site, "1.35"))
	assert.Equal(t,
		nodespec.Machine{Zones: []string{"y", "z"}, KubernetesVersion: "1.34", Disk: nodespec.Disk{Size: "80Gi"}, Tuning: "tidb"},
		own.Defaulted(site, "1.35"))
	assert.Equal(t, [][]string{{"c", "a"}, {"z", "y"}}, [][]string{site, own.Zones})
}

func TestEachEffectHasTheCloudsSpelling(t *testing.T) {
	for effect, want := range map[string]string{"NoSchedule": "NO_SCHEDULE", "PreferNoSchedule": "PREFER_NO_SCHEDULE", "NoExecute": "NO_EXECUTE"} {
		assert.Equal(t, want, nodespec.Taint{Effect: effect}.CloudEffect())
	}
}

func TestRulesAtTheirEdges(t *testing.T) {
	for text, want := range map[string][]problem.Path{
		"size: 0":                     nil,
		"autoscale: {min: 0, max: 1}": nil,
		"autoscale: {min: 2, max: 2}": nil,
		"autoscale: {min: 0, max: 0}": {"autoscale.max"},

		"size: 1, taints: [{key: a, effect: NoSchedule}, {key: a, effect: NoExecute}]": nil,
		"size: 1, taints: [{key: shoal/pool, effect: NoSchedule}, {key: a}]":           {"taints[0]", "taints[1].effect"},

		"size: 1, kubelet: {cpuManagerPolicy: static, podPidsLimit: 1024, maxPods: 737}":                 nil,
		"size: 1, kubelet: {cpuManagerPolicy: Static, podPidsLimit: 1023, maxPods: 738}":                 {"kubelet.cpuManagerPolicy", "kubelet.podPidsLimit", "kubelet.maxPods"},
		"size: 1, kubelet: {allowedUnsafeSysctls: [net.*, kernel.msg*, kernel.sem, fs.mqueue.msg_max]}":  nil,
		"size: 1, kubelet: {allowedUnsafeSysctls: ['*', kernel.*]}":                                      {"kubelet.allowedUnsafeSysctls[0]", "kubelet.allowedUnsafeSysctls[1]"},
		`size: 1, sysctls: {net.ipv4.tcp_rmem: "1 2\t3", net.ipv4.conf.br-0.forwarding: "1"}`:            nil,
		`size: 1, sysctls: {vm.swappiness: "", net.core.somaxconn: "1\n", "vm.swappiness=1 vm.a": "60"}`: {`sysctls["vm.swappiness"]`, `sysctls["net.core.somaxconn"]`, `sysctls["vm.swappiness=1 vm.a"]`},
	} {
		var pool nodespec.Pool
		require.NoError(t, yaml.UnmarshalStrict([]byte("{tuning: none, "+text+"}"), &pool))
		var problems problem.List
		pool.Validate("", &problems)
		assert.Len(t, problems.Errors, len(want), text)
		for _, at := range want {
			assert.True(t, problems.Has(at), "%s has nothing at %s", text, at)
		}
	}
}
