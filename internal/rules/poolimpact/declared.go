package poolimpact

import (
	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/internal/change"
)

// Declared is a pool as its component stores it. A Pool's own JSON leaves out how databases use it.
type Declared struct {
	// Cluster is the cloud's name of the cluster, and Label the value of the nodes' pool label.
	Cluster      string        `json:"cluster"`
	Label        string        `json:"label"`
	Spec         nodespec.Pool `json:"spec"`
	Dedicated    bool          `json:"dedicated,omitempty"`
	HoldsVolumes bool          `json:"holdsVolumes,omitempty"`
	LocalDisks   bool          `json:"localDisks,omitempty"`
}

// Declare gives what is stored of a pool.
func Declare(cluster, label string, pool Pool) Declared {
	return Declared{cluster, label, pool.Pool, pool.Dedicated, pool.HoldsVolumes, pool.LocalDisks}
}

// Pool is the pool that was stored.
func (d Declared) Pool() Pool {
	return Pool{Pool: d.Spec, Dedicated: d.Dedicated, HoldsVolumes: d.HoldsVolumes, LocalDisks: d.LocalDisks}
}

// Removal is what removing the pool does, if that needs permission. Dedicated nodes come and go with
// their part of a database, which has its own verdict.
func (d Declared) Removal() change.Verdict {
	if d.Dedicated || !d.HoldsVolumes {
		return change.Verdict{}
	}
	return change.Is(change.Delete, Removed)
}

// RoleOutputChanged refuses a new value in a role that is an output, which a group's name cannot follow.
func RoleOutputChanged(deployed string) change.Change {
	return change.Is(change.Refused,
		"the nodes have %s, and Pulumi would delete them before it makes those with the new role; keep that role, or declare the pool under another name", deployed).At("role")
}
