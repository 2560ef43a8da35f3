package vsphere_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/site"
	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

func TestADatabaseCannotTakeAPoolsAddress(t *testing.T) {
	addresses := []string{"192.0.2.21", "192.0.2.22"}
	spec := tidbspec.Cluster{Version: "v8.5.7"}
	spec.TiDB.Nodes = &nodespec.Machine{Addresses: addresses}
	// One name sorts before that of the database's own pool, and one after it.
	for _, pool := range []string{"apps", "workers"} {
		file := stacktest.VSphere.Edit(stacktest.Site, "vsphere.subnet={cidr: 192.0.2.0/24, gateway: 192.0.2.1, nameservers: [192.0.2.53]}; "+
			"nodePools."+pool+"={size: 2, cpus: 4, memory: 16Gi, addresses: [192.0.2.21, 192.0.2.22]}").Load(t)
		own := file.Sites["west"].Named("west")
		own.Path = ""
		_, problems := site.PlanDatabase(own, "orders", spec)
		assert.ErrorContains(t, problems.Err(), "Spec.tidb.nodes.addresses[0]: 192.0.2.21 is also in Pools."+pool)
	}
}
