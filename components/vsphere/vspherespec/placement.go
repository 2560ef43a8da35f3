// Package vspherespec holds the plain types, defaults, rules and impact rows of a vSphere site.
// It imports no SDK.
package vspherespec

import (
	"net"
	"regexp"
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/shoal-iac/shoal/internal/problem"
)

// Placement says where VMs are made, and from which template. Everything that it names must already exist.
type Placement struct {
	// VCenter is the server that manages the VMs.
	VCenter VCenter `json:"vcenter,omitzero"`
	// Datacenter is the name of the datacenter that holds the cluster, datastore, network and template. Required.
	Datacenter string `json:"datacenter,omitempty"`
	// Cluster is the name of the compute cluster that runs the VMs. Required.
	Cluster string `json:"cluster,omitempty"`
	// Datastore is the name of the datastore for the VMs' own disks. Required.
	Datastore string `json:"datastore,omitempty"`
	// Network is the name of the port group or segment that the VMs are on. Required.
	Network string `json:"network,omitempty"`
	// Template is the name or path of the template that VMs are cloned from. Required.
	Template string `json:"template,omitempty"`
}

// VCenter is a vCenter server and an account on it. The account's password is set separately, as a secret.
type VCenter struct {
	// Server is vCenter's host name or address. Add the port unless it is 443. Required.
	Server string `json:"server,omitempty"`
	// User is the account's name with its domain, such as "shoal@vsphere.local". Required.
	User string `json:"user,omitempty"`
	// Insecure turns off the verification of the server's certificate.
	Insecure bool `json:"insecure,omitempty"`
}

// HostPort splits Server into a host and a port. Server must be valid.
func (v VCenter) HostPort() (host string, port int) {
	host, digits, err := net.SplitHostPort(v.Server)
	if err != nil {
		return v.Server, 443
	}
	port, _ = strconv.Atoi(digits) // Zero is no port, which validation refuses.
	return host, port
}

var (
	account = regexp.MustCompile(`^[^\s@\\[:cntrl:]]+[@\\][^\s@\\[:cntrl:]]+$`)
	// The provider looks names up as patterns, so one with a wildcard could find something else.
	inventoryName = regexp.MustCompile(`^[^\s*?\[\\[:cntrl:]]([^*?\[\\[:cntrl:]]*[^\s/*?\[\\[:cntrl:]])?$`)
)

const inventory = "a name in vCenter, without wildcards"

// Validate checks the shape of each name.
func (p Placement) Validate(at problem.Path, problems *problem.List) {
	p.VCenter.validate(at.Field("vcenter"), problems)
	problems.Require(at.Field("datacenter"), p.Datacenter, inventoryName, inventory, "SDDC-Datacenter")
	problems.Require(at.Field("cluster"), p.Cluster, inventoryName, inventory, "Cluster-1")
	problems.Require(at.Field("datastore"), p.Datastore, inventoryName, inventory, "WorkloadDatastore")
	problems.Require(at.Field("network"), p.Network, inventoryName, inventory, "VM Network")
	problems.Require(at.Field("template"), p.Template, inventoryName, inventory, "Templates/node")
}

func (v VCenter) validate(at problem.Path, problems *problem.List) {
	// The value is never repeated, as a URL may hold a password.
	if host, port := v.HostPort(); v.Server == "" {
		problems.Add(at.Field("server"), `is missing; set it to vCenter's host name, such as "vcenter.example.com"`)
	} else if len(validation.IsDNS1123Subdomain(host))+len(validation.IsValidPortNum(port)) > 0 {
		problems.Add(at.Field("server"), `is not a host; write it in lower case and without https://, like "vcenter.example.com" or "192.0.2.5:8443"`)
	}
	problems.Require(at.Field("user"), v.User, account, "an account with its domain", "shoal@vsphere.local")
	if v.Insecure {
		problems.Warn(at.Field("insecure"), "lets anyone who intercepts the connection to vCenter read its password; trust vCenter's certificate authority instead")
	}
}
