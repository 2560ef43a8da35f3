package gcpfake

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

type recordSet struct {
	Name    string   `json:"name"`
	Type    string   `json:"type"`
	TTL     int      `json:"ttl"`
	RRDatas []string `json:"rrdatas"`
}

type managedZone struct {
	Name    string `json:"name"`
	DNSName string `json:"dnsName"`
	records []recordSet
}

func (s *Server) dnsRoutes() map[string]handler {
	const zone = "/clouddns/dns/v1/projects/{project}/managedZones/{zone}"
	inZone := func(handle func(*managedZone, *http.Request) (any, error)) handler {
		return func(r *http.Request) (any, error) {
			if found := s.zones[r.PathValue("project")+"/"+r.PathValue("zone")]; found != nil {
				return handle(found, r)
			}
			return nil, notFound(r.URL.Path)
		}
	}
	return map[string]handler{
		"GET " + zone:                   inZone(func(z *managedZone, _ *http.Request) (any, error) { return z, nil }),
		"GET " + zone + "/rrsets":       inZone((*managedZone).list),
		"POST " + zone + "/changes":     inZone((*managedZone).change),
		"GET " + zone + "/changes/{id}": inZone(func(*managedZone, *http.Request) (any, error) { return changeDone(), nil }),
	}
}

func changeDone() document { return document{"id": "1", "status": "done"} }

func (z *managedZone) list(r *http.Request) (any, error) {
	name := r.URL.Query().Get("name")
	return document{"rrsets": slices.DeleteFunc(slices.Clone(z.records), func(set recordSet) bool { return name != "" && set.Name != name })}, nil
}

func (z *managedZone) change(r *http.Request) (any, error) {
	var in struct{ Additions, Deletions []recordSet }
	if err := decode(r, &in); err != nil {
		return nil, err
	}
	named := func(sets []recordSet) func(recordSet) bool {
		return func(one recordSet) bool {
			return slices.ContainsFunc(sets, func(other recordSet) bool { return one.Name == other.Name && one.Type == other.Type })
		}
	}
	kept := slices.DeleteFunc(slices.Clone(z.records), named(in.Deletions))
	for _, set := range in.Additions {
		if !strings.HasSuffix(set.Name, "."+z.DNSName) {
			return nil, fmt.Errorf("%s is not in the zone %s", set.Name, z.DNSName)
		}
		if named(kept)(set) {
			return nil, conflict(set.Name)
		}
		for _, data := range set.RRDatas {
			if _, err := netip.ParseAddr(data); (err == nil) != (set.Type == "A") {
				return nil, fmt.Errorf("%q cannot be the data of a record of type %s", data, set.Type)
			}
		}
	}
	z.records = slices.Concat(kept, in.Additions)
	return changeDone(), nil
}
