// Package gcpspec holds the plain types, defaults, rules and impact rows of a GKE site.
// It imports no SDK.
package gcpspec

import (
	"cmp"
	"encoding/binary"
	"net/netip"
	"slices"

	"github.com/shoal-iac/shoal/internal/base/plain"
)

// Block is the gke block of a stack file. Prefer this name to Site: a site also has pools and databases.
type Block = Site

// Site is the gke block of a stack file.
type Site struct {
	Project
	// Zones are for nodes. The control plane is regional. Required.
	Zones []string `json:"zones,omitempty"`
	// Vpc is the network.
	Vpc Vpc `json:"vpc,omitzero"`
	ControlPlane
}

// Project says where a site is deployed.
type Project struct {
	// ID is that of an existing project. Required.
	ID string `json:"project,omitempty"`
	// Region is that of everything in the site. Required.
	Region string `json:"region,omitempty"`
}

// Vpc is a new network (CIDR), or an existing one of the same project (all of the rest).
type Vpc struct {
	// CIDR is the range of a new network with Cloud NAT, /12 to /18.
	CIDR string `json:"cidr,omitempty"`
	// Network is the name of an existing network, which needs the next four keys.
	Network string `json:"network,omitempty"`
	// Subnet is the name of an existing subnet in it.
	Subnet string `json:"subnet,omitempty"`
	// PodRange names the subnet's secondary range for pods.
	PodRange string `json:"podRange,omitempty"`
	// ServiceRange names the subnet's secondary range for Services.
	ServiceRange string `json:"serviceRange,omitempty"`
	// ControlPlaneCIDR is a /28 that the network does not use.
	ControlPlaneCIDR string `json:"controlPlaneCidr,omitempty"`
}

// ControlPlane is the settings of a GKE cluster.
type ControlPlane struct {
	// API has the authorised networks, and needs at least one of its lists.
	API API `json:"api,omitzero"`
	// ReleaseChannel sets the pace of GKE's upgrades. One of "rapid", "regular" or "stable".
	ReleaseChannel string `json:"releaseChannel,omitempty"`
	// Maintenance is when GKE may upgrade.
	Maintenance Maintenance `json:"maintenance,omitzero"`
	// NodeServiceAccount is an existing account for the nodes. Default: a new account.
	NodeServiceAccount string `json:"nodeServiceAccount,omitempty"`
}

// API says who can reach the Kubernetes API. There is no public endpoint without PublicCIDRs.
type API struct {
	// PublicCIDRs can reach the public endpoint. Without them the endpoint is private.
	PublicCIDRs []string `json:"publicCidrs,omitempty"`
	// PrivateCIDRs can reach the private endpoint.
	PrivateCIDRs []string `json:"privateCidrs,omitempty"`
}

// Maintenance is the weekly windows in which GKE may upgrade the cluster by itself.
type Maintenance struct {
	// Days are spelled "mon" to "sun".
	Days []string `json:"days,omitempty"`
	// Start is a time of day in UTC, such as "02:00".
	Start string `json:"start,omitempty"`
	// Hours is each window's length: at least 4, and 12 in a week.
	Hours int `json:"hours,omitempty"`
}

// Defaulted is a copy with the defaults filled in.
func (s Site) Defaulted() Site {
	s.Zones = slices.Sorted(slices.Values(s.Zones))
	s.Vpc = s.Vpc.Defaulted()
	s.ControlPlane = s.ControlPlane.Defaulted()
	return s
}

// Defaulted is a copy with the defaults filled in.
func (v Vpc) Defaulted() Vpc {
	if v.Network == "" {
		v.CIDR = cmp.Or(v.CIDR, "10.32.0.0/14")
	}
	return v
}

// Defaulted is a copy with the defaults filled in.
func (c ControlPlane) Defaulted() ControlPlane {
	c = plain.Clone(c)
	c.ReleaseChannel = cmp.Or(c.ReleaseChannel, "regular")
	window := &c.Maintenance
	if len(window.Days) == 0 {
		window.Days = []string{"sat", "sun"}
	}
	slices.SortFunc(window.Days, func(a, b string) int { return slices.Index(weekdays, a) - slices.Index(weekdays, b) })
	window.Start, window.Hours = cmp.Or(window.Start, "02:00"), cmp.Or(window.Hours, 6)
	return c
}

// Ranges are the parts of a new network.
type Ranges struct {
	// Nodes, Services, ControlPlane and Pods do not overlap.
	Nodes, Services, ControlPlane, Pods netip.Prefix
}

// Ranges divides CIDR, and is zero unless that is valid. Pods get the upper half, and the rest
// the first three sixteenths. A deployed cluster cannot move, so this can never change.
func (v Vpc) Ranges() Ranges {
	whole, err := netip.ParsePrefix(v.CIDR)
	if err != nil || !whole.Addr().Is4() || whole.Bits() < widestBits || whole.Bits() > narrowestBits {
		return Ranges{}
	}
	from := func(sixteenth uint32, bits int) netip.Prefix {
		address := whole.Addr().As4()
		binary.BigEndian.PutUint32(address[:], binary.BigEndian.Uint32(address[:])+sixteenth<<(28-whole.Bits()))
		return netip.PrefixFrom(netip.AddrFrom4(address), bits)
	}
	return Ranges{from(0, whole.Bits()+4), from(1, whole.Bits()+4), from(2, 28), from(8, whole.Bits()+1)}
}
