package aws

import (
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/provision"
	"github.com/shoal-iac/shoal/internal/site/backups"
	"github.com/shoal-iac/shoal/internal/stackfile"
)

// ProvisionArgs says which database to provide for, and where.
type ProvisionArgs struct {
	// Addons are those of the cluster that the database runs on.
	Addons *Addons
	// Operator is the cluster's TiDB Operator.
	Operator *tidb.Operator
	// Pools are those that Spec may name, by their Name.
	Pools []*NodePool
	// Name is the database's name in Kubernetes.
	Name string
	// Spec is written as in a stack file, and gets the same defaults. It cannot have DNS.
	Spec tidbspec.Cluster
	// DrainTimeout is that of the dedicated pools.
	DrainTimeout time.Duration
}

// Provision makes the dedicated NodePools, the StorageClasses and the BackupStore that a database
// asks for, under the names that a stack file gives them. Pass both results to [tidb.NewTidbCluster]:
// the option has the database wait for all of it. opts apply to each component that is made.
func Provision(ctx *pulumi.Context, args ProvisionArgs, opts ...pulumi.ResourceOption) (tidb.TidbClusterArgs, pulumi.ResourceOption, error) {
	if args.Addons == nil {
		return tidb.TidbClusterArgs{}, nil, step.Missing(args.Name, "Addons")
	}
	c := args.Addons.plane
	p := provider{ctx: ctx, args: args, opts: opts, plane: c, shared: map[string]*NodePool{}}
	declared := stackfile.Site{
		KubernetesVersion: c.version, NodePools: map[string]nodespec.Pool{},
		EKS: &awsspec.Site{Account: c.account.spec, Zones: c.vpc.zones, Vpc: c.vpc.spec, ControlPlane: c.spec},
	}
	for _, pool := range args.Pools {
		if pool != nil {
			label := pool.NodeSelector[nodespec.PoolLabel]
			p.shared[label], declared.NodePools[label] = pool, pool.spec.Pool
		}
	}
	p.site = provision.Site{Run: c.run, Prefix: c.name, Pool: p.pool, StorageClass: p.storageClass, ObjectStore: p.objectStore}
	spec, err := p.site.Plan(declared, args.Name, args.Spec, p.validate)
	if err != nil {
		return tidb.TidbClusterArgs{}, nil, err
	}
	database, needs, err := p.site.Database(args.Name, spec)
	database.Operator = args.Operator
	database.LoadBalancer = tidb.LoadBalancer{Annotations: c.InternalLoadBalancer(), DefaultRange: c.vpc.CIDR}
	return database, step.After(append(needs, args.Addons)...), err
}

// provider makes the components of one Provision.
type provider struct {
	ctx    *pulumi.Context
	args   ProvisionArgs
	opts   []pulumi.ResourceOption
	plane  *ControlPlane
	shared map[string]*NodePool
	site   provision.Site
}

// validate refuses what would leave the database's pods pending.
func (p *provider) validate(spec tidbspec.Cluster, problems *problem.List) {
	if slices.ContainsFunc(p.args.Pools, func(pool *NodePool) bool { return pool == nil || pool.plane != p.plane }) || len(p.shared) < len(p.args.Pools) {
		problems.Add("Pools", "must be pools of %s, each with a Name of its own; remove the others", p.plane.name)
	}
	addons := p.args.Addons
	for _, part := range spec.Parts() {
		at := problem.Path("Spec").Field(string(part.Role)).Field("storage")
		if part.Storage.Local && !addons.localDisks {
			problems.Add(at.Field("local"), "needs a provisioner; set LocalDisks on the Addons")
		}
		if key := part.Storage.EncryptionKey; key != "" && !addons.mayUse(key) {
			problems.Add(at.Field("encryptionKey"), "is a key that the EBS driver may not use; add it to the VolumeKeys of the Addons")
		}
	}
}

func (p *provider) pool(name string) (pulumi.Resource, tidbspec.Placement, error) {
	pool, spec := p.shared[name], p.site.Specs[name]
	if spec.Dedicated {
		var err error
		pool, err = NewNodePool(p.ctx, p.plane.name+"."+name, NodePoolArgs{
			ControlPlane: p.plane, Name: name, Spec: awsspec.Pool(spec.Assigned), DrainTimeout: p.args.DrainTimeout,
		}, p.opts...)
		if err != nil {
			return nil, tidbspec.Placement{}, err
		}
	}
	return pool, tidbspec.Placement{NodeSelector: pool.NodeSelector, Taints: pool.Taints}, nil
}

func (p *provider) storageClass(name, class string, part tidbspec.Part) (string, []pulumi.Resource, error) {
	if part.Storage.Local {
		return LocalStorageClass, nil, nil
	}
	made, err := NewStorageClass(p.ctx, name, StorageClassArgs{ControlPlane: p.plane, Name: class, Spec: stackfile.EBSVolume(part)}, p.opts...)
	return class, []pulumi.Resource{made}, err
}

func (p *provider) objectStore(name string, needs backups.Needs) (*tidb.ObjectStore, pulumi.Resource, error) {
	store, err := NewBackupStore(p.ctx, name, BackupStoreArgs{
		ControlPlane: p.plane, Namespace: needs.Namespace, ServiceAccounts: needs.ServiceAccounts, Readable: needs.Readable,
		Prefix: needs.Prefix, Bucket: step.OptionalArg(needs.Bucket), ExpiringPrefix: needs.ExpiringPrefix, RetentionDays: needs.RetentionDays,
	}, p.opts...)
	if err != nil {
		return nil, nil, err
	}
	return store.ObjectStore(), store, nil
}
