package stacktest

import (
	"fmt"
	"strings"
)

// Many is the EKS site with so many databases on its shared pool, whose size does not follow them.
func Many(databases int) File {
	entries := make([]string, databases)
	for i := range entries {
		entries[i] = fmt.Sprintf("db%d: {version: v8.5.7, pd: {pool: data}, tikv: {pool: data}, tidb: {pool: data}}", i)
	}
	return EKS.Edit(Site, "nodePools.data={instanceType: r7i.16xlarge, size: 15, zonal: true}; tidbClusters={"+strings.Join(entries, ", ")+"}")
}
