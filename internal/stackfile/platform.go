package stackfile

import (
	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/problem"
)

// The keys of the platforms' blocks in a site.
const (
	EKS     = "eks"
	GKE     = "gke"
	VSphere = "vsphere"
	SNO     = "sno"
)

// platform is all that differs between platforms when a site is read.
type platform interface {
	key() string
	identity() any
	secrets() []Secret

	// setDefaults fills in the platform's block.
	setDefaults()
	validate(at problem.Path, tags map[string]string, problems *problem.List)
}

// builder is a platform whose clusters Shoal makes, with their pools and databases.
type builder interface {
	zones() []string
	defaultedMachine(machine nodespec.Machine) nodespec.Machine
	// setDatabaseDefaults fills in what a database asks of the platform, but for its nodes.
	setDatabaseDefaults(database *tidbspec.Cluster)
	// sizeFor gives a role's dedicated nodes their default size.
	sizeFor(role tidbspec.Role, nodes *nodespec.Machine)
	// systemPool is an example of a pool for system pods, and empty if the site needs none.
	systemPool() string
	// dedicate completes the pool of a role's own nodes.
	dedicate(pool *nodespec.Assigned, role tidbspec.Role)
	// room is zero for a machine of unknown size. valid says whether such a machine could exist.
	room(machine nodespec.Machine) (each room, valid bool)

	validateDatabase(at problem.Path, database tidbspec.Cluster, problems *problem.List)
	validatePool(pool Pool, tags map[string]string, problems *problem.List)
	// validateLimits checks what the pools need together.
	validateLimits(at problem.Path, pools map[string]Pool, problems *problem.List)
	// keepsZones reports whether a node of the pool is always replaced in its own zone.
	keepsZones(pool nodespec.Pool) bool
}

// platforms has one item for a valid site.
func (s Site) platforms() []platform {
	var all []platform
	if s.EKS != nil {
		all = append(all, eks{s})
	}
	if s.GKE != nil {
		all = append(all, gke{s})
	}
	if s.VSphere != nil {
		all = append(all, vsphere{s})
	}
	if s.SNO != nil {
		all = append(all, sno{s})
	}
	return all
}

func (s Site) platform() platform { return s.platforms()[0] }

func (s Site) builder() builder { return s.platform().(builder) }

// Platform is the key of a valid site's platform.
func (s Site) Platform() string { return s.platform().key() }

// Identity holds the fields that cannot change without rebuilding a valid site. It is comparable.
func (s Site) Identity() any { return s.platform().identity() }
