// Package provision gives a database what its spec asks of a platform. The stack file and users'
// own programs share it, so that a stack can move between them with nothing replaced.
package provision

import (
	"path"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/tidb"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/names"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/site/backups"
	"github.com/shoal-iac/shoal/internal/stackfile"
)

// Site is what a platform offers its databases.
type Site struct {
	Run *step.Run
	// Prefix begins the name of each resource.
	Prefix string
	// Specs has the pools by name, and Pool gives one of them once for each part that runs on it.
	Specs map[string]stackfile.Pool
	Pool  func(name string) (pulumi.Resource, tidbspec.Placement, error)
	// StorageClass gives a part's volumes the class, or another one that needs no resource.
	StorageClass func(name, class string, part tidbspec.Part) (string, []pulumi.Resource, error)
	ObjectStore  func(name string, needs backups.Needs) (*tidb.ObjectStore, pulumi.Resource, error)
}

// Database gives a defaulted database's name, spec, placements and store, and the resources that provide them.
func (s Site) Database(name string, spec tidbspec.Cluster) (args tidb.TidbClusterArgs, needs []pulumi.Resource, err error) {
	args = tidb.TidbClusterArgs{Name: name, Spec: spec.Portable(), Placements: map[tidbspec.Role]tidbspec.Placement{}}
	for _, part := range spec.Parts() {
		placement, providers, err := s.place(name, part)
		if err != nil {
			return args, nil, err
		}
		args.Placements[part.Role], needs = placement, append(needs, providers...)
	}
	if spec.Backup != nil || spec.Restore != nil {
		var provider pulumi.Resource
		args.Store, provider, err = s.objectStore(name, spec)
		needs = append(needs, provider)
	}
	return args, needs, err
}

// place gives a part its nodes and storage class, and the resources that provide them.
func (s Site) place(database string, part tidbspec.Part) (tidbspec.Placement, []pulumi.Resource, error) {
	name := stackfile.PoolOf(database, part)
	pool, placement, err := s.Pool(name)
	if err != nil {
		return placement, nil, err
	}
	placement.StorageClass = part.Storage.Class
	// A shared pool's kubelet settings can be edited apart from the database, so pods do not count on them.
	if spec := s.Specs[name]; spec.Dedicated && part.Role == tidbspec.TiDB {
		placement.AllowedSysctls = spec.Kubelet.AllowedUnsafeSysctls
	}
	if !part.Role.HasVolumes() || placement.StorageClass != "" {
		return placement, []pulumi.Resource{pool}, nil
	}
	owner := database + "." + string(part.Role)
	// The name stands for the kind of volume, so that kept claims show when a database returns with another.
	kind := names.Hash(part.Storage.IOPS, part.Storage.Throughput, part.Storage.EncryptionKey)
	class, providers, err := s.StorageClass(s.Prefix+"."+owner, "tidb."+owner+"."+kind, part)
	placement.StorageClass = class
	return placement, append(providers, pool), err
}

func (s Site) objectStore(name string, spec tidbspec.Cluster) (*tidb.ObjectStore, pulumi.Resource, error) {
	args := backups.Needs{Namespace: tidb.Namespace(name), ServiceAccounts: tidb.StoreAccounts()}
	if backup := spec.Backup; backup != nil {
		// Stacks, sites and databases may all share one existing bucket.
		args.Prefix = path.Join(s.Run.Names.Stack, s.Prefix, name)
		args.Bucket, args.RetentionDays, args.ExpiringPrefix = backup.Bucket, backup.RetentionDays, path.Join(args.Prefix, tidb.SnapshotsDir)+"/"
	}
	if restore := spec.Restore; restore != nil {
		args.Readable = slices.DeleteFunc([]string{restore.Snapshot, restore.Log}, func(address string) bool { return address == "" })
	}
	return s.ObjectStore(s.Prefix+"."+name, args)
}
