package provision

import (
	"fmt"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/stackfile"
)

// Plan defaults and checks one database of a hand-composed program, and fills in s.Specs. declared
// describes the cluster and its shared pools, and more adds the platform's own checks.
func (s *Site) Plan(declared stackfile.Site, name string, spec tidbspec.Cluster, more func(tidbspec.Cluster, *problem.List)) (tidbspec.Cluster, error) {
	spec, pools, problems := declared.Alone(name, spec)
	if spec.DNS != nil {
		problems.Add("Spec.dns", "needs the database's address, which comes later; remove it, pass the TidbCluster's Host to NewDNSName, and list the name in tls.extraNames if clients use TLS")
	}
	more(spec, problems)
	if err := problems.Err(); err != nil {
		return spec, fmt.Errorf("the database %q on %s has invalid arguments:\n%w", name, s.Prefix, err)
	}
	for _, warning := range problems.Warnings {
		s.Run.Warnings(nil)(s.Prefix + "." + name + ": " + warning.String())
	}
	s.Specs = pools
	return spec, nil
}
