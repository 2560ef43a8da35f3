package status_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/shoal-iac/shoal/internal/testutil/apiserver"
	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

type database struct{ cluster, tikv apiserver.Object }

// runDatabase makes the objects of the base files' database.
func (w *world) runDatabase() database {
	w.statefulSet("pd", 3, "v8.5.7")
	w.statefulSet("tidb", 2, "v8.5.7")
	return database{
		w.Create(apiserver.TiDB, "TidbCluster", "tidb-orders/orders", `status: {conditions: [{type: Ready, status: "True"}]}`),
		w.statefulSet("tikv", 3, "v8.5.7"),
	}
}

func (w *world) statefulSet(component string, replicas int, version string) apiserver.Object {
	return w.Create("apps/v1", "StatefulSet", "tidb-orders/orders-"+component, fmt.Sprintf(`
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: %[1]s, image: "registry.example.com:5000/%[1]s:%[3]s"}, {name: log, image: "busybox:1.36"}]}
status: {replicas: %[2]d, readyReplicas: %[2]d, updatedReplicas: %[2]d}`, component, replicas, version))
}

func TestADatabaseIsComparedWithItsPods(t *testing.T) {
	for name, c := range map[string]struct{ edit, cluster, tikv, fault string }{
		"as declared": {},
		"not ready": {
			cluster: `status: {conditions: [{type: Ready, status: "False", message: PD is unhealthy}]}`,
			fault:   "DIFFERS | cluster | ready | not ready: PD is unhealthy",
		},
		"a store is down":  {tikv: "status: {readyReplicas: 2}", fault: "DIFFERS | tikv | 3 ready, v8.5.7 | 2 ready of 3, v8.5.7"},
		"half-way rolled":  {tikv: "status: {updatedReplicas: 1}", fault: "DIFFERS | tikv | 3 ready, v8.5.7 | 3 ready, v8.5.7, 2 yet to restart"},
		"too few replicas": {edit: "tidb.replicas=3", fault: "DIFFERS | tidb | 3 ready, v8.5.7 | 2 ready, v8.5.7"},
		"upgraded by hand": {
			tikv:  `spec: {template: {spec: {containers: [{name: tikv, image: "tikv:v8.5.8@sha256:0a1b"}]}}}`,
			fault: "DIFFERS | tikv | 3 ready, v8.5.7 | 3 ready, v8.5.8",
		},
		"a part is missing":  {edit: "ticdc={pool: data, replicas: 1}", fault: "DIFFERS | ticdc | 1 ready, v8.5.7 | 0 ready, no version"},
		"no longer declared": {edit: "~tidbClusters=-", fault: "DIFFERS | cluster | absent | present"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, stacktest.EKS.Edit(stacktest.Database, c.edit))
			db := w.runDatabase()
			db.cluster.Patch(c.cluster)
			db.tikv.Patch(c.tikv)
			w.assertFault(t, "database orders", c.fault)
		})
	}
}

func TestTiProxyAndMonitoringHaveVersionsOfTheirOwn(t *testing.T) {
	w := newWorld(t, stacktest.EKS.Edit(stacktest.Database, "tiproxy={pool: data, replicas: 2, version: v1.3.2}; monitoring={pool: data}"))
	w.runDatabase()
	w.statefulSet("tiproxy", 2, "v1.3.2")
	w.statefulSet("monitor", 1, "v2.27.1")
	w.assertFault(t, "database orders", "")
}

func TestAnAbsentDatabaseDiffersFromOneThatCannotBeRead(t *testing.T) {
	const absent = "DIFFERS | cluster | ready | absent"
	w := newWorld(t, stacktest.EKS)
	w.Create(apiserver.TiDB, "TidbCluster", "another-team/orders")
	w.assertFault(t, "database orders", absent)

	w.runDatabase()
	server := w.Server
	// This is how a server answers that lacks the definition.
	w.Server = server.Failing(http.StatusNotFound, "/tidbclusters")
	w.assertFault(t, "database orders", absent)
	w.Server = server.Failing(http.StatusForbidden, "/tidbclusters")
	w.assertFault(t, "site", "UNKNOWN | databases |  | Forbidden")
	w.Server = server.Failing(http.StatusForbidden, "/statefulsets")
	w.assertFault(t, "database orders", "UNKNOWN | pods |  | Forbidden")
}
