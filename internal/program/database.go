package program

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/tidb"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/provision"
	"github.com/shoal-iac/shoal/internal/stackfile"
	"github.com/shoal-iac/shoal/internal/stackfile/guard"
)

func (s *site) deployDatabase(name string) error {
	spec, resourceName := s.TidbClusters[name], s.prefix+"."+name
	args, needs, err := provision.Site{
		Run: s.run, Prefix: s.prefix, Specs: s.specs, StorageClass: s.platform.storageClass, ObjectStore: s.platform.objectStore,
		Pool: func(name string) (pulumi.Resource, tidbspec.Placement, error) {
			return s.pools[name].resource, s.pools[name].placement, nil
		},
	}.Database(name, spec)
	if err != nil {
		return err
	}
	args.Operator, args.LoadBalancer, args.Protect = s.operator, s.kubernetes.loadBalancer, guard.Protects(s.file, s.name, name)
	if spec.DNS != nil && spec.TLS.Clients && !slices.Contains(spec.TLS.ExtraNames, spec.DNS.Name) {
		args.Spec.TLS.ExtraNames = append(args.Spec.TLS.ExtraNames, spec.DNS.Name)
	}
	cluster, err := tidb.NewTidbCluster(s.run.Context, resourceName, args, step.After(s.base...), step.After(needs...))
	if err != nil {
		return err
	}
	// Recorded once Kubernetes has the spec, since the operator acts on it whether or not the wait succeeds.
	accepted := pulumi.DependsOnInputs(cluster.Namespace.ApplyT(func(string) []pulumi.Resource { return nil }).(pulumi.ResourceArrayOutput))
	if _, err := s.record(stackfile.DatabasePath(s.name, name), record{Name: name, Database: &spec, Protected: args.Protect}, accepted); err != nil {
		return err
	}

	host := cluster.Host
	if spec.DNS != nil {
		if host, err = s.platform.dnsName(resourceName, *spec.DNS, host); err != nil {
			return err
		}
	}
	s.exports.addDatabase(s.name, args, cluster, host)
	return nil
}
