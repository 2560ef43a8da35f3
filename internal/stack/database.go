package stack

import (
	"path"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/tidb"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/backups"
	"github.com/shoal-iac/shoal/internal/guard"
	"github.com/shoal-iac/shoal/internal/names"
	"github.com/shoal-iac/shoal/internal/stackfile"
	"github.com/shoal-iac/shoal/internal/step"
)

func (s *site) deployDatabase(name string) error {
	spec, resourceName := s.TidbClusters[name], s.prefix+"."+name
	args := tidb.TidbClusterArgs{
		Operator: s.operator, Name: name, Spec: spec.Portable(), Protect: guard.Protects(s.file, s.name, name),
		Placements:   map[tidbspec.Role]tidbspec.Placement{},
		LoadBalancer: s.kubernetes.loadBalancer,
	}
	if spec.DNS != nil && spec.TLS.Clients && !slices.Contains(spec.TLS.ExtraNames, spec.DNS.Name) {
		args.Spec.TLS.ExtraNames = append(args.Spec.TLS.ExtraNames, spec.DNS.Name)
	}
	needs := slices.Clone(s.base)
	for _, part := range spec.Parts() {
		placement, providers, err := s.place(name, part)
		if err != nil {
			return err
		}
		args.Placements[part.Role], needs = placement, append(needs, providers...)
	}
	if spec.Backup != nil || spec.Restore != nil {
		store, provider, err := s.objectStore(name, spec)
		if err != nil {
			return err
		}
		args.Store, needs = store, append(needs, provider)
	}
	cluster, err := tidb.NewTidbCluster(s.run.Context, resourceName, args, step.After(needs...))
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

// place gives a part its nodes and storage class, and the resources that provide them.
func (s *site) place(database string, part tidbspec.Part) (tidbspec.Placement, []pulumi.Resource, error) {
	name := stackfile.PoolOf(database, part)
	pool, spec := s.pools[name], s.specs[name]
	placement := pool.placement
	placement.StorageClass = part.Storage.Class
	// A shared pool's kubelet settings can be edited apart from the database, so pods do not count on them.
	if spec.Dedicated && part.Role == tidbspec.TiDB {
		placement.AllowedSysctls = spec.Kubelet.AllowedUnsafeSysctls
	}
	if !part.Role.HasVolumes() || placement.StorageClass != "" {
		return placement, []pulumi.Resource{pool.resource}, nil
	}
	owner := database + "." + string(part.Role)
	// The name stands for the kind of volume, so that kept claims show when a database returns with another.
	kind := names.Hash(part.Storage.IOPS, part.Storage.Throughput, part.Storage.EncryptionKey)
	class, providers, err := s.platform.storageClass(s.prefix+"."+owner, "tidb."+owner+"."+kind, part)
	placement.StorageClass = class
	return placement, append(providers, pool.resource), err
}

func (s *site) objectStore(name string, spec tidbspec.Cluster) (*tidb.ObjectStore, pulumi.Resource, error) {
	args := backups.Needs{Namespace: tidb.Namespace(name), ServiceAccounts: tidb.StoreAccounts()}
	if backup := spec.Backup; backup != nil {
		// Stacks, sites and databases may all share one existing bucket.
		args.Prefix = path.Join(s.run.Names.Stack, s.prefix, name)
		args.Bucket, args.RetentionDays, args.ExpiringPrefix = backup.Bucket, backup.RetentionDays, path.Join(args.Prefix, tidb.SnapshotsDir)+"/"
	}
	if restore := spec.Restore; restore != nil {
		args.Readable = slices.DeleteFunc([]string{restore.Snapshot, restore.Log}, func(address string) bool { return address == "" })
	}
	return s.platform.objectStore(s.prefix+"."+name, args)
}
