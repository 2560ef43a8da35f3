package tidblive_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/shoal-iac/shoal/internal/testutil/apiserver"
	"github.com/shoal-iac/shoal/internal/tidb/tidblive"
	"github.com/shoal-iac/shoal/internal/tidb/tidbobject"
)

// world is one database, with a goal of two TiKV stores. It has no objects until a test makes them.
type world struct {
	*apiserver.Server
	tidblive.Database
	namespace string
	goal      tidbobject.Goal

	cluster, tikv, claim apiserver.Object
}

// worlds gives each database its own name, because no controller removes a namespace.
var worlds int

func newWorld(t *testing.T) *world {
	server := apiserver.Use(t)
	server.DefineLoosely("TidbCluster")
	worlds++
	name := fmt.Sprint("db", worlds)
	return &world{
		Server: server, Database: tidblive.Database{Client: server.Client, Name: name}, namespace: "tidb-" + name,
		goal: tidbobject.Goal{Name: name, Version: "v8.5.2", Sets: []tidbobject.SetGoal{{Component: "tikv", Replicas: 2, Template: "new", Size: "100Gi", Class: "fast"}}},
	}
}

// through is the database as another client sees it.
func (w *world) through(server *apiserver.Server) tidblive.Database {
	return tidblive.Database{Client: server.Client, Name: w.Name}
}

func (w *world) id(suffix string) string { return w.namespace + "/" + w.Name + suffix }

func (w *world) labels(component string) string {
	return fmt.Sprintf("metadata: {labels: {app.kubernetes.io/instance: %s, app.kubernetes.io/component: %s}}", w.Name, component)
}

// run makes the objects of a database that has met its goal.
func (w *world) run() {
	w.cluster = w.Create(apiserver.TiDB, "TidbCluster", w.id(""), `
status:
  conditions: [{type: Ready, status: "True"}]
  tidb: {passwordInitialized: true}
  tikv: {stores: {"1": {podName: tikv-0, state: Up}, "2": {podName: tikv-1, state: Up}}}`)
	w.tikv, w.claim = w.statefulSet(), w.volumeClaim("tikv", 1, "100Gi")
}

func (w *world) statefulSet() apiserver.Object {
	return w.Create("apps/v1", "StatefulSet", w.id("-tikv"), `
spec:
  replicas: 2
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}, annotations: {shoal/template: new}}
    spec: {containers: [{name: main, image: "main:1"}]}
status: {observedGeneration: 1, replicas: 2, updatedReplicas: 2, readyReplicas: 2}`)
}

func (w *world) volumeClaim(component string, ordinal int, size string) apiserver.Object {
	return w.Create("v1", "PersistentVolumeClaim", fmt.Sprintf("%s/data-%s-%d", w.namespace, component, ordinal), w.labels(component), fmt.Sprintf(`
spec: {accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: %[1]s}}}
status: {capacity: {storage: %[1]s}}`, size))
}

func TestReachedSaysWhatIsMissing(t *testing.T) {
	const oneReady = "tikv: 2 pods wanted, 2 exist, 2 up to date, 1 ready"
	unready := func(template, status string) func(*world) {
		return func(w *world) {
			w.tikv.Patch("status: {readyReplicas: 1}")
			w.Pod(w.namespace+"/tikv-1", "a", w.labels("tikv"), "metadata: {annotations: {shoal/template: "+template+"}}", "status: "+status)
		}
	}
	noTiFlash := tidbobject.SetGoal{Component: "tiflash"}
	for name, c := range map[string]struct {
		edit    func(*world)
		missing string
	}{
		"nothing":                                {func(*world) {}, ""},
		"a Ready left over from before the edit": {func(w *world) { w.goal.Sets[0].Template = "newer" }, "tikv: the operator has not begun this edit"},
		"a status left over from before the edit": {
			func(w *world) { w.tikv.Patch("spec: {minReadySeconds: 1}") }, "tikv: 2 pods wanted, 2 exist, 2 up to date, 2 ready",
		},
		"a scale-out":           {func(w *world) { w.goal.Sets[0].Replicas = 3 }, "tikv: 3 pods wanted, 2 exist, 2 up to date, 2 ready"},
		"a roll":                {func(w *world) { w.tikv.Patch("status: {updatedReplicas: 1}") }, "tikv: 2 pods wanted, 2 exist, 1 up to date, 2 ready"},
		"a pod that is leaving": {func(w *world) { w.tikv.Patch("status: {replicas: 3}") }, "tikv: 2 pods wanted, 3 exist, 2 up to date, 2 ready"},
		"a pod with no node": {
			unready("new", `{conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: Insufficient cpu}]}`),
			oneReady + " (tikv-1: Insufficient cpu)",
		},
		"a missing image": {
			unready("new", "{containerStatuses: [{name: main, state: {waiting: {reason: ImagePullBackOff}}}]}"),
			oneReady + " (tikv-1: ImagePullBackOff)",
		},
		"a pod stuck on an earlier edit": {
			unready("old", "{containerStatuses: [{name: main, state: {waiting: {reason: CrashLoopBackOff}}}]}"),
			oneReady + " (tikv-1: CrashLoopBackOff, from an earlier edit; if that lasts, delete the pod)",
		},
		"a store that is down": {func(w *world) { w.cluster.Patch(`status: {tikv: {stores: {"2": {state: Down}}}}`) }, "tikv: 2 stores wanted, 1 up"},
		"a scale-in": {func(w *world) {
			w.goal.Sets[0].Replicas = 1
			w.cluster.Patch(`status: {tikv: {stores: {"2": {state: Offline}}}}`)
		}, "tikv: tikv-1 is moving its data away"},
		"a volume that was only asked to grow": {
			func(w *world) { w.claim.Patch("status: {capacity: {storage: 50Gi}}") }, "tikv: volume data-tikv-1 has 50Gi of 100Gi",
		},
		"a small volume that no pod uses": {func(w *world) { w.volumeClaim("tikv", 2, "50Gi") }, ""},
		"a small volume of another part":  {func(w *world) { w.volumeClaim("pd", 0, "10Gi") }, ""},
		"a part with no replicas":         {func(w *world) { w.goal.Sets = append(w.goal.Sets, noTiFlash) }, ""},
		"a last TiFlash store": {func(w *world) {
			w.goal.Sets = append(w.goal.Sets, noTiFlash)
			w.cluster.Patch(`status: {tiflash: {stores: {"3": {podName: tiflash-0, state: Offline}}}}`)
		}, "tiflash: tiflash-0 is moving its data away"},
		"two new parts": {func(w *world) {
			w.goal.Sets = append(w.goal.Sets, tidbobject.SetGoal{Component: "ticdc", Replicas: 1}, tidbobject.SetGoal{Component: "tiproxy", Replicas: 1})
		}, "ticdc: not started yet; tiproxy: not started yet"},
		"the Ready condition": {
			func(w *world) {
				w.cluster.Patch(`status: {conditions: [{type: Ready, status: "False", message: PD is unhealthy}]}`)
			},
			"the cluster is not ready: PD is unhealthy",
		},
		"the password": {func(w *world) { w.cluster.Patch("status: {tidb: null}") }, "the operator has not set the root password yet"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.run()
			c.edit(w)
			if err := w.Reached(t.Context(), w.goal); c.missing == "" {
				assert.NoError(t, err)
			} else {
				assert.EqualError(t, err, c.missing)
			}
		})
	}
}

func TestAGoalThatCannotBeReadIsNotReached(t *testing.T) {
	w := newWorld(t)
	w.run()
	for _, path := range []string{"/tidbclusters/" + w.Name, "/statefulsets/" + w.Name + "-tikv", "/persistentvolumeclaims"} {
		assert.ErrorContains(t, w.through(w.Failing(http.StatusForbidden, path)).Reached(t.Context(), w.goal), "Forbidden", path)
	}
}
