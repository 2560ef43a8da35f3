// Package openshiftspec holds the plain types, defaults, rules and impact rows of a single-node
// OpenShift site. It imports no SDK.
package openshiftspec

import (
	"cmp"
	"slices"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/vsphere/vspherespec"
	"github.com/shoal-iac/shoal/internal/base/plain"
)

// Block is the sno block of a stack file. Prefer this name to Site: a site also has pools and databases.
type Block = Site

// Site is the sno block of a stack file: the workers of a cluster that exists.
type Site struct {
	// VSphere is where the workers' VMs are made, from a template of RHCOS. Only hosts that exist do without it.
	VSphere *vspherespec.Placement `json:"vsphere,omitempty"`
	// Gateway is the IPv4 address of the workers' default route. Required.
	Gateway string `json:"gateway,omitempty"`
	// Nameservers are the IPv4 addresses of the workers' DNS servers, which must know the cluster's names. Required.
	Nameservers []string `json:"nameservers,omitempty"`
	// Workers are the machines to join, by the names that their nodes get.
	Workers map[string]Worker `json:"workers,omitempty"`
	// MaxWorkers is the most workers that the site may have. OpenShift is tested with up to two.
	MaxWorkers int `json:"maxWorkers,omitempty"`
	// IngressLoadBalancer says that a load balancer sends *.apps to every node, so the router may run on any.
	IngressLoadBalancer bool `json:"ingressLoadBalancer,omitempty"`
	// JoinTimeout is how long a worker may take from its boot until it is ready.
	JoinTimeout string `json:"joinTimeout,omitempty"`
	// Preflight steers the checks that run before a worker is added.
	Preflight Preflight `json:"preflight,omitzero"`
}

// Worker is one machine.
type Worker struct {
	// Address is the static IPv4 address with its prefix length, such as "192.0.2.21/24". Required.
	Address string `json:"address,omitempty"`
	// Existing marks a host that you boot yourself, with the Ignition that Shoal exports.
	Existing bool `json:"existing,omitempty"`
	// Interface names the network interface that gets the address. A host with several needs it.
	Interface string `json:"interface,omitempty"`
	// CPUs is the number of a VM's virtual CPUs.
	CPUs int `json:"cpus,omitempty"`
	// Memory is the size of a VM's memory.
	Memory nodespec.Quantity `json:"memory,omitempty"`
	// Disk is a VM's only disk.
	Disk Disk `json:"disk,omitzero"`
	// Labels are set on the node.
	Labels map[string]string `json:"labels,omitempty"`
	// Taints are set on the node, and keep away the pods that do not tolerate them.
	Taints []nodespec.Taint `json:"taints,omitempty"`
}

// Disk is a VM's root disk.
type Disk struct {
	// Size is a whole number of gibibytes, and no less than the template's.
	Size nodespec.Quantity `json:"size,omitempty"`
}

// Preflight steers the checks.
type Preflight struct {
	// Skip names the checks to leave out, from "version", "topology", "dns", "worker-size" and "pod-capacity".
	Skip []string `json:"skip,omitempty"`
	// Resolver is the address, with a port unless that is 53, of a DNS server to ask in place of the nameservers.
	Resolver string `json:"resolver,omitempty"`
}

// The names of the preflight checks.
const (
	CheckVersion     = "version"
	CheckTopology    = "topology"
	CheckDNS         = "dns"
	CheckWorkerSize  = "worker-size"
	CheckPodCapacity = "pod-capacity"
)

// Runs reports whether a check is not skipped.
func (p Preflight) Runs(check string) bool { return !slices.Contains(p.Skip, check) }

// testedWorkers is the most that Red Hat tests one control-plane node with.
const testedWorkers = 2

// Defaulted is a copy with the defaults filled in.
func (s Site) Defaulted() Site {
	s = plain.Clone(s)
	s.MaxWorkers, s.JoinTimeout = cmp.Or(s.MaxWorkers, testedWorkers), cmp.Or(s.JoinTimeout, "30m")
	slices.Sort(s.Preflight.Skip)
	for name, worker := range s.Workers {
		if !worker.Existing {
			worker.CPUs, worker.Memory, worker.Disk.Size = cmp.Or(worker.CPUs, 4), worker.Memory.Or("16Gi"), worker.Disk.Size.Or("120Gi")
			s.Workers[name] = worker
		}
	}
	return s
}

// HasVMs reports whether any worker is one that Shoal makes.
func (s Site) HasVMs() bool {
	return slices.ContainsFunc(plain.Keys(s.Workers), func(name string) bool { return !s.Workers[name].Existing })
}
