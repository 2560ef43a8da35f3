package stackfile

import (
	"slices"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/problem"
)

// DNSName is a record, with the site and the path of the database that it leads to.
type DNSName struct {
	tidbspec.DNS
	Site string
	Path problem.Path
}

// DNSNames lists the records of all sites.
func (f File) DNSNames() []DNSName {
	var all []DNSName
	for _, site := range plain.Keys(f.Sites) {
		databases := f.Sites[site].TidbClusters
		for _, name := range plain.Keys(databases) {
			if dns := databases[name].DNS; dns != nil {
				all = append(all, DNSName{*dns, site, DatabasePath(site, name)})
			}
		}
	}
	return all
}

func (f File) validateDNSNames(problems *problem.List) {
	all := f.DNSNames()
	for i, one := range all {
		if first := slices.IndexFunc(all, func(other DNSName) bool { return other.DNS == one.DNS }); first < i && one.Name != "" {
			problems.Add(one.Path.Field("dns.name"), "is also the name of %s; give each database its own", all[first].Path)
		}
	}
}
