package program

import (
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"

	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

// poolsUnder lists the pools that a resource depends on, by any path, as a targeted destroy finds them.
func (s snapshot) poolsUnder(id resourceID) []string {
	byURN := map[string]registered{}
	for _, one := range s {
		byURN[one.urn] = one
	}
	var pools []string
	seen := map[string]bool{}
	for next := []string{s[id].urn}; len(next) > 0; next = next[1:] {
		urn := resource.URN(next[0])
		if one, declared := byURN[next[0]]; declared && !seen[next[0]] {
			seen[next[0]] = true
			next = append(append(next, one.request.GetParent()), one.request.GetDependencies()...)
			if strings.HasSuffix(string(urn.Type()), ":NodePool") && strings.HasPrefix(string(urn.Type()), "shoal:") {
				pools = append(pools, urn.Name())
			}
		}
	}
	slices.Sort(pools)
	return pools
}

func TestADatabaseDependsOnlyOnThePoolsThatItNeeds(t *testing.T) {
	orders := resourceID{"kubernetes:pingcap.com/v1alpha1:TidbCluster", "west.orders/cluster"}
	for _, file := range []stacktest.File{stacktest.EKS, stacktest.GKE} {
		assert.Equal(t, []string{"west.data"}, settled(t, file).poolsUnder(orders))
		// With no pool common to all databases, the operator must outlive them on another.
		apart := file.Edit(stacktest.Site, "tidbClusters.billing={version: v8.5.7}")
		assert.Equal(t, []string{"west.data", "west.system"}, settled(t, apart).poolsUnder(orders))
	}
}
