package status_test

import (
	"net/http"
	"testing"

	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

const controlPlane = `metadata: {labels: {node-role.kubernetes.io/control-plane: ""}}`

func TestGKENodesMayTrailByTwoMinors(t *testing.T) {
	w := newWorld(t, stacktest.GKE.Edit(stacktest.Pool, "size=1; zones=[us-west1-a]"))
	node := w.node("a", "apps", "n2-standard-4")
	for version, fault := range map[string]string{
		"v1.35.0-gke.1": "",
		"v1.32.0-gke.1": "",
		"v1.31.0-gke.1": "DIFFERS | version | 1.32 or later | v1.31.0-gke.1",
	} {
		node.Patch(kubeletVersion(version))
		w.assertFault(t, "pool apps", fault)
	}
}

func TestAQuotaPeriodIsComparedAsADuration(t *testing.T) {
	w := newWorld(t, "")
	w.node("a", "apps", "n2-standard-4")
	for period, fault := range map[string]string{"0.1s": "", "50ms": "DIFFERS | kubelet.cpuCfsQuotaPeriod | 50ms | 100ms"} {
		w.file = stacktest.GKE.Edit(stacktest.Pool, "size=1; zones=[us-west1-a]; kubelet.cpuCfsQuotaPeriod="+period)
		w.assertFault(t, "pool apps", fault)
	}
}

func TestVSpheresControlPlaneIsCounted(t *testing.T) {
	w := newWorld(t, stacktest.VSphere.Edit(stacktest.Site, "vsphere.controlPlane.size=3"))
	w.node("worker", "apps", "vm")
	for _, name := range []string{"a", "b"} {
		w.Node(name, controlPlane, kubeletVersion("v1.34.3"), "spec: {taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]}")
	}
	w.assertFault(t, "control plane", "DIFFERS | nodes | 3 | 2 ready")
}

func TestAnOpenShiftWorkerIsFoundByNameAndOwnsItsKubelet(t *testing.T) {
	w := newWorld(t, stacktest.SNO.Edit(stacktest.Site, "sno.workers.one.labels={tier: edge}"))
	w.Node("another")
	w.assertFault(t, "worker one", "DIFFERS | nodes | 1 | 0 ready")
	node := w.Node("one", kubeletVersion("v1.33.5"))
	w.kubelets["one"] = configz("static", 250)
	w.assertFault(t, "worker one", "DIFFERS | labels | tier=edge | none")
	node.Patch("metadata: {labels: {tier: edge}}")
	w.assertFault(t, "worker one", "")
}

func TestTheRouterMustRunWhereDNSPoints(t *testing.T) {
	const balanced = "sno.ingressLoadBalancer=true"
	for name, c := range map[string]struct{ edit, node, phase, fault string }{
		"on the control plane":          {"", "sno", "Running", ""},
		"on a worker":                   {"", "one", "Running", "DIFFERS | node | the control plane | one"},
		"not running":                   {"", "sno", "Pending", "DIFFERS | node | the control plane | none"},
		"on a worker behind a balancer": {balanced, "one", "Running", ""},
		"not running behind a balancer": {balanced, "one", "Pending", "DIFFERS | node | any | none"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, stacktest.SNO.Edit(stacktest.Site, c.edit))
			w.Node("sno", controlPlane)
			w.Node("one")
			const of = "metadata: {labels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: "
			w.Pod("openshift-ingress/router-default", c.node, of+"default}}", "status: {phase: "+c.phase+"}")
			w.Pod("openshift-ingress/router-shard", "one", of+"shard}}")
			w.assertFault(t, "router", c.fault)
		})
	}
}

func TestARouterThatCannotBeReadIsUnknown(t *testing.T) {
	w := newWorld(t, stacktest.SNO)
	w.Server = w.Failing(http.StatusForbidden, "/pods")
	w.assertFault(t, "router", "UNKNOWN | node |  | Forbidden")
}
