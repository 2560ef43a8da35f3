package vspherespec

import (
	"net/netip"
	"slices"

	"github.com/shoal-iac/shoal/internal/base/iprange"
	"github.com/shoal-iac/shoal/internal/base/versions"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/addonversions"
	"github.com/shoal-iac/shoal/internal/rules/openranges"
)

// oldestMetalLB is the first chart whose controller reads annotations under metallb.io.
const oldestMetalLB = "0.14.9"

// LoadBalancers describes the load balancers of a site's databases.
type LoadBalancers struct {
	// AddressRange is a run of free addresses on the VMs' network, such as "192.0.2.200-192.0.2.219". Shoal installs
	// MetalLB, which gives one to each load balancer. Without it, you must run something that provides LoadBalancer
	// Services.
	AddressRange string `json:"addressRange,omitempty"`
	// DefaultCIDR is the range that a database admits when it has no allowedCidrs. Required.
	DefaultCIDR string `json:"defaultCidr,omitempty"`
}

// addressRange is empty unless Shoal provides the load balancers.
func (l *LoadBalancers) addressRange() string {
	if l == nil {
		return ""
	}
	return l.AddressRange
}

// ValidateLoadBalancers checks the load balancers of a defaulted cluster. They are nil if it has none.
// It is for Shoal's own packages.
func (k Kubernetes) ValidateLoadBalancers(at problem.Path, balancers *LoadBalancers, problems *problem.List) {
	if balancers != nil {
		problems.CIDR(at.Field("loadBalancers.defaultCidr"), balancers.DefaultCIDR)
		openranges.WarnOfDefault(at.Field("loadBalancers.defaultCidr"), balancers.DefaultCIDR, problems)
	}
	if balancers.addressRange() != "" {
		k.validateRange(at.Field("loadBalancers.addressRange"), balancers.AddressRange, problems)
	} else if k.Addons.MetalLB != "" {
		problems.Add(at.Field("addons.metallb"), "has no effect without loadBalancers.addressRange; remove it")
	}
}

func (k Kubernetes) validateRange(at problem.Path, text string, problems *problem.List) {
	own := iprange.Parse(text)
	if !own.First.IsGlobalUnicast() || !own.Last.IsGlobalUnicast() {
		problems.Add(at, `%q is not a run of hosts' IPv4 addresses; write the first and the last, like "192.0.2.200-192.0.2.219"`, text)
		return
	}
	taken := func(what string, addresses ...string) {
		if i := slices.IndexFunc(addresses, own.Holds); i >= 0 {
			problems.Add(at, "has %s, which is %s; use only free addresses", addresses[i], what)
		}
	}
	taken("the API's vip", k.Endpoint.VIP)
	taken("in controlPlane.addresses", k.ControlPlane.Addresses...)
	for _, cidr := range []string{k.PodCIDR, k.ServiceCIDR} {
		if inner, _ := netip.ParsePrefix(cidr); own.Overlaps(inner) {
			problems.Add(at, "overlaps podCidr or serviceCidr; use addresses on the VMs' network")
		}
	}
	if k.Subnet == nil {
		return
	}
	taken("the gateway", k.Subnet.Gateway)
	taken("a name server", k.Subnet.Nameservers...)
	// MetalLB announces them by ARP, which no router passes on.
	if subnet, err := netip.ParsePrefix(k.Subnet.CIDR); err == nil && (!isHostIn(subnet, own.First) || !isHostIn(subnet, own.Last)) {
		problems.Add(at, "goes beyond the host addresses of %s, where no client could reach it; narrow it, or correct vsphere.subnet", subnet)
	}
}

func validateMetalLB(at problem.Path, chart, kubernetes string, problems *problem.List) {
	problems.Match(at, chart, chartVersion, "a chart's version", addonversions.MetalLB.Default(""))
	if chartVersion.MatchString(chart) && versions.Older(chart, oldestMetalLB) {
		problems.Add(at, "%s ignores the annotation with which a database asks for an address; use %s, or remove it", chart, addonversions.MetalLB.Default(""))
	}
	if minorVersion.MatchString(kubernetes) {
		addonversions.MetalLB.Check(at, chart, kubernetes, problems)
	}
}

func movesMetalLB(old, now Site) change.Verdict {
	return addonversions.MetalLB.MoveOrKeep(old.Addons.MetalLB, now.Addons.MetalLB)
}

func dropsMetalLB(old, now Site) change.Verdict {
	if old.LoadBalancers.addressRange() == "" || now.LoadBalancers != nil {
		return change.Verdict{}
	}
	return change.Is(change.InPlace, "MetalLB is uninstalled, and every address that it gave out stops answering; clients can then reach the databases only from inside the cluster").Warned()
}

// keepsProvider refuses a direct handover. A Service would keep its old address in its status, and its node ports.
func keepsProvider(old, now Site) change.Verdict {
	if (old.LoadBalancers.addressRange() == "") == (now.LoadBalancers.addressRange() == "") {
		return change.Verdict{}
	}
	return change.Is(change.Refused, "load balancers cannot pass between Shoal's MetalLB and your own in one update; remove loadBalancers and run `pulumi up`, then add it in its new form")
}
