package snocluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/openshift/router"
)

// commonLabels are those that every kubelet of a cluster gives its node alike.
var commonLabels = []string{corev1.LabelOSStable, corev1.LabelArchStable, "beta.kubernetes.io/os", "beta.kubernetes.io/arch", "node.openshift.io/os_id"}

// RouterHosts are the nodes that the router could be on, once the workers have these labels.
func (c Cluster) RouterHosts(declared map[string]map[string]string) router.Hosts {
	plane := c.ControlPlane()
	hosts := router.Hosts{ControlPlane: plane.Labels, Workers: map[string]labels.Set{}}
	hosts.Repels = slices.ContainsFunc(plane.Spec.Taints, func(taint corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule })
	for name, own := range declared {
		registered := map[string]string{corev1.LabelHostname: name, router.WorkerLabel: ""}
		for _, key := range commonLabels {
			if value, set := plane.Labels[key]; set {
				registered[key] = value
			}
		}
		if node := c.Node(name); node != nil {
			registered = node.Labels
		}
		hosts.Workers[name] = plain.Union(registered, own)
	}
	return hosts
}
