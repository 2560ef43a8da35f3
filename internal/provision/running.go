package provision

import (
	"cmp"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/site"
)

// runningPart is one part of a database, as Kubernetes last accepted it.
type runningPart struct {
	NodeSelector map[string]string  `json:"nodeSelector"`
	Requests     tidbspec.Resources `json:"requests"`
}

// runningParts finds a database's objects by their namespace, as the program chooses the component's name.
// It is empty for a database that Kubernetes has never had.
func runningParts(state step.State, name string) map[tidbspec.Role]runningPart {
	parts := map[tidbspec.Role]runningPart{}
	add := func(role tidbspec.Role, object map[string]any, section any) {
		if part, err := plain.Convert[runningPart](section); err == nil && plain.At(object, "metadata", "namespace") == tidb.Namespace(name) {
			parts[role] = part
		}
	}
	for _, object := range state["kubernetes:pingcap.com/v1alpha1:TidbCluster"] {
		sections, _ := object["spec"].(map[string]any)
		for key, section := range sections {
			add(tidbspec.Role(key), object, section)
		}
	}
	for _, object := range state["kubernetes:pingcap.com/v1alpha1:TidbMonitor"] {
		add(tidbspec.Monitor, object, object["spec"])
	}
	return parts
}

// asItRuns corrects a stored spec for what never reached Kubernetes. The spec is stored ahead of the
// database, which Provision does not declare.
func asItRuns(name string, stored, wanted site.Provided, running map[tidbspec.Role]runningPart) site.Provided {
	old := plain.Clone(stored)
	for _, part := range old.Database.Parts() {
		now, kept := wanted.Database.Part(part.Role)
		runs, exists := running[part.Role]
		switch {
		case !kept:
		case !exists:
			*part.Workload = *now.Workload
		case part.Pool != now.Pool && runs.NodeSelector[nodespec.PoolLabel] == site.PoolOf(name, now):
			part.Pool, part.Nodes = now.Pool, now.Nodes
		}
		part.Resources.CPU = cmp.Or(runs.Requests.CPU, part.Resources.CPU)
		part.Resources.Memory = cmp.Or(runs.Requests.Memory, part.Resources.Memory)
	}
	return old
}
