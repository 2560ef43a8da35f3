package gcpfake

import (
	"fmt"
	"strings"
)

// Existing is what a stack file says is already there. Empty names are skipped.
type Existing struct {
	Project, Region string
	Network, Subnet string
	// Ranges name the subnet's secondary ranges.
	Ranges            []string
	Accounts, Buckets []string
	// Zones has a host name in each managed zone.
	Zones map[string]string
}

// SeededRange is the primary range of a subnet that Seed makes.
const SeededRange = "10.128.0.0/20"

// Seed creates whatever is missing.
func (s *Server) Seed(existing Existing) {
	s.mu.Lock()
	defer s.mu.Unlock()
	project := computeAPI + "projects/" + existing.Project
	network, subnet := project+"/global/networks/"+existing.Network, project+"/regions/"+existing.Region+"/subnetworks/"+existing.Subnet
	if existing.Network != "" && s.documents[network] == nil {
		s.putCompute(network, document{"name": existing.Network})
	}
	if existing.Network != "" && s.documents[subnet] == nil {
		var ranges []document
		for i, name := range existing.Ranges {
			ranges = append(ranges, document{"rangeName": name, "ipCidrRange": fmt.Sprintf("10.%d.0.0/16", 129+i)})
		}
		s.putCompute(subnet, document{"name": existing.Subnet, "network": s.documents[network]["selfLink"], "ipCidrRange": SeededRange, "secondaryIpRanges": ranges})
	}
	for _, email := range existing.Accounts {
		if strings.Contains(email, "@") && s.documents[accountKey(email)] == nil {
			s.putAccount(existing.Project, email, document{})
		}
	}
	for _, name := range existing.Buckets {
		if s.documents[buckets+"/"+name] == nil {
			s.documents[buckets+"/"+name] = document{"name": name}
		}
	}
	for name, host := range existing.Zones {
		if key := existing.Project + "/" + name; s.zones[key] == nil {
			_, domain, _ := strings.Cut(host, ".")
			s.zones[key] = &managedZone{Name: name, DNSName: domain + "."}
		}
	}
}
