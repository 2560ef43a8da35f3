package status_test

import (
	"testing"

	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

func TestAPoolIsComparedWithItsNodes(t *testing.T) {
	const (
		notReady   = `status: {conditions: [{type: Ready, status: Unknown}]}`
		autoscaled = "size=-; autoscale={min: 1, max: 3}"
	)
	// The pool has the nodes a and b. A case edits the pool, both nodes, or b alone.
	for name, c := range map[string]struct{ edit, both, b, kubeletOfB, fault string }{
		"as declared":             {},
		"too few":                 {edit: "size=3", fault: "DIFFERS | nodes | 3 | 2 ready"},
		"too many":                {edit: "size=1", fault: "DIFFERS | nodes | 1 | 2 ready"},
		"a spare that is broken":  {edit: "size=1", b: notReady, fault: "DIFFERS | nodes | 1 | 1 ready; b is not ready"},
		"cordoned":                {b: "spec: {unschedulable: true}", fault: "DIFFERS | nodes | 2 | 1 ready; b is cordoned"},
		"autoscaled, one joining": {edit: autoscaled, b: notReady, kubeletOfB: "no answer"},
		"autoscaled, none ready":  {edit: autoscaled, both: notReady, fault: "DIFFERS | nodes | 1 to 3 | 0 ready; a is not ready; b is not ready"},
		"no longer declared":      {edit: "~nodePools.apps=-", fault: "DIFFERS | nodes | none | 2"},

		"one left on an old version": {b: kubeletVersion("v1.34.9"), fault: "DIFFERS | version | 1.35 | b: v1.34.9"},
		"held on an old version":     {edit: `kubernetesVersion="1.34"`, both: kubeletVersion("v1.34.9")},
		"another instance type":      {edit: "instanceType=m7g.2xlarge", fault: "DIFFERS | instanceType | m7g.2xlarge | m7g.xlarge"},
		"a fallback type":            {edit: "instanceType=m6g.xlarge; fallbackTypes=[m7g.xlarge]"},

		"a label on one node only": {edit: "labels={tier: gold}", b: "metadata: {labels: {tier: gold}}", fault: "DIFFERS | labels | tier=gold | a: none"},
		"a label of someone else":  {edit: "labels={tier: gold}", both: "metadata: {labels: {tier: gold, owner: ops}}"},
		"a missing taint":          {edit: "taints=[{key: gpu, effect: NoSchedule}]", fault: "DIFFERS | taints | gpu:NoSchedule | none"},
		"a taint set by hand":      {b: "spec: {taints: [{key: mine, value: x, effect: NoExecute}]}", fault: "DIFFERS | taints | none | b: mine=x:NoExecute"},
		"the system's taints": {
			b: "spec: {taints: [{key: node.kubernetes.io/disk-pressure, effect: NoSchedule}, {key: ToBeDeletedByClusterAutoscaler, effect: NoSchedule}]}",
		},
		"a missing taint with a system's key": {
			edit: "taints=[{key: nvidia.com/gpu, effect: NoSchedule}]", fault: "DIFFERS | taints | nvidia.com/gpu:NoSchedule | none",
		},

		"a kubelet key on one node only":  {edit: "kubelet={maxPods: 58}", kubeletOfB: configz("none", 58), fault: "DIFFERS | kubelet.maxPods | 58 | a: 110"},
		"a kubelet key that was dropped":  {kubeletOfB: configz("static", 110), fault: "DIFFERS | kubelet.cpuManagerPolicy | none | b: static"},
		"a kubelet key left to the image": {kubeletOfB: configz("none", 58)},
		"a quota that is still on":        {edit: "kubelet={cpuCfsQuota: false}", fault: "DIFFERS | kubelet.cpuCfsQuota | false | true"},
		"a limit on processes":            {edit: "kubelet={podPidsLimit: 4096}", fault: "DIFFERS | kubelet.podPidsLimit | 4096 | -1"},
		"unsafe sysctls": {
			edit: "kubelet={allowedUnsafeSysctls: [net.core.somaxconn]}", fault: "DIFFERS | kubelet.allowedUnsafeSysctls | net.core.somaxconn | none",
		},
		"a kubelet that says nothing": {kubeletOfB: "{}", fault: "UNKNOWN | kubelet |  | b: its /configz has no settings"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, stacktest.EKS.Edit(stacktest.Pool, "size=2; "+c.edit))
			w.node("a", "apps", "m7g.xlarge", c.both)
			w.node("b", "apps", "m7g.xlarge", c.both, c.b)
			if c.kubeletOfB != "" {
				w.kubelets["b"] = c.kubeletOfB
			}
			w.assertFault(t, "pool apps", c.fault)
		})
	}
}
