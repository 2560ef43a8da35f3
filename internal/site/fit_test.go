package site_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/site"
)

// roundSizes is a platform whose room is easy to add up.
type roundSizes struct{ site.Platform }

func (roundSizes) Capacity(pool nodespec.Pool) site.Capacity {
	return map[string]site.Capacity{"large": {MilliCPU: 4000, MiB: 8192}, "lean": {MilliCPU: 8000, MiB: 4096}}[pool.InstanceType]
}

func TestWhetherPodsFitAPool(t *testing.T) {
	pods := func(role, replicas, cpu, memory string) string {
		return role + ": {pool: data, replicas: " + replicas + ", resources: {cpu: '" + cpu + "', memory: " + memory + "}}, "
	}
	const one, two = "instanceType: large, size: 1", "instanceType: large, size: 2"
	for name, c := range map[string]struct {
		pool, database string
		misfit         tidbspec.Role
	}{
		"exactly":                 {two, pods("tikv", "2", "3", "6Gi") + pods("pd", "2", "1", "2Gi"), ""},
		"but for a little CPU":    {two, pods("tikv", "2", "3", "6Gi") + pods("pd", "2", "1001m", "2Gi"), tidbspec.PD},
		"but for a little RAM":    {two, pods("tikv", "2", "3", "6Gi") + pods("pd", "2", "1", "2049Mi"), tidbspec.PD},
		"if the large go first":   {two, pods("pd", "1", "1", "1Gi") + pods("tikv", "1", "1", "1Gi") + pods("tidb", "1", "4", "1Gi"), ""},
		"only with two on a node": {two, pods("tikv", "1", "4", "1Gi") + pods("pd", "2", "1", "1Gi"), tidbspec.PD},
		"once the pool grows":     {"instanceType: large, autoscale: {min: 1, max: 2}", pods("tikv", "1", "4", "1Gi") + pods("pd", "1", "4", "1Gi"), ""},
		"on the main type alone":  {one + ", fallbackTypes: [lean]", pods("tikv", "1", "4", "5Gi"), tidbspec.TiKV},
		"but for Grafana":         {one, "monitoring: {pool: data, resources: {cpu: '4', memory: 1Gi}}", tidbspec.Monitor},
		"for all that is known":   {"instanceType: unheard-of, size: 1", pods("tikv", "1", "400", "1Ti"), ""},
	} {
		s := site.Site{Platform: roundSizes{}}
		require.NoError(t, yaml.UnmarshalStrict([]byte("{nodePools: {data: {"+c.pool+"}}, tidbClusters: {orders: {"+c.database+"}}}"), &s.Spec), name)
		pool := s.Pools()["data"]
		require.NotEmpty(t, pool.Tenants, name)
		misfit, found := pool.FirstUnschedulable(pool.Tenants)
		assert.Equal(t, c.misfit, misfit.Role, name)
		assert.Equal(t, c.misfit != "", found, name)
	}
}
