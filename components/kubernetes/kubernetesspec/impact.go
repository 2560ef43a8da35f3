package kubernetesspec

import (
	"reflect"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/internal/change"
)

// SiteImpact says what editing each field of a Block does. It is for Shoal's own packages.
func SiteImpact() change.Table[Block] {
	stores := change.Row[Block]{Impact: change.InPlace, Reason: "new backups use the new setting; earlier ones stay where they are"}
	return change.Table[Block]{
		"storageClass": {Impact: change.InPlace, Reason: "new components get volumes of the other class",
			Cases: "Volumes cannot change their class. So the edit is refused until each deployed component names the old one in `storage.class`."},

		"loadBalancers": {Impact: change.InPlace, Reason: "the databases gain or lose their load balancers", Override: dropsLoadBalancers},
		"loadBalancers.annotations": {Impact: change.InPlace, Warn: true,
			Reason: "the load balancers' Services get the annotations; for some of them, a cloud builds a new load balancer with another address"},
		"loadBalancers.defaultCidr": {Impact: change.InPlace, Reason: "databases without allowedCidrs admit the new range"},

		"objectStore":          {Impact: change.InPlace, Reason: "nothing restarts; the site needs this block only for backups and restores"},
		"objectStore.endpoint": stores, "objectStore.region": stores,

		"preflight.skip": {Impact: change.InPlace, Reason: "the checks that are not listed run again"},
	}
}

func dropsLoadBalancers(_, now Block) change.Verdict {
	if now.LoadBalancers != nil {
		return change.Verdict{}
	}
	return change.Is(change.InPlace, "the load balancers are deleted, and clients can then reach the databases only from inside the cluster").Warned()
}

// PoolImpact says what editing each field of a pool does. It is for Shoal's own packages.
func PoolImpact() change.Table[nodespec.Assigned] {
	const unused = "It is `in-place` if no database uses the pool."
	table := change.Table[nodespec.Assigned]{
		"selector": {Impact: change.Rolling, Reason: "the databases' pods on the pool restart in turn, on the nodes that match",
			Cases: unused + " A preview refuses it if those nodes cannot hold the pods."},
		"taints": {Impact: change.Rolling, Reason: "the databases' pods on the pool restart in turn, to tolerate these taints; no node changes", Cases: unused},
	}
	// Every other key describes nodes to make, and so will every key that pools gain.
	for _, field := range change.Fields(reflect.TypeFor[nodespec.Pool]()) {
		if _, honoured := table[field.Key]; !honoured {
			refuseAll(table, field.Key, field.Type)
		}
	}
	return table
}

func refuseAll(table change.Table[nodespec.Assigned], path string, of reflect.Type) {
	table[path] = change.Row[nodespec.Assigned]{Unsupported: "has no effect, as Shoal makes and changes no node here; remove it, and keep only selector and taints"}
	if of.Kind() == reflect.Pointer {
		of = of.Elem()
	}
	if of.Kind() == reflect.Struct {
		for _, field := range change.Fields(of) {
			refuseAll(table, path+"."+field.Key, field.Type)
		}
	}
}
